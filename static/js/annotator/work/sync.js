/** Talking to the server: sending the outbox, and asking what others have done. */

import { ApiError, request } from "../../api.js";
import { Signal } from "../signal.js";
import { inNameOf, withQuery } from "../urls.js";

/** @import {News, Presence} from "../types.js" */
/** @import {Viewport} from "../view/viewport.js" */
/** @import {Change, Outbox, Reply} from "./outbox.js" */
/** @import {Store} from "./store.js" */

const POLL_MS = 1000;
const HIDDEN_POLL_MS = 15000;
const PATIENCE_MS = 15000;

/**
 * @param {string} username @param {Change} change
 * @returns {Promise<Reply>}
 */
export async function sendChange(username, { id, kind, method, target, recording, version, fields }) {
  const url = method === "POST" ? `/api/${kind}/` : `/api/${kind}/${target}/`;
  const identity = method === "POST" ? { id: target, recording } : { version };
  const body = method === "DELETE" ? undefined : { ...fields, ...identity, change_id: id };
  const options = {
    headers: inNameOf(username),
    signal: AbortSignal.timeout(PATIENCE_MS),
  };
  try {
    return { status: 200, body: await request(method, url, body, options), message: "" };
  } catch (error) {
    const { status, body, message } = error instanceof ApiError ? error : new ApiError(0, null);
    return { status, body, message };
  }
}

/** Keeps the store up to date, and knows who else is here. */
export class Sync {
  /** The connection, the company, or whether a save is overdue. */
  changed = new Signal();
  reconnected = new Signal();
  /** @type {"online" | "offline" | "signed-out" | "gone"} */
  connection = "online";
  /** @type {Presence[]} */
  people = [];
  #cursor = 0;
  #announced = "";
  #wake = () => {};
  #recording;
  #username;
  #store;
  #outbox;
  #viewport;

  /**
   * @param {number} recording
   * @param {string} username
   * @param {Store} store
   * @param {Outbox} outbox
   * @param {Viewport} viewport
   */
  constructor(recording, username, store, outbox, viewport) {
    this.#recording = recording;
    this.#username = username;
    this.#store = store;
    this.#outbox = outbox;
    this.#viewport = viewport;
  }

  /** @param {Promise<unknown>} ready when to begin asking */
  async run(ready) {
    addEventListener("storage", ({ key, newValue }) => this.#outbox.notice(key, newValue));
    addEventListener("pageshow", () => this.#outbox.notice(null, null));
    addEventListener("beforeunload", (event) => this.#outbox.atRisk && event.preventDefault());
    addEventListener("online", () => this.#wake());
    document.addEventListener("visibilitychange", () => this.#wake());
    setInterval(() => this.#announce(), POLL_MS);
    await ready;
    for (;;) {
      const more = await this.#poll();
      void this.#outbox.flush();
      this.#announce();
      if (more) continue;
      await new Promise((resolve) => {
        this.#wake = () => resolve(null);
        setTimeout(resolve, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
      });
    }
  }

  /** Fetches the calls that were deleted before the page opened, which only the very first news leaves out. */
  async recallDeleted() {
    for (let since = 1, more = true; more;) {
      /** @type {News} */
      const news = await this.#ask(since);
      this.#store.include(news.annotations);
      ({ cursor: since, more } = news);
    }
  }

  /** @param {number} since */
  #ask(since) {
    const { start_s, end_s } = this.#viewport.target;
    const parameters = { since, start: start_s.toFixed(2), end: end_s.toFixed(2) };
    const url = withQuery(`/api/recordings/${this.#recording}/changes/`, parameters);
    return request("GET", url, undefined, this.#store.loaded ? { signal: AbortSignal.timeout(PATIENCE_MS) } : {});
  }

  /** Whether more news is waiting. */
  async #poll() {
    const { deliveries } = this.#store;
    /** @type {News} */
    let news;
    try {
      news = await this.#ask(this.#cursor);
    } catch (error) {
      this.connection = error instanceof ApiError && error.status === 404 ? "gone" : "offline";
      this.people = [];
      return false;
    }
    if (this.connection === "offline") this.reconnected.emit();
    this.connection = this.#username && news.me !== this.#username ? "signed-out" : "online";
    this.people = news.people;
    this.#cursor = news.cursor;
    this.#store.receive(news, deliveries);
    return news.more;
  }

  #announce() {
    const state = JSON.stringify([this.connection, this.people, this.#outbox.overdue]);
    if (state === this.#announced) return;
    this.#announced = state;
    this.changed.emit();
  }
}
