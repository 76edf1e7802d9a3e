import { creates } from "../../toolkit/outbox.js";
import { Signal } from "../../toolkit/signal.js";
import { callsOf } from "../../toolkit/calls/boxed-calls.js";

/** @import {Change, Outbox, Receipt} from "../../toolkit/outbox.js" */
/** @import {Annotation, Content, RecordingChanges, Note, Proposal, Stretch} from "../../toolkit/types.js" */
/** @import {BoxedCall} from "../../toolkit/calls/boxed-calls.js" */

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

/** @param {{id: string, start_s: number}} one @param {{id: string, start_s: number}} other */
function byTime(one, other) {
  return one.start_s - other.start_s || (one.id < other.id ? -1 : 1);
}

/** Whether a box has at least half of a proposal, or lies mostly inside it. @param {Annotation} box @param {Proposal} proposal */
function holds(box, { channel, start_s, end_s }) {
  const shared_s = Math.min(box.end_s, end_s) - Math.max(box.start_s, start_s);
  return box.channel === channel && shared_s >= Math.min(end_s - start_s, box.end_s - box.start_s) / 2;
}

/** All that is on the open file, and the boxes of its neighbours: what the server last said, with the outbox laid over it. */
export class Store {
  changed = new Signal();
  /** The calls that people have boxed, in order of time. @type {BoxedCall[]} */
  calls = [];
  /** The open proposals, in order of time. @type {Proposal[]} */
  proposals = [];
  /** What is on each neighbouring file, by its id. @type {Map<number, {calls: BoxedCall[], proposals: Proposal[]}>} */
  elsewhere = new Map();
  /** @type {Note[]} */
  notes = [];
  /** @type {Stretch[]} */
  stretches = [];
  loaded = false;
  /** Counts deliveries, so that news which set out before one can be told from news after it. */
  deliveries = 0;
  /** @type {Record<string, Map<string, any>>} */
  #saved = { annotations: new Map(), proposals: new Map(), notes: new Map(), stretches: new Map() };
  /** @type {Map<string, Annotation>} */
  #boxes = new Map();
  /** @type {Map<number | string, BoxedCall>} */
  #calls = new Map();
  /** How many comments each call has, by file and then by call. @type {Map<number, Map<number | string, number>>} */
  #comments = new Map();
  #lists = "";
  #files;
  #username;
  #outbox;

