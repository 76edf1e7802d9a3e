/** The calls that this page has fetched from the queue, and the expert's place among them. */

import { outbox } from "../toolkit/saving.js";
import { request } from "../toolkit/api.js";
import { filterQuery } from "../toolkit/page/page-frame.js";
import { boxOf } from "./scene.js";

/** @import {Item} from "./types.js" */

const KEPT_AHEAD = 5;

export class Queue {
  /** The fetched calls. Those before `place` were skipped. @type {Item[]} */
  items = [];
  place = 0;
  /** How many the server still holds. */
  unfetched = 0;
  /** Whether there are more than the server would count. */
  uncounted = false;
  /** Where the next fetch starts; null at the end. @type {string | null} */
  #after = "";
  /** @type {Promise<void> | null} */
  #fetching = null;
  /** The calls not to offer again. The server may repeat one whose doubt fell, or whose verdict is still unsent. */
  #seen = new Set(
    outbox.changes.flatMap(({ problem, accepts, target, fields, action }) =>
      !problem && (fields.status || action) ? (accepts ?? target) : [],
    ),
  );
  #mostCounted;

  /** @param {number} mostCounted */
  constructor(mostCounted) {
    this.#mostCounted = mostCounted;
  }

  /** @returns {Item | undefined} */
  get current() {
    return this.items[this.place];
  }

  get finished() {
    return this.#after === null;
  }

  get left() {
    return this.items.length - this.place + this.unfetched;
  }

  /** @param {number} count */
  upcoming(count) {
    return this.items.slice(this.place + 1, this.place + 1 + count);
  }

  /** @param {Item} item */
  remove(item) {
    const index = this.items.indexOf(item);
    if (index < 0) return;
    this.items.splice(index, 1);
    if (index < this.place) this.place--;
  }

  /** @param {Item} item @param {number} [ahead] 0 makes it the current one */
  insert(item, ahead = 0) {
    for (const twin of this.items.filter((each) => boxOf(each).id === boxOf(item).id)) this.remove(twin);
    this.items.splice(this.place + ahead, 0, item);
  }

  /**
   * Catches up with what has happened to a call since it was fetched. One that lies ahead is dropped if a colleague has
   * judged it. The one on show keeps its version, since that is what a verdict will be about.
   * @param {Item} item
   */
  async renew(item) {
    const results = await this.fetchCall(boxOf(item).id);
    const [now] = results;
    const index = this.items.indexOf(item);
    const unchanged = now && boxOf(now).id === boxOf(item).id && now.annotation?.version === item.annotation?.version;
    if (unchanged) Object.assign(item, { reasons: now.reasons, others: now.others, overlapping: now.overlapping });
    else if (index > this.place) this.items.splice(index, 1, ...results);
  }

  /** A box's call, if that is waiting. @param {string} id @returns {Promise<Item[]>} */
  async fetchCall(id) {
    return (await request("GET", `/api/review/queue/?${filterQuery({ call: id })}`)).results;
  }

  /** Fetches until enough lie ahead. */
  fill() {
    this.#fetching ??= this.#fetch().finally(() => (this.#fetching = null));
    return this.#fetching;
  }

  async #fetch() {
    while (!this.finished && this.items.length - this.place <= KEPT_AHEAD) {
      /** @type {{results: Item[], next: string | null, remaining: number}} */
      const page = await request("GET", `/api/review/queue/?${filterQuery({ after: this.#after })}`);
      for (const item of page.results) {
        if (!this.#seen.has(boxOf(item).id)) this.items.push(item);
        this.#seen.add(boxOf(item).id);
      }
      this.#after = page.next;
      this.unfetched = page.remaining - page.results.length;
      this.uncounted = page.remaining >= this.#mostCounted;
    }
  }
}
