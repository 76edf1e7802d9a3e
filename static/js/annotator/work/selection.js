import { Signal } from "../../toolkit/signal.js";

/** @import {Annotation} from "../../toolkit/types.js" */
/** @import {Store} from "./store.js" */

/** The call that the person is working on. */
export class Selection {
  /** Another call is selected, or the selected one has changed. */
  changed = new Signal();
  /** @type {string | null} */
  id = null;
  /** The selected annotation even if it is deleted, so that it can be brought back. @type {Annotation | null} */
  record = null;
  #shown = "null";
  #store;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    store.changed.on(() => this.select(this.id));
  }

  /** The selected annotation, unless it is deleted. */
  get annotation() {
    return this.record?.deleted ? null : this.record;
  }

  /** The selected box's call. */
  get call() {
    return this.record && this.#store.callOf(this.record);
  }

  /** @param {string | null} id */
  select(id) {
    const record = (id && this.#store.get(id)) || null;
    const shown = JSON.stringify(record && [record.id, this.#store.callOf(record)]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.id = record?.id ?? null;
    this.record = record;
    this.changed.emit();
  }
}
