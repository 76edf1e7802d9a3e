import { ApiError, request } from "../../api.js";
import { Signal } from "../signal.js";
import { withQuery } from "../urls.js";
import { sameBounds } from "./bounds.js";

/** @import {Analysis, Annotation} from "../types.js" */
/** @import {Selection} from "./selection.js" */
/** @import {Store} from "./store.js" */

const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 1000;
const HURRY_MS = 200;
const PATIENCE_MS = 60_000;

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
    const call = this.#selection.annotation;
    const saved = call && this.#store.saved(call.id);
    const stored = call && saved && !saved.deleted && sameBounds(call, saved);
    const subject = JSON.stringify(
      call && [call.id, call.channel, call.start_s, call.end_s, call.low_hz, call.high_hz, stored, this.pod],
    );
    if (subject === this.#subject) return;
    this.#subject = subject;
    this.#watching.abort();
    this.#watching = new AbortController();
    this.#show(!call ? "idle" : stored ? "pending" : "unsaved", "", null);
    if (!stored) return;
    // Someone who holds down "next" should not set the workers on every call that flashes by.
    const hurried = performance.now() - this.#askedAt < HURRY_MS;
    this.#askedAt = performance.now();
    const { signal } = this.#watching;
    setTimeout(() => this.#watch(call, signal), hurried ? HURRY_MS : 0);
  }

  /** @param {AnalysisWatch["state"]} state @param {string} message @param {Analysis | null} result */
  #show(state, message, result) {
    if (JSON.stringify([state, message, result]) === JSON.stringify([this.state, this.message, this.result])) return;
    Object.assign(this, { state, message, result });
    this.changed.emit();
  }

  /** @param {Annotation} call @param {AbortSignal} cancelled */
  async #watch(call, cancelled) {
    const url = withQuery(`/api/annotations/${call.id}/analysis/`, { pod: this.pod });
    const watch = new AbortController();
    const { signal } = watch;
    if (cancelled.aborted) return;
    for (const end of [cancelled, AbortSignal.timeout(PATIENCE_MS)]) end.addEventListener("abort", () => watch.abort());
    try {
      for (let round = 0; ; round++) {
        /** @type {Analysis} */
        const result = await request(round ? "GET" : "POST", url, undefined, { signal });
        signal.throwIfAborted();
        // Other bounds mean that someone has moved the box, which the next news will tell.
        if (sameBounds(result.bounds, call)) {
          this.#show(result.state, result.message, result);
          if (result.state !== "pending") return;
        }
        const wait = Math.min(FIRST_WAIT_MS * 1.25 ** Math.max(round - 12, 0), LONGEST_WAIT_MS);
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
    } catch (error) {
      if (cancelled.aborted) return;
      const cause =
        error instanceof ApiError && !signal.aborted ? error.message : "The analysis has not come after a minute.";
      this.#show("failed", `${cause} The call itself is saved.`, this.result);
    }
  }
}
