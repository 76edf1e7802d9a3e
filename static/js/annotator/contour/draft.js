import { request } from "../../api.js";
import { Signal } from "../signal.js";
import { inNameOf } from "../urls.js";
import { uuid } from "../work/uuid.js";

/** @import {CutContour, Standing} from "./types.js" */

/** @param {string} call its id */
export function contourUrl(call) {
  return `/api/annotations/${call}/contour/`;
}

/** @param {string} username @param {string} call */
function storageKey(username, call) {
  return `orchive.contour.${call}.${username}`;
}

/** Whether this browser holds a correction that was never saved. @param {string} username @param {string} call */
export function hasDraft(username, call) {
  return localStorage.getItem(storageKey(username, call)) !== null;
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
  #username;
  #call;

  /** @param {string} username @param {string} call @param {Standing} standing */
  constructor(username, call, { contour, number, key }) {
    this.#username = username;
    this.#call = call;
    this.#stored = contour ?? { low: [], high: [], cuts: {} };
    this.#base = { number, key, change_id: uuid() };
    this.contour = this.#stored;
  }

  get unsaved() {
    return JSON.stringify(this.contour) !== JSON.stringify(this.#stored);
  }

  /** Takes up what an earlier visit left unsaved, and says whether there was any. */
  resume() {
    const kept = JSON.parse(localStorage.getItem(storageKey(this.#username, this.#call)) ?? "null");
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

  /** Builds on a newer version, which the person has been told of. @param {Standing} standing */
  rebase({ contour, number, key }) {
    this.#stored = contour ?? this.#stored;
    this.#base = { ...this.#base, number, key };
    this.#show(this.contour);
  }

  /** May be tried again after a failure: the server stores it once. @returns {Promise<Standing>} */
  save() {
    return this.post("", { ...this.contour, ...this.#base });
  }

  discard() {
    localStorage.removeItem(storageKey(this.#username, this.#call));
  }

  /** @param {string} path under the contour's address @param {unknown} body */
  post(path, body) {
    const options = { headers: inNameOf(this.#username), signal: AbortSignal.timeout(30_000) };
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
    this.#base = { ...this.#base, change_id: uuid() };
    this.changed.emit();
    if (!this.unsaved) return this.discard();
    localStorage.setItem(storageKey(this.#username, this.#call), JSON.stringify({ contour, base: this.#base }));
  }
}
