import { ApiError, request } from "../../api.js";
import { poll } from "../../toolkit/polling.js";
import { outbox, username } from "../../toolkit/saving.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../urls.js";

/** @import {News, Presence, Scan} from "../types.js" */
/** @import {Viewport} from "../view/viewport.js" */
/** @import {Store} from "./store.js" */

const PATIENCE_MS = 15000;

/** Keeps the store up to date, and knows who else is here and how far the detector has come. */
export class Feed {
  /** The connection, the company, the scan, or whether a save is overdue. */
  changed = new Signal();
  /** @type {"offline" | "signed-out" | "gone" | null} */
  trouble = null;
  /** @type {Presence[]} */
  people = [];
  /** @type {Scan | null} */
  scan = null;
  #cursor = 0;
  #announced = "";
  #recording;
  #store;
  #viewport;

  /** @param {number} recording @param {Store} store @param {Viewport} viewport */
  constructor(recording, store, viewport) {
    this.#recording = recording;
    this.#store = store;
    this.#viewport = viewport;
    outbox.changed.on(() => this.#announce());
  }

  run() {
    const wake = new Signal();
    outbox.delivered.on(({ change }) => (change.action || change.kind === "contours") && wake.emit());
    outbox.refused.on(() => wake.emit());
    const ask = async () => {
      try {
        this.#cursor = await this.catchUp(this.#cursor);
      } catch (error) {
        this.trouble = error instanceof ApiError && error.status === 404 ? "gone" : "offline";
        this.people = [];
      }
      this.#announce();
    };
    void poll(() => ask().then(() => undefined), { wake });
  }

  /** Returns the latest cursor. From 1 it brings deleted boxes too, which 0 leaves out. @param {number} since */
  async catchUp(since) {
    for (let more = true; more;) {
      const { deliveries, loaded } = this.#store;
      const { start_s, end_s } = this.#viewport.target;
      const parameters = { since, proposals: true, start: start_s.toFixed(2), end: end_s.toFixed(2) };
      const url = withQuery(`/api/recordings/${this.#recording}/changes/`, parameters);
      /** @type {News} */
      const news = await request("GET", url, undefined, loaded ? { signal: AbortSignal.timeout(PATIENCE_MS) } : {});
      this.trouble = username && news.me !== username ? "signed-out" : null;
      ({ people: this.people, scan: this.scan, cursor: since, more } = news);
      this.#store.receive(news, deliveries);
    }
    return since;
  }

  #announce() {
    const state = JSON.stringify([this.trouble, this.people, this.scan, outbox.overdue]);
    if (state === this.#announced) return;
    this.#announced = state;
    this.changed.emit();
  }
}
