/** The open file's segments: what the server last said, with the outbox laid over it. Pages call them parts. */

import { request } from "../../toolkit/api.js";
import { formatTime } from "../../toolkit/format.js";
import { partAt } from "../../toolkit/parts.js";
import { Signal } from "../../toolkit/signal.js";
import { spellStart } from "./typing.js";

/** @import {Draft, Outbox} from "../../toolkit/outbox.js" */
/** @import {UndoStack} from "../../toolkit/undo.js" */
/**
 * @typedef {object} Segment
 * @property {number} start_s
 * @property {number} end_s
 * @property {string} start ISO 8601 as far as it is known, on the station's clock
 * @property {string} shown the start in words
 * @property {string | null} starts_at only where it is known to the second
 * @property {string} time_zone
 * @property {string[]} stations
 * @property {number} speed
 * @property {string} log_pods
 * @property {string} log_notes
 *
 * @typedef {{version: number, segments: Segment[]}} SavedSegments
 */

const UNDATED = { start: "", shown: "Undated", starts_at: null };
const UNLOGGED = { log_pods: "", log_notes: "" };

export class Segments {
  changed = new Signal();
  /** In order of time. @type {Segment[]} */
  all = [];
  /** An ordinary file has none here, and is never asked for them. @type {Map<number, SavedSegments>} */
  #saved = new Map();
  #shown = "";
  #files;
  #outbox;
  #steps;

  /**
   * @param {import("../view/files.js").Files} files @param {Outbox} outbox @param {UndoStack} steps
   * @param {import("../work/feed.js").Feed} feed @param {SavedSegments | null} first
   */
  constructor(files, outbox, steps, feed, first) {
    this.#files = files;
    this.#outbox = outbox;
    this.#steps = steps;
    if (first) this.#saved.set(files.recording.id, first);
    for (const signal of [outbox.changed, files.changed, files.shifted]) signal.on(() => this.#rebuild());
    outbox.delivered.on(({ change, saved }) => change.kind === "segments" && this.#receive(change.recording, saved));
    outbox.refused.on(({ kind, recording, problem }) => {
      if (kind === "segments" && problem?.current) this.#receive(recording, problem.current);
    });
    feed.segmentsSeen.on((version) => version > this.version && this.load());
    this.#rebuild();
  }

  /** The version that the server last gave. */
  get version() {
    return this.#saved.get(this.#files.recording.id)?.version ?? 0;
  }

  /** Whether nobody has cut the file or filled it in. */
  get areUntouched() {
    return !this.version && !this.#waiting.length;
  }

  get #waiting() {
    return this.#outbox.changesTo({ kind: "segments", target: String(this.#files.recording.id) });
  }

  /** The one that holds a time in the open file, or the nearest. @param {number} seconds */
  at(seconds) {
    return this.all.findLast(({ start_s }) => start_s <= seconds) ?? this.all[0];
  }

  /** The cuts on each side of a time, those that wait to be saved included. @param {number} seconds */
  between(seconds) {
    if (this.#files.at(seconds).recording.id !== this.#files.recording.id) return this.#files.partAt(seconds);
    return partAt({ cuts: this.all.map(({ start_s, speed }) => [start_s, speed]) }, seconds);
  }

  /** Asks the server for them. After a failure, the next news asks again. */
  async load() {
    const { id } = this.#files.recording;
    const saved = await request("GET", `/api/recordings/${id}/segments/`).catch(() => null);
    if (saved) this.#receive(id, saved);
  }

  /** @param {number} at_s */
  cut(at_s) {
    const whole = this.at(at_s);
    const halves = [
      { ...whole, end_s: at_s },
      { ...whole, ...UNDATED, ...UNLOGGED, start_s: at_s },
    ];
    this.#make("cut", { action: "cut", at_s }, this.all.toSpliced(this.all.indexOf(whole), 1, ...halves));
  }

  /** Joins a segment to the one before. @param {Segment} later */
  join({ start_s, end_s }) {
    const place = this.all.indexOf(this.at(start_s)) - 1;
    this.#make("join", { action: "join", at_s: start_s }, this.all.toSpliced(place, 2, { ...this.all[place], end_s }));
  }

  /** @param {Segment} segment @param {Partial<Segment>} fields @param {string} shown the start in words */
  fill({ start_s }, fields, shown) {
    const old = this.at(start_s);
    const filled = { ...old, ...fields, ...("start" in fields && { shown, starts_at: null }) };
    this.#make("fill in", { action: "fill", at_s: start_s, ...fields }, this.all.with(this.all.indexOf(old), filled));
  }

  /** Undoes a change from the history, whoever made it. @param {string} undoes its change_id */
  takeBack(undoes) {
    this.#make("take back", { action: "undo", undoes }, this.all);
  }

  /** @param {string} name @param {Record<string, any>} fields @param {Segment[]} after */
  #make(name, fields, after) {
    const { id: recording, name: file } = this.#files.recording;
    const about = fields.at_s === undefined ? `the parts of ${file}` : `${file} at ${formatTime(fields.at_s, 0)}`;
    /** @param {object} sent @param {Segment[]} preview @returns {Draft[]} */
    const draft = (sent, preview) => [
      {
        kind: "segments",
        target: String(recording),
        recording,
        method: "POST",
        version: this.version,
        about,
        fields: sent,
        preview,
      },
    ];
    const edit = {
      make: draft(fields, after),
      undo: draft({ action: "undo" }, this.all),
      redo: draft({ action: "undo" }, after),
    };
    this.#steps.make(name, [edit], () => this.#files.open(recording));
  }

  /** Replies can arrive out of order. @param {number} recording @param {SavedSegments} saved */
  #receive(recording, { version, segments }) {
    const known = this.#saved.get(recording);
    if (known && known.version > version) return;
    this.#saved.set(recording, { version, segments });
    this.#rebuild();
    if (recording !== this.#files.recording.id || version === (known?.version ?? 0)) return;
    const isOrdinary = segments.length === 1 && segments[0].speed === 1;
    const { starts_at, stations } = segments[0];
    this.#files.update({
      starts_at,
      stations,
      cuts: isOrdinary ? [] : segments.map((each) => [each.start_s, each.speed]),
    });
    void this.#files.refresh();
  }

  #rebuild() {
    const { recording, timeZone: time_zone } = this.#files;
    const { id, duration_s: end_s, starts_at, stations } = recording;
    // Swedish dates are written as ISO's are.
    const start = starts_at ? new Date(starts_at).toLocaleString("sv-SE", { timeZone: time_zone }) : "";
    const dated = starts_at ? { start, shown: spellStart(start), starts_at } : UNDATED;
    const whole = { ...dated, ...UNLOGGED, start_s: 0, end_s, time_zone, stations, speed: 1 };
    // What was built on a refused change cannot be shown either.
    const waiting = this.#waiting;
    const pending = waiting.some(({ problem }) => problem) ? undefined : waiting.at(-1)?.preview;
    this.all = pending ?? this.#saved.get(id)?.segments ?? [whole];
    const shown = JSON.stringify([id, this.all, this.version, this.areUntouched]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.changed.emit();
  }
}