  /** @param {import("../view/files.js").Files} files @param {string} username @param {Outbox} outbox */
  constructor(files, username, outbox) {
    this.#files = files;
    this.#username = username;
    this.#outbox = outbox;
    files.changed.on(() => this.#rebuild());
    files.shifted.on(() => {
      this.deliveries++;
      this.#lists = "";
      this.#saved.notes.clear();
      this.#saved.stretches.clear();
      this.#rebuild();
    });
    outbox.changed.on(() => this.#rebuild());
    outbox.delivered.on((receipt) => this.#acknowledge(receipt));
    outbox.refused.on(({ kind, target, problem }) => {
      if (kind === "annotations" && problem?.current?.id === target) this.#keep(kind, problem.current);
    });
    this.#rebuild();
  }

  get #recording() {
    return this.#files.recording.id;
  }

  get deleted() {
    return [...this.#boxes.values()].filter((box) => box.deleted);
  }

  /** Whether the detector has proposed anything here, even if it has since been decided. */
  get hasProposals() {
    return [...this.#saved.proposals.values()].some(({ recording }) => recording === this.#recording);
  }

  /** An annotation as the person sees it, even if deleted. @param {string} id */
  get(id) {
    return this.#boxes.get(id);
  }

  /** An annotation as the server has it. @param {string} id @returns {Annotation | undefined} */
  saved(id) {
    return this.#saved.annotations.get(id);
  }

  /** The call that a box belongs to. A deleted box is on its own. @param {Annotation} box @returns {BoxedCall} */
  callOf(box) {
    return (!box.deleted && this.#calls.get(box.call)) || { lead: box, boxes: [box], status: box.status };
  }

  /**
   * @param {Pick<RecordingChanges, "annotations" | "proposals" | "notes" | "stretches" | "comments" | "more">} news
   * @param {number} deliveries the count when the news was asked for
   */
  receive({ annotations, proposals, notes, stretches, comments, more }, deliveries = this.deliveries) {
    let changed = this.#keepBoxes({ annotations, proposals });
    // Notes and stretches come whole and have no versions, so a list from before a delivery would undo it.
    const lists = JSON.stringify([notes, stretches]);
    if ((deliveries === this.deliveries || !this.loaded) && lists !== this.#lists) {
      this.#lists = lists;
      this.#saved.notes = new Map(notes.map((note) => [note.id, note]));
      this.#saved.stretches = new Map(stretches.map((stretch) => [stretch.id, stretch]));
      changed = true;
    }
    if (deliveries === this.deliveries && this.#keepComments(this.#recording, comments)) changed = true;
    if (!more && !this.loaded) changed = this.loaded = true;
    if (changed) this.#rebuild();
  }

  /**
   * Takes in the changes to a file that is not the open one.
   * @param {Pick<RecordingChanges, "annotations" | "proposals" | "comments">} news @param {number} file
   */
  receiveBoxes(news, file) {
    if ([this.#keepBoxes(news), this.#keepComments(file, news.comments)].includes(true)) this.#rebuild();
  }

  /** Stores a file's counts of comments, and says whether they are new. @param {number} file */
  #keepComments(file, /** @type {RecordingChanges["comments"]} */ counts = []) {
    const known = this.#comments.get(file) ?? new Map();
    if (known.size === counts.length && counts.every(({ call, count }) => known.get(call) === count)) return false;
    this.#comments.set(file, new Map(counts.map(({ call, count }) => [call, count])));
    return true;
  }

  /** A file's counts of comments, with those that some changes write or erase. @param {number} file @param {Change[]} changes */
  #commentsAfter(file, changes) {
    const counts = new Map(this.#comments.get(file));
    for (const { kind, method, fields, problem } of changes) {
      if (kind !== "comments" || problem) continue;
      const call = (this.saved(fields.call) ?? this.#saved.proposals.get(fields.call))?.call ?? fields.call;
      counts.set(call, Math.max((counts.get(call) ?? 0) + (method === "DELETE" ? -1 : 1), 0));
    }
    return counts;
  }

  /** @param {Pick<RecordingChanges, "annotations" | "proposals">} news */
  #keepBoxes({ annotations, proposals }) {
    return [
      ...annotations.map((box) => this.#keep("annotations", box)),
      ...proposals.map((box) => this.#keep("proposals", box)),
    ].includes(true);
  }

  /**
   * Stores a box unless a newer one is held, and says whether it did. Replies can arrive out of order.
   * @param {string} kind @param {Annotation | Proposal} box
   */
  #keep(kind, box) {
    const known = this.#saved[kind].get(box.id);
    const newer = !known || box.cursor > known.cursor || box.version > known.version;
    if (newer) this.#saved[kind].set(box.id, box);
    return newer;
  }

  /** @param {Receipt} receipt */
  #acknowledge({ change, saved }) {
    const { kind, recording, method, target } = change;
    if (kind === "comments") {
      this.deliveries++;
      this.#comments.set(recording, this.#commentsAfter(recording, [change]));
    }
    if (kind === "contours") return;
    if (kind === "annotations" || kind === "proposals") return void (saved && this.#keep(kind, saved));
    if (recording !== this.#recording || !(kind in this.#saved)) return;
    this.deliveries++;
    this.#lists = "";
    if (method === "DELETE") this.#saved[kind].delete(target);
    else this.#saved[kind].set(target, saved);
  }

  /** What a change does to the thing that it is about. @param {Change} change @param {Map<string, any>} things */
  #effect({ id, action, accepts, fields, order }, things) {
    if (action === "regroup") return { call: things.get(fields.into)?.call ?? id };
    if (action) return { dismiss: { state: "dismissed" }, reopen: { state: "open" }, exemplar: {}, undo: {} }[action];
    const call = this.#saved.proposals.get(accepts ?? "")?.call;
    return { ...fields, ...(call && { call }), ...(fields.status && { judged: order }) };
  }

  /**
   * A file's saved things with the outbox's changes applied. A refused edit stays on show, but no refused decision
   * does.
   * @param {Change["kind"]} kind
   */
  #overlaid(kind, blank = {}, file = this.#recording) {
    const things = new Map([...this.#saved[kind]].filter(([, { recording = file }]) => recording === file));
    for (const change of this.#outbox.changes) {
      const { target: id, recording, problem, undoes, action, method } = change;
      if (change.kind !== kind || recording !== file || (problem && (undoes || action))) continue;
      const fresh = creates(change) && { id, recording, call: id, author: this.#username, can_edit: true, ...blank };
      const before = things.get(id) ?? fresh;
      if (method === "DELETE" && !action) things.delete(id);
      else if (before) things.set(id, { ...before, ...this.#effect(change, things), unsaved: true });
    }
    return things;
  }

  /** @param {number} file */
  #boxesOf(file) {
    const boxes = this.#overlaid("annotations", { ...BLANK, version: 0, cursor: 0 }, file);
    const calls = callsOf([...boxes.values()].filter((box) => !box.deleted).sort(byTime));
    const comments = this.#commentsAfter(file, this.#outbox.changes);
    for (const call of calls) call.comments = comments.get(call.lead.call);
    const byId = new Map(calls.map((call) => [call.lead.call, call]));
    // Deleting a call's last box opens its proposal, which need not wait for the news.
    const deleted = [...boxes.values()].filter((box) => box.deleted);
    const emptied = new Map(deleted.map((box) => [box.call, box.unsaved ? Infinity : box.cursor]));
    /** @param {Proposal} proposal */
    const open = ({ state, call, cursor }) =>
      state === "open" || (["accepted", "covered"].includes(state) && (emptied.get(call) ?? 0) > cursor);
    // In a blind campaign the server leaves every proposal open, for the others.
    const blinded = calls.map(({ lead }) => lead).filter(({ call_status }) => call_status === "sealed");
    const proposed = [...this.#overlaid("proposals", {}, file).values()].filter((each) => !blinded.some((box) => holds(box, each)));
    const proposals = proposed
      .filter((each) => open(each) && !byId.has(each.call))
      .map((each) => (comments.has(each.call) ? { ...each, comments: comments.get(each.call) } : each));
    return { boxes, calls, byId, proposals: proposals.sort(byTime) };
  }

  #rebuild() {
    const here = this.#boxesOf(this.#recording);
    [this.#boxes, this.calls, this.#calls, this.proposals] = [here.boxes, here.calls, here.byId, here.proposals];
    this.elsewhere = new Map(this.#files.others.map(({ recording: { id } }) => [id, this.#boxesOf(id)]));
    this.notes = [...this.#overlaid("notes", { created_at: new Date().toISOString() }).values()];
    this.stretches = [...this.#overlaid("stretches").values()];
    this.changed.emit();
  }
}
