import { outbox } from "../../toolkit/saving.js";
import { request } from "../../api.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../urls.js";

/** @import {Label} from "../types.js" */

/** The labels on offer. An expert may change them, so they are fetched again on coming back, or on a refusal. */
export class Vocabulary {
  changed = new Signal();
  #url;

  /** @param {Label[]} labels @param {number} collection */
  constructor(labels, collection) {
    this.labels = labels;
    this.#url = withQuery("/api/labels/", { collection });
    addEventListener("focus", () => this.#refresh());
    outbox.refused.on(() => this.#refresh());
  }

  get pods() {
    return [...new Set(this.labels.flatMap((label) => label.pods))].sort();
  }

  /** @param {number | null} id */
  get(id) {
    return this.labels.find((label) => label.id === id);
  }

  async #refresh() {
    const labels = await request("GET", this.#url).catch(() => this.labels);
    if (JSON.stringify(labels) === JSON.stringify(this.labels)) return;
    this.labels = labels;
    this.changed.emit();
  }
}
