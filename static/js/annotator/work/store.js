import { Signal } from "../signal.js";

/** @import {Annotation, Content, Contribution, News, Note, Stretch} from "../types.js" */
/** @import {Change, Outbox, Receipt} from "./outbox.js" */

/** @type {Omit<Content, "channel" | "start_s" | "end_s">} */
export const BLANK = {
  low_hz: null,
  high_hz: null,
  label: null,
  label_name: null,
  unsure: false,
  pods: [],
  note: "",
  status: "unverified",
  deleted: false,
};

/** A recording's annotations, notes and stretches: what the server last said, with the outbox laid over it. */
export class Store {
  changed = new Signal();
  /** Those that are not deleted, in order of time. @type {Annotation[]} */
  annotations = [];
  /** @type {Note[]} */
  notes = [];
  /** @type {Stretch[]} */
  stretches = [];
  loaded = false;
  /** Counts deliveries, so that news which set out before one can be told from news after it. */
  deliveries = 0;
  /** @type {Record<Change["kind"], Map<string, any>>} */
  #saved = { annotations: new Map(), notes: new Map(), stretches: new Map() };
  /** @type {Map<string, Annotation>} */
  #shown = new Map();
  #lists = "";
  #recording;
  #username;
  #outbox;

  /** @param {number} recording @param {string} username @param {Outbox} outbox */
  constructor(recording, username, outbox) {
    this.#recording = recording;
    this.#username = username;
    this.#outbox = outbox;
    outbox.changed.on(() => this.#rebuild());
    outbox.delivered.on((receipt) => this.#acknowledge(receipt));
    outbox.overtaken.on((annotation) => this.#keep(annotation));
    this.#rebuild();
  }

  get deleted() {
    return [...this.#shown.values()].filter((annotation) => annotation.deleted);
  }

  /** An annotation as the person sees it, even if deleted. @param {string} id */
  get(id) {
    return this.#shown.get(id);
  }

  /** An annotation as the server has it. @param {string} id @returns {Annotation | undefined} */
  saved(id) {
    return this.#saved.annotations.get(id);
  }

  /**
   * @param {Pick<News, "annotations" | "notes" | "stretches" | "more">} news
   * @param {number} deliveries the count when the news was asked for
   */
  receive({ annotations, notes, stretches, more }, deliveries = this.deliveries) {
    let changed = annotations.filter((annotation) => this.#keep(annotation)).length > 0;
    // Notes and stretches come whole and have no versions, so a list from before a delivery would undo it.
    const lists = JSON.stringify([notes, stretches]);
    if ((deliveries === this.deliveries || !this.loaded) && lists !== this.#lists) {
      this.#lists = lists;
      this.#saved.notes = new Map(notes.map((note) => [note.id, note]));
      this.#saved.stretches = new Map(stretches.map((stretch) => [stretch.id, stretch]));
      changed = true;
    }
    if (!more && !this.loaded) changed = this.loaded = true;
    if (changed) this.#rebuild();
  }

  /** Takes in annotations that came by another way than the news. @param {Annotation[]} annotations */
  include(annotations) {
    annotations.forEach((annotation) => this.#keep(annotation));
    this.#rebuild();
  }

  /** Whether it was news: replies can overtake each other. @param {Annotation} annotation */
  #keep(annotation) {
    const newer = annotation.version > (this.saved(annotation.id)?.version ?? 0);
    if (newer && annotation.recording === this.#recording) this.#saved.annotations.set(annotation.id, annotation);
    return newer;
  }

  /** @param {Receipt} receipt */
  #acknowledge({ change, saved }) {
    if (change.recording !== this.#recording) return;
    if (change.kind === "annotations") {
      this.#keep(saved);
      return;
    }
    this.deliveries++;
    this.#lists = "";
    if (change.method === "DELETE") this.#saved[change.kind].delete(change.target);
    else this.#saved[change.kind].set(change.target, saved);
  }

  /** @param {Change["kind"]} kind @param {object} blank */
  #overlaid(kind, blank) {
    const things = new Map(this.#saved[kind]);
    for (const change of this.#outbox.changes) {
      if (change.kind !== kind || change.recording !== this.#recording) continue;
      /** @type {Contribution} */
      const fresh = { id: change.target, recording: this.#recording, author: this.#username, can_edit: true, ...blank };
      const before = things.get(change.target) ?? (change.method === "POST" ? fresh : null);
      if (change.method === "DELETE") things.delete(change.target);
      else if (before) things.set(change.target, { ...before, ...change.fields, unsaved: true });
    }
    return things;
  }

  #rebuild() {
    this.#shown = this.#overlaid("annotations", { ...BLANK, version: 0 });
    this.annotations = [...this.#shown.values()]
      .filter((annotation) => !annotation.deleted)
      .sort((one, other) => one.start_s - other.start_s || (one.id < other.id ? -1 : 1));
    this.notes = [...this.#overlaid("notes", { created_at: new Date().toISOString() }).values()];
    this.stretches = [...this.#overlaid("stretches", {}).values()];
    this.changed.emit();
  }
}
