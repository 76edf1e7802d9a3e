import { Signal } from "../signal.js";
import { BLANK } from "./store.js";
import { UndoStack } from "./undo.js";
import { uuid } from "./uuid.js";

/** @import {Annotation, Bounds, Content, Note, Stretch} from "../types.js" */
/** @import {Outbox} from "./outbox.js" */
/** @import {Store} from "./store.js" */
/** @typedef {{source?: "typed" | "suggestion", suggestion_shown?: boolean, comment?: string}} Provenance */

const CONTENT = /** @type {(keyof Content)[]} */ (
  "channel start_s end_s low_hz high_hz label unsure pods note status deleted".split(" ")
);

/**
 * The fields in which `fields` differs from an annotation.
 * @param {Content} content @param {Partial<Content>} fields
 */
export function differences(content, fields) {
  return CONTENT.filter((name) => name in fields && JSON.stringify(content[name]) !== JSON.stringify(fields[name]));
}

/** @param {Content} content @param {string[]} names @returns {Partial<Content>} */
function pick(content, names) {
  return Object.fromEntries(Object.entries(content).filter(([name]) => names.includes(name)));
}

/** Every change that a person can make. Each is queued for saving at once, and can be undone. */
export class Editor {
  steps = new UndoStack();
  /** Undo or redo has changed the annotation with this id. @type {Signal<string>} */
  revisited = new Signal();
  /**
   * Whether suggestions are on show for an annotation; the part that shows them fills this in.
   * @type {(id: string) => boolean}
   */
  suggestionsShown = () => false;
  /** The ids that notes and stretches were given when undo brought them back. @type {Map<string, string>} */
  #reborn = new Map();
  #recording;
  #store;
  #outbox;

  /** @param {number} recording @param {Store} store @param {Outbox} outbox */
  constructor(recording, store, outbox) {
    this.#recording = recording;
    this.#store = store;
    this.#outbox = outbox;
  }

  /** Adds an annotation and returns its id. @param {Bounds & {channel: number}} box */
  draw(box) {
    const target = uuid();
    this.#queue({ kind: "annotations", target, method: "POST", fields: box });
    const drawn = { ...BLANK, ...box };
    this.#record("draw", target, { ...drawn, deleted: true }, drawn, ["deleted"]);
    return target;
  }

  /**
   * @param {string} name what to call the step, such as "move"
   * @param {Annotation} seen the annotation as it was when the person began
   * @param {Partial<Content>} fields
   * @param {Provenance} provenance
   */
  change(name, seen, fields, provenance = {}) {
    if (!differences(seen, fields).length) return;
    this.#patch(seen.id, seen, fields, provenance);
    this.#record(name, seen.id, seen, { ...seen, ...fields }, Object.keys(fields));
  }

  /** @param {"notes" | "stretches"} kind @param {object} fields */
  add(kind, fields) {
    const [create, remove] = this.#lifeOf(kind, fields, "");
    create();
    this.steps.record({ name: kind === "notes" ? "add note" : "mark stretch", undo: remove, redo: create });
  }

  /** @param {Note | Stretch} thing */
  remove(thing) {
    const [create, remove] =
      "text" in thing
        ? this.#lifeOf("notes", { text: thing.text }, thing.id)
        : this.#lifeOf("stretches", { channel: thing.channel, start_s: thing.start_s, end_s: thing.end_s }, thing.id);
    remove();
    this.steps.record({ name: "text" in thing ? "delete note" : "unmark stretch", undo: create, redo: remove });
  }

  /** Sends held-up changes again, on top of whatever the server has now. @param {string} target */
  insist(target) {
    const saved = this.#store.saved(target);
    this.#outbox.retry(target, saved?.version, saved?.deleted ? { deleted: false } : {});
    void this.#outbox.flush();
  }

  /**
   * Functions that create and remove one note or stretch. The server never reuses an id, so each life has its own.
   * @param {"notes" | "stretches"} kind @param {object} fields @param {string} id
   */
  #lifeOf(kind, fields, id) {
    const latest = () => {
      while (this.#reborn.has(id)) id = this.#reborn.get(id) ?? id;
      return id;
    };
    const create = () => {
      const target = uuid();
      if (id) this.#reborn.set(latest(), target);
      id = target;
      this.#queue({ kind, target, method: "POST", fields });
    };
    return [create, () => this.#queue({ kind, target: latest(), method: "DELETE", fields: {} })];
  }

  /** @param {string} name @param {string} id @param {Content} before @param {Content} after @param {string[]} names */
  #record(name, id, before, after, names) {
    /** @param {Content} from @param {Content} to */
    const go = (from, to) => () => {
      this.#patch(id, from, pick(to, names), {});
      this.revisited.emit(id);
    };
    this.steps.record({ name, undo: go(after, before), redo: go(before, after) });
  }

  /** @param {string} target @param {Content} seen @param {Partial<Content>} fields @param {Provenance} provenance */
  #patch(target, seen, fields, provenance) {
    const current = this.#store.get(target);
    if (!current || !differences(current, fields).length) return;
    // News may have arrived since the person looked. Deleting and judging concern the whole annotation;
    // other changes concern only their own fields.
    const concerned = fields.deleted || fields.status ? CONTENT : Object.keys(fields);
    const overtaken = differences(current, pick(seen, concerned)).length > 0;
    const shown = "label" in fields ? { suggestion_shown: this.suggestionsShown(target) } : {};
    this.#queue({
      kind: "annotations",
      target,
      method: "PATCH",
      version: current.version,
      fields: { ...fields, ...shown, ...provenance },
      problem: overtaken ? { conflict: true, message: "" } : undefined,
    });
  }

  /** @param {Omit<import("./outbox.js").Draft, "recording">} draft */
  #queue(draft) {
    this.#outbox.add({ ...draft, recording: this.#recording });
    void this.#outbox.flush();
  }
}
