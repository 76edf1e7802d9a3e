import { creates } from "./outbox.js";
import { Signal } from "./signal.js";
import { uuid } from "./uuid.js";

/** @import {Change, Draft, Outbox} from "./outbox.js" */
/**
 * @typedef {{make: Draft[], undo: Draft[], redo?: Draft[]}} Edit In each list, a change needs the one before it.
 * @typedef {{name: string, edits: {edit: Edit, last: Change}[], show?: (undone: boolean) => unknown}} Step
 */

/** What the person has done on this page. The server refuses to take back what somebody else has worked on since. */
export class UndoStack {
  changed = new Signal();
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];
  /** An annotation's version, where the page follows it: a verdict on another box raises it too. */
  versionOf = /** @type {(id: string) => number} */ (() => 0);
  /** The ids of this page's changes. @type {Set<string>} */
  #made = new Set();
  /** The version that this page's last change left each annotation at. @type {Map<string, number>} */
  #versions = new Map();
  /**
   * The server never reuses an id, so a note or a stretch that comes back has a new one.
   * @type {Map<string, string>}
   */
  #newIds = new Map();
  #outbox;

  /** @param {Outbox} outbox */
  constructor(outbox) {
    this.#outbox = outbox;
    outbox.delivered.on(({ change, saved }) => {
      if (this.#made.has(change.id) && saved?.saved_version) this.#versions.set(change.target, saved.saved_version);
    });
  }

  /**
   * Sends some edits, as one step.
   * @param {string} name @param {Edit[]} edits @param {Step["show"]} [show] told of each undo and redo
   */
  make(name, edits, show) {
    const step = { name, edits: edits.map((edit) => ({ edit, last: this.#send(edit.make) })), show };
    this.done.push(step);
    this.undone = [];
    this.changed.emit();
    return step;
  }

  /** The step that was taken back, if there was one. */
  undo() {
    return this.#reverse(this.done, this.undone, true);
  }

  /** The step that was done again, if there was one. */
  redo() {
    return this.#reverse(this.undone, this.done, false);
  }

  /** @param {Step[]} from @param {Step[]} to @param {boolean} undoing */
  #reverse(from, to, undoing) {
    const outbox = this.#outbox;
    /** @param {Step["edits"][0]} each */
    const stands = ({ last }) => !outbox.discarded.has(last.id);
    let step = from.pop();
    while (step && !step.edits.some(stands)) step = from.pop();
    if (step) {
      const ids = new Set(step.edits.map(({ last }) => last.id));
      for (const change of outbox.changes) if (change.problem && ids.has(change.id)) outbox.discard(change);
      step.edits = step.edits.filter(stands).map(({ edit, last }) => {
        return { edit, last: this.#send(undoing ? edit.undo : (edit.redo ?? edit.make), last.id) };
      });
      if (step.edits.length) to.push(step);
      step.show?.(undoing);
    }
    this.changed.emit();
    return step;
  }

  /** Returns the first change, which the others need. @param {Draft[]} drafts @param {string} [undoes] */
  #send(drafts, undoes) {
    /** @type {Change[]} */
    const sent = [];
    for (const draft of drafts) {
      let { target } = draft;
      while (this.#newIds.has(target)) target = this.#newIds.get(target) ?? target;
      if (undoes && creates(draft)) this.#newIds.set(target, (target = uuid()));
      const version = Math.max(
        draft.version ?? 0,
        this.#versions.get(target) ?? 0,
        undoes ? this.versionOf(target) : 0,
      );
      const change = this.#outbox.add({
        ...draft,
        target,
        version,
        ...(sent.length ? { needs: sent.at(-1)?.id } : { undoes }),
      });
      this.#made.add(change.id);
      sent.push(change);
    }
    return sent[0];
  }
}
