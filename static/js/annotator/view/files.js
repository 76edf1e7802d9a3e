/**
 * The open file and its neighbours. Every time on the page counts from the open file's start, so the file before lies
 * at negative times. Opening a neighbour shifts that origin, and nothing moves on the screen.
 */

import { request } from "../../toolkit/api.js";
import { partAt } from "../../toolkit/parts.js";
import { Signal } from "../../toolkit/signal.js";
import { shift } from "../../toolkit/canvas/scale.js";

/** @import {Recording, Span} from "../../toolkit/types.js" */
/** @typedef {{channel: number, before: Recording | null, after: Recording | null, time_zone: string}} Neighbours */
/** @typedef {Span & {recording: Recording}} PlacedFile */

const RETRY_MS = 3000;

export class Files {
  /** Other neighbours, or other cuts, are known. */
  changed = new Signal();
  /** Another file is open, and this many seconds were added to every time. @type {Signal<number>} */
  shifted = new Signal();
  /** Each file that has been met, by its id. @type {Map<number, PlacedFile>} */
  #met = new Map();
  /** The open file with those that adjoin it, in order of time. @type {PlacedFile[]} */
  all = [];
  #neighbours;
  #asked = 0;

  /** @param {Recording} recording which is changed in place to be the open one @param {Neighbours} neighbours */
  constructor(recording, neighbours) {
    this.recording = recording;
    this.#neighbours = neighbours;
    this.#place();
  }

  get timeZone() {
    return this.#neighbours.time_zone;
  }

  get others() {
    return this.all.filter(({ recording }) => recording.id !== this.recording.id);
  }

  /** @returns {import("../../toolkit/canvas/scale.js").Limits} */
  get limits() {
    const { duration_s, rate } = this.recording;
    return { duration_s, nyquist_hz: rate / 2, first_s: this.all[0].start_s, last_s: this.all.at(-1)?.end_s };
  }

  /** The file that holds a time, or the nearest. @param {number} seconds */
  at(seconds) {
    return this.all.findLast(({ start_s }) => start_s <= seconds) ?? this.all[0];
  }

  /** The unbroken part that holds a time. @param {number} seconds */
  partAt(seconds) {
    const { recording, start_s } = this.at(seconds);
    return shift(partAt(recording, seconds - start_s), start_s);
  }

  /** A span's length, corrected for tape speed. @param {Span} span */
  trueLength({ start_s, end_s }) {
    return (end_s - start_s) * this.partAt(start_s).speed;
  }

  /** Takes in news of the open file. @param {Partial<Recording>} news */
  update(news) {
    Object.assign(this.recording, news);
    this.#place();
    this.changed.emit();
  }

  /** Opens a file and says whether it could, as it can any that was met before. @param {number} id */
  open(id) {
    const file = this.#met.get(id);
    if (!file || id === this.recording.id) return Boolean(file);
    const place = this.all.indexOf(file);
    const [before, after] = [-1, 1].map((step) => (place >= 0 && this.all[place + step]?.recording) || null);
    const by_s = -file.start_s;
    for (const [key, each] of this.#met) this.#met.set(key, shift(each, by_s));
    Object.assign(this.recording, file.recording);
    this.#neighbours = { ...this.#neighbours, before, after };
    this.#place();
    this.shifted.emit(by_s);
    void this.refresh();
    return true;
  }

  /** @param {number} channel */
  follow(channel) {
    if (channel === this.#neighbours.channel) return;
    this.#neighbours.channel = channel;
    void this.refresh();
  }

  /** Asks which files adjoin the open one now. */
  async refresh() {
    const asked = ++this.#asked;
    const url = `/api/recordings/${this.recording.id}/neighbours/?channel=${this.#neighbours.channel}`;
    const found = await request("GET", url).catch((error) => {
      if (error.status !== 404) setTimeout(() => asked === this.#asked && this.refresh(), RETRY_MS);
    });
    if (!found || asked !== this.#asked) return;
    this.#neighbours = found;
    this.#place();
    this.changed.emit();
  }

  #place() {
    const { before, after } = this.#neighbours;
    const { duration_s } = this.recording;
    this.all = [
      ...(before ? [{ recording: before, start_s: -before.duration_s, end_s: 0 }] : []),
      { recording: { ...this.recording }, start_s: 0, end_s: duration_s },
      ...(after ? [{ recording: after, start_s: duration_s, end_s: duration_s + after.duration_s }] : []),
    ];
    for (const file of this.all) this.#met.set(file.recording.id, file);
  }
}
