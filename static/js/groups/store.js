/** A collection's groups and sheets as the server has them, with this person's unsaved decisions laid over them. */

import { request } from "../toolkit/api.js";
import { outbox, steps } from "../toolkit/saving.js";
import { Signal } from "../toolkit/signal.js";
import { JUDGED } from "./sheet.js";

/** @import {Change} from "../toolkit/outbox.js" */
/** @import {Group, Member, Sheet, Clustering} from "./types.js" */
/** @typedef {Partial<Group> & {call?: number, dropped?: boolean}} Effect What a change does, as far as it shows. */

const FIRST_SAMPLE = 8;

export class GroupStore {
  changed = new Signal();
  /** @type {Clustering} */
  clustering = { progress: null, error: "", groups: [], unsorted: 0, more_unsorted: false, catalogs: [] };
  /** @type {Map<string, Sheet & {sample: number, stale?: boolean}>} */
  sheets = new Map();
  /** The decisions that are saved, but perhaps not yet in what was fetched. @type {Change[]} */
  #delivered = [];
  /** @type {Promise<unknown>} */
  #fetching = Promise.resolve();

  /** @param {string} collection */
  constructor(collection) {
    this.url = `/api/collections/${collection}/groups/`;
    outbox.delivered.on(({ change }) => change.kind === "groups" && this.#delivered.push(change));
  }

  /** @returns {Group[]} */
  get groups() {
    const groups = this.clustering.groups.map((group) => Object.assign({}, group, ...this.#effects(group.id)));
    return groups.filter((group) => !group.merged);
  }

  /**
   * A group's sheet; none while the one held is of a name that has been undone, since its calls have changed.
   * @param {string} id
   */
  sheet(id) {
    const sheet = this.sheets.get(id);
    const undone = this.#effects(id).findLast((effect) => "name" in effect)?.name === "";
    return undone && JUDGED.some((part) => sheet?.parts[part]) ? undefined : sheet;
  }

  /** @param {string} id @param {Member} member */
  isDropped(id, { call, dropped }) {
    return this.#effects(id).findLast((effect) => effect.call === call)?.dropped ?? dropped;
  }

  /** Fetches the list, and then those of some groups' sheets that are out of date. @param {() => string[]} wanted */
  refresh(wanted, sample = 0) {
    const fetch = async () => {
      const known = this.#delivered.length;
      /** @type {Clustering} */
      const clustering = await request("GET", this.url);
      for (const { id, version, size } of this.clustering.groups) {
        const now = clustering.groups.find((group) => group.id === id);
        const sheet = this.sheets.get(id);
        if (sheet && (now?.version !== version || now.size !== size)) sheet.stale = true;
      }
      this.clustering = clustering;
      for (const [place, id] of wanted().entries()) {
        const held = this.sheets.get(id);
        const size = (place === 0 && sample) || held?.sample || FIRST_SAMPLE;
        if (held?.stale || size !== held?.sample) await this.#fetchSheet(id, size);
        if (place === 0) this.changed.emit();
      }
      this.#delivered.splice(0, known);
      for (const [id, { stale }] of this.sheets) if (stale) this.sheets.delete(id);
      this.changed.emit();
    };
    return (this.#fetching = this.#fetching.then(fetch, fetch));
  }

  /**
   * Sends a decision through the outbox, as a step that can be undone.
   * @param {Group} group @param {string} words @param {object} fields
   * @param {[Effect, Effect]} effects of the decision and of its undoing
   * @param {() => void} onUndo
   */
  decide({ id, number, version }, words, fields, [done, undone], onUndo) {
    const [make, undo] = [
      { ...fields, effect: done },
      { step: "undo", effect: undone },
    ].map((each) => [
      /** @type {const} */ ({
        kind: "groups",
        method: "POST",
        target: id,
        recording: 0,
        page: location.pathname + location.search,
        version: this.sheets.get(id)?.version ?? version,
        about: `group ${number}`,
        fields: each,
      }),
    ]);
    steps.make(words, [{ make, undo }], onUndo);
  }

  /** @param {string} id @param {number} sample */
  async #fetchSheet(id, sample) {
    /** @type {Sheet} */
    const sheet = await request("GET", `/api/groups/${id}/?sample=${sample}`);
    this.sheets.set(id, { ...sheet, sample });
    for (const { picture } of Object.values(sheet.parts).flat()) new Image().src = picture;
  }

  /** @param {string} id @returns {Effect[]} */
  #effects(id) {
    const changes = [...this.#delivered, ...outbox.changes.filter(({ problem }) => !problem)];
    return changes.filter(({ kind, target }) => kind === "groups" && target === id).map(({ fields }) => fields.effect);
  }
}
