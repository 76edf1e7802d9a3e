import { poll } from "../../toolkit/polling.js";
import { request } from "../../toolkit/api.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../../toolkit/urls.js";
import { boundsOf, sameBounds } from "../../toolkit/canvas/bounds.js";

/** @import {Analysis, Annotation} from "../../toolkit/types.js" */
/** @import {Selection} from "./selection.js" */
/** @import {Store} from "./store.js" */

const HURRY_MS = 200;

/** What the workers have found out about the selected call, never for bounds that it no longer has. */
export class AnalysisWatch {
  changed = new Signal();
  /** @type {"idle" | "unsaved" | Analysis["state"]} */
  state = "idle";
  message = "";
  /** The parts that have come so far. @type {Analysis | null} */
  result = null;
  /** The pod that suggestions are narrowed to. */
  pod = "";
  #subject = "";
  #cursor = 0;
  #askedAt = -Infinity;
  #watching = new AbortController();
  #selection;
  #store;

  /** @param {Selection} selection @param {Store} store */
  constructor(selection, store) {
    this.#selection = selection;
    this.#store = store;
    selection.changed.on(() => this.#follow());
  }

  /** @param {string} pod */
  narrowTo(pod) {
    this.pod = pod;
    this.#follow();
  }

  retry() {
    this.#subject = "";
    this.#follow();
  }

  #follow() {
    const box = this.#selection.annotation;
    const lead = box && this.#store.callOf(box).lead;
    const saved = lead && box.version > 0 && this.#store.saved(lead.id);
    const stored = saved && !saved.deleted && sameBounds(lead, saved);
    const subject = JSON.stringify(lead && [box.id, lead.channel, boundsOf(lead), stored, this.pod]);
    const another = subject !== this.#subject;
    // The cursor rises with a colleague's correction, for one. What is on show stays until the answer has come.
    if (!another && (box?.cursor ?? 0) === this.#cursor) return;
    [this.#subject, this.#cursor] = [subject, box?.cursor ?? 0];
    this.#watching.abort();
    const { signal } = (this.#watching = new AbortController());
    if (another) this.#show(!box ? "idle" : stored ? "pending" : "unsaved", "", null);
    if (!stored) return;
    // Someone who holds down "next" should not set the workers on every call that flashes by.
    const hurried = another && performance.now() - this.#askedAt < HURRY_MS;
    if (another) this.#askedAt = performance.now();
    setTimeout(() => this.#watch(box.id, lead, signal), hurried ? HURRY_MS : 0);
  }

  /** @param {AnalysisWatch["state"]} state @param {string} message @param {Analysis | null} result */
  #show(state, message, result) {
    if (JSON.stringify([state, message, result]) === JSON.stringify([this.state, this.message, this.result])) return;
    Object.assign(this, { state, message, result });
    this.changed.emit();
  }

  /**
   * Polls a call's analysis. It goes on after a failure, as the server or its worker may come back.
   * @param {string} id @param {Annotation} lead
   */
  #watch(id, lead, /** @type {AbortSignal} */ signal) {
    const url = withQuery(`/api/annotations/${id}/analysis/`, { pod: this.pod });
    /** @param {Error} error */
    const fail = (error) =>
      signal.aborted || this.#show("failed", `${error.message} The call itself is saved.`, this.result);
    const ask = async () => {
      /** @type {Analysis} */
      const result = await request(this.result ? "GET" : "POST", url, undefined, { signal }).catch((error) => {
        fail(error);
        throw error;
      });
      signal.throwIfAborted();
      // Other bounds mean that someone has moved the box, which the next news will tell.
      if (!sameBounds(result.call_bounds, lead)) return;
      // While the call is ranked anew, its suggestions stay on show, and so do the keys that accept them.
      if (result.state === "pending") result.ranking ??= this.result?.ranking ?? null;
      this.#show(result.state, result.message, result);
      return result.state === "ready" || result.state === "unsuitable" || undefined;
    };
    poll(ask, { first_ms: 30, longest_ms: 1500, signal }).catch(fail);
  }
}
