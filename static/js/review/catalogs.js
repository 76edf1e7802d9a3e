/** The labels and exemplars that apply to each collection, fetched once. */

import { request } from "../toolkit/api.js";

/** @import {Call} from "../toolkit/types.js" */
/** @import {Label} from "./types.js" */

export class Catalog {
  /** @param {Label[]} labels @param {Call[]} exemplars @param {number} [collection] */
  constructor(labels, exemplars, collection) {
    this.collection = collection;
    this.labels = labels;
    this.exemplars = exemplars;
  }

  /** @param {number | null} id */
  label(id) {
    return this.labels.find((label) => label.id === id);
  }

  /** A label's exemplars, then the rest of its type's. @param {Pick<Label, "id" | "call_type">} label */
  exemplarsOf({ id, call_type }) {
    const ofType = this.exemplars.filter((call) => this.label(call.label)?.call_type === call_type);
    return ofType.sort((one, other) => Number(other.label === id) - Number(one.label === id));
  }
}

/** @type {Map<number | undefined, Promise<Catalog>>} */
const known = new Map();

/** A collection's catalog or, without a collection, all catalogs. @param {number} [collection] */
export function catalogFor(collection) {
  const query = collection ? `?collection=${collection}` : "";
  const catalog =
    known.get(collection) ??
    Promise.all([request("GET", `/api/labels/${query}`), request("GET", `/api/exemplars/${query}`)]).then(
      ([labels, exemplars]) => new Catalog(labels, exemplars, collection),
    );
  known.set(collection, catalog);
  catalog.catch(() => known.delete(collection));
  return catalog;
}

export function forgetCatalogs() {
  known.clear();
}
