import { creates } from "./outbox.js";
import { Signal } from "./signal.js";
import { uuid } from "./uuid.js";

/** @import {Change, Draft, Outbox} from "./outbox.js" */
/**
 * @typedef {{make: Draft[], undo: Draft[], redo?: Draft[]}} Edit In each list, a change needs the one before it.
 * @typedef {{name: string, edits: {edit: Edit, last: Change}[], show?: (undone: boolean) => unknown}} Step
 * @typedef {"waiting" | "done" | "refused"} Outcome
 * @typedef {(outcome: Outcome, step: Step) => unknown} UndoListener
 */

const WORDS = {
  undo: { waiting: "Undoing", done: "Undone", refused: "Not undone" },
  redo: { waiting: "Redoing", done: "Redone", refused: "Not redone" },
};

/**
 * A listener that says in words how an undo or a redo stands.
 * @param {"undo" | "redo"} direction @param {(text: string) => unknown} say
 */
export function undoReporter(direction, say) {
  /** @type {UndoListener} */
  const tell = (outcome, { name }) => say(`${WORDS[direction][outcome]}: ${name}${outcome === "waiting" ? "…" : "."}`);
  return tell;
}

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
  /**
   * The undos and redos that the server has yet to answer.
   * @type {Set<{ids: string[], step: Step, tell: UndoListener}>}
   */
  #awaited = new Set();
  /** The step that was last made, undone or redone. @type {Step | undefined} */
  #latest;
  #outbox;

  /** @param {Outbox} outbox */
  constructor(outbox) {
    this.#outbox = outbox;
    outbox.delivered.on(({ change, saved }) => {
      if (this.#made.has(change.id) && saved?.saved_version) this.#versions.set(change.target, saved.saved_version);
      this.#report();
    });
    outbox.changed.on(() => this.#report());
  }

  /**
   * Sends some edits, as one step.
   * @param {string} name @param {Edit[]} edits @param {Step["show"]} [show] told of each undo and redo
   */
  make(name, edits, show) {
    const step = { name, edits: edits.map((edit) => ({ edit, last: this.#send(edit.make) })), show };
    this.done.push((this.#latest = step));
    this.undone = [];
    this.changed.emit();
    return step;
  }

  /**
   * Takes back the last step and returns it, if there is one.
   * @param {UndoListener} [tell] hears whether the server did so
   */
  undo(tell) {
    return this.#reverse(this.done, this.undone, true, tell);
  }

  /** Does the last undone step again and returns it, if there is one. @param {UndoListener} [tell] */
  redo(tell) {
    return this.#reverse(this.undone, this.done, false, tell);
  }

  /** Tells of each undo or redo that has been answered. A success that is no longer the latest step is no news. */
  #report() {
    for (const each of this.#awaited) {
      const left = this.#outbox.changes.filter(({ id }) => each.ids.includes(id));
      const refused = left.some(({ problem }) => problem);
      if (left.length && !refused) continue;
      this.#awaited.delete(each);
      if (refused || each.step === this.#latest) each.tell(refused ? "refused" : "done", each.step);
    }
  }

  /** @param {Step[]} from @param {Step[]} to @param {boolean} undoing @param {UndoListener} [tell] */
  #reverse(from, to, undoing, tell = () => {}) {
    const outbox = this.#outbox;
    /** @param {Step["edits"][0]} each */
    const stands = ({ last }) => !outbox.discarded.has(last.id);
    let step = from.pop();
    while (step && !step.edits.some(stands)) step = from.pop();
    if (step) {
      const madeBefore = this.#made.size;
      for (const each of this.#awaited) if (each.step === step) this.#awaited.delete(each);
      const ids = new Set(step.edits.map(({ last }) => last.id));
      for (const change of outbox.changes) if (change.problem && ids.has(change.id)) outbox.discard(change);
      step.edits = step.edits.filter(stands).map(({ edit, last }) => {
        return { edit, last: this.#send(undoing ? edit.undo : (edit.redo ?? edit.make), last.id) };
      });
      if (step.edits.length) to.push(step);
      step.show?.(undoing);
      tell("waiting", (this.#latest = step));
      this.#awaited.add({ ids: [...this.#made].slice(madeBefore), step, tell });
      this.#report();
    }
    this.changed.emit();
    return step;
  }

  /**
   * Puts changes in the outbox and returns the first, which the others need.
   * @param {Draft[]} drafts @param {string} [undoes]
   */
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
