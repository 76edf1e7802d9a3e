import { outbox } from "../../toolkit/saving.js";
import { request } from "../../toolkit/api.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../../toolkit/urls.js";

/** @import {Label} from "../../toolkit/types.js" */

/** The labels on offer. An expert may change them, so they are fetched again on coming back, or on a refusal. */
export class Vocabulary {
  changed = new Signal();
  #url;
  #offered;

  /** @param {Label[]} labels @param {number} collection @param {number[]} [offered] by a campaign; none means all */
  constructor(labels, collection, offered = []) {
    this.#offered = offered;
    this.labels = labels.filter(({ call_type }) => this.offers(call_type));
    this.#url = withQuery("/api/labels/", { collection });
    addEventListener("focus", () => this.#refresh());
    outbox.refused.on(() => this.#refresh());
  }

  get isLimited() {
    return this.#offered.length > 0;
  }

  get pods() {
    return [...new Set(this.labels.flatMap((label) => label.pods))].sort();
  }

  /** @param {number | null} id */
  get(id) {
    return this.labels.find((label) => label.id === id);
  }

  /** @param {number} type a call type or a general class */
  offers(type) {
    return !this.#offered.length || this.#offered.includes(type);
  }

  async #refresh() {
    /** @type {Label[]} */
    const all = await request("GET", this.#url).catch(() => this.labels);
    const labels = all.filter(({ call_type }) => this.offers(call_type));
    if (JSON.stringify(labels) === JSON.stringify(this.labels)) return;
    this.labels = labels;
    this.changed.emit();
  }
}
