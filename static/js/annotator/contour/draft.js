import { formatTime } from "../../toolkit/format.js";
import { changeTo } from "../../toolkit/edits.js";
import { username } from "../../toolkit/saving.js";
import { userHeaders, request } from "../../toolkit/api.js";
import { Signal } from "../../toolkit/signal.js";

/** @import {Edit} from "../../toolkit/undo.js" */
/** @import {Annotation} from "../../toolkit/types.js" */
/** @import {CutContour, StoredContour} from "./types.js" */

/** @param {string} call its id */
export function contourUrl(call) {
  return `/api/annotations/${call}/contour/`;
}

/**
 * @param {Annotation} call @param {CutContour} contour @param {CutContour} former what an undo shows meanwhile
 * @param {{number: number, key: string}} base the version that it builds on @returns {Edit}
 */
export function correction(call, contour, former, base) {
  const more = /** @type {const} */ ({ kind: "contours", about: `the contour at ${formatTime(call.start_s)}` });
  return {
    make: [changeTo(call, "POST", { ...contour, ...base }, more)],
    undo: [changeTo(call, "POST", { ...former, ...base }, { ...more, action: "undo" })],
  };
}

/** @param {string} call */
function storageKey(call) {
  return `orchive.contour.${call}.${username}`;
}

/** Whether this browser holds a correction that was never saved. @param {string} call */
export function hasDraft(call) {
  return localStorage.getItem(storageKey(call)) !== null;
}

/** A correction in the making. Until it is saved or discarded, the browser keeps it and the version it began on. */
export class Draft {
  changed = new Signal();
  /** @type {CutContour[]} */
  #done = [];
  /** @type {CutContour[]} */
  #undone = [];
  #stored;
  #base;
  #call;

  /** @param {string} call @param {StoredContour} standing */
  constructor(call, { contour, number, key }) {
    this.#call = call;
    this.#stored = contour ?? { low: [], high: [], cuts: {} };
    this.#base = { number, key };
    this.contour = this.#stored;
  }

  get unsaved() {
    return JSON.stringify(this.contour) !== JSON.stringify(this.#stored);
  }

  /** Takes up what an earlier visit left unsaved, and says whether there was any. */
  resume() {
    const kept = JSON.parse(localStorage.getItem(storageKey(this.#call)) ?? "null");
    if (!kept) return false;
    this.contour = kept.contour;
    if (!this.unsaved) {
      this.discard();
      return false;
    }
    this.#done.push(this.#stored);
    this.#base = kept.base;
    return true;
  }

  /** @param {Partial<CutContour>} changes */
  change(changes) {
    const contour = { ...this.contour, ...changes };
    if (JSON.stringify(contour) === JSON.stringify(this.contour)) return;
    this.#done.push(this.contour);
    this.#undone = [];
    this.#show(contour);
  }

  undo() {
    this.#step(this.#done, this.#undone);
  }

  redo() {
    this.#step(this.#undone, this.#done);
  }

  /** Builds on a newer version, which the person has been told of. @param {StoredContour} standing */
  rebase({ contour, number, key }) {
    this.#stored = contour ?? this.#stored;
    this.#base = { number, key };
    this.#show(this.contour);
  }

  /** Whether somebody has saved the contour since this began. @param {StoredContour} standing */
  isBehind({ number }) {
    return number > this.#base.number;
  }

  /** The edit that saves it. The draft itself is then no longer kept. @param {Annotation} call */
  finish(call) {
    this.discard();
    return correction(call, this.contour, this.#stored, this.#base);
  }

  discard() {
    localStorage.removeItem(storageKey(this.#call));
  }

  /** @param {string} path under the contour's address @param {unknown} body */
  post(path, body) {
    const options = { headers: userHeaders(username), signal: AbortSignal.timeout(30_000) };
    return request("POST", contourUrl(this.#call) + path, body, options);
  }

  /** @param {CutContour[]} from @param {CutContour[]} to */
  #step(from, to) {
    const contour = from.pop();
    if (!contour) return;
    to.push(this.contour);
    this.#show(contour);
  }

  /** @param {CutContour} contour */
  #show(contour) {
    this.contour = contour;
    this.changed.emit();
    if (!this.unsaved) return this.discard();
    localStorage.setItem(storageKey(this.#call), JSON.stringify({ contour, base: this.#base }));
  }
}
