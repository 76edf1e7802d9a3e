import { Signal } from "../../toolkit/signal.js";

/** @import {Levels} from "./levels.js" */
/** @import {Patch} from "./tile-grid.js" */
/**
 * @typedef {{url: string, recording: number, patch: Patch, rendering: string}} TileRequest
 *   A recording's tiles of one `rendering` differ only in their patch.
 */
/** @typedef {TileRequest & {levels: Levels}} Tile */

/** The most tile requests in flight. Browsers open six connections to a site; the rest are for sound and the API. */
const REQUESTS_AT_ONCE = 3;
/** The most pixels held. Each is a level and a colour: 5 bytes, so 80 MB in all. */
const MOST_PIXELS = 16_000_000;
const RETRY_MS = 2000;

/** Fetches the tiles that are wanted, cancels the others, and keeps a bounded number. */
export class Tiles {
  changed = new Signal();
  /** The loaded tiles by address, least recently wanted first. @type {Map<string, Tile>} */
  held = new Map();
  /** Why the last request failed. */
  trouble = "";
  /** @type {TileRequest[]} */
  #wanted = [];
  /** @type {Map<string, AbortController>} */
  #requests = new Map();
  /** @type {Set<string>} */
  #resting = new Set();
  #load;

  /** @param {(url: string, signal: AbortSignal) => Promise<Levels>} load */
  constructor(load) {
    this.#load = load;
  }

  /** @param {TileRequest[]} orders most urgent first */
  want(orders) {
    this.#wanted = orders;
    for (const [url, request] of this.#requests) {
      if (!this.#isWanted(url)) request.abort();
    }
    for (const { url } of orders) {
      const tile = this.held.get(url);
      if (tile && this.held.delete(url)) this.held.set(url, tile);
    }
    this.#fetchMore();
  }

  /** @param {string} url */
  #isWanted(url) {
    return this.#wanted.some((order) => order.url === url);
  }

  #fetchMore() {
    for (const order of this.#wanted) {
      if (this.#requests.size >= REQUESTS_AT_ONCE) return;
      if (![this.held, this.#requests, this.#resting].some((known) => known.has(order.url))) void this.#fetch(order);
    }
  }

  /** @param {TileRequest} order */
  async #fetch(order) {
    const request = new AbortController();
    this.#requests.set(order.url, request);
    try {
      this.held.set(order.url, { ...order, levels: await this.#load(order.url, request.signal) });
      this.trouble = "";
      this.#evict();
    } catch (error) {
      if (!request.signal.aborted) this.#rest(order.url, /** @type {Error} */ (error));
    }
    this.#requests.delete(order.url);
    this.#fetchMore();
    this.changed.emit();
  }

  /** @param {string} url @param {Error} error */
  #rest(url, error) {
    this.trouble = error.message;
    this.#resting.add(url);
    setTimeout(() => {
      this.#resting.delete(url);
      this.#fetchMore();
    }, RETRY_MS);
  }

  #evict() {
    let pixels = [...this.held.values()].reduce((sum, { patch }) => sum + patch.width * patch.height, 0);
    for (const [url, { patch, levels }] of this.held) {
      if (pixels <= MOST_PIXELS) return;
      if (this.#isWanted(url)) continue;
      pixels -= patch.width * patch.height;
      levels.release();
      this.held.delete(url);
    }
  }
}
