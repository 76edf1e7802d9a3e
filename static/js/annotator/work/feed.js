import { ApiError, request } from "../../toolkit/api.js";
import { poll } from "../../toolkit/polling.js";
import { outbox, username } from "../../toolkit/saving.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../../toolkit/urls.js";
import { shift } from "../../toolkit/canvas/scale.js";

/** @import {RecordingChanges, Viewer, Scan} from "../../toolkit/types.js" */
/** @import {Viewport} from "../view/viewport.js" */
/** @import {Store} from "./store.js" */

const PATIENCE_MS = 15000;
/** How near the view must be to a neighbouring file for its changes to be fetched, since its calls may reach in. */
const NEAR_S = 30;

/** Keeps the store up to date, and knows who else is here and how far the detector has come. */
export class Feed {
  /** Fires when the connection, the viewers or the scan change, or a save becomes overdue. */
  changed = new Signal();
  /** Fires after each poll, with the version of the open file's segments. @type {Signal<number>} */
  segmentsSeen = new Signal();
  /** @type {"offline" | "signed-out" | "gone" | null} */
  trouble = null;
  /** @type {Viewer[]} */
  people = [];
  /** @type {Scan | null} */
  scan = null;
  /** The latest cursor of each file, by its id. @type {Map<number, number>} */
  #cursors = new Map();
  #announced = "";
  #files;
  #store;
  #viewport;
  #withProposals;

  /** @param {import("../view/files.js").Files} files @param {Store} store @param {Viewport} viewport
   * @param {boolean} withProposals */
  constructor(files, store, viewport, withProposals) {
    this.#withProposals = withProposals;
    this.#files = files;
    this.#store = store;
    this.#viewport = viewport;
    outbox.changed.on(() => this.#announce());
  }

  run() {
    const wake = new Signal();
    outbox.delivered.on(({ change }) => (change.action || change.kind === "contours") && wake.emit());
    outbox.refused.on(() => wake.emit());
    for (const signal of [this.#files.changed, this.#files.shifted]) signal.on(() => wake.emit());
    const ask = async () => {
      try {
        await this.#follow(this.#files.at(0));
      } catch (error) {
        this.trouble = error instanceof ApiError && error.status === 404 ? "gone" : "offline";
        this.people = [];
      }
      this.#announce();
      for (const file of this.#files.others) {
        const { start_s, end_s } = this.#viewport.target;
        if (this.#cursors.has(file.recording.id) && (start_s > file.end_s + NEAR_S || end_s < file.start_s)) continue;
        await this.#follow(file).catch((error) => void (error.status === 404 && this.#files.refresh()));
      }
    };
    void poll(() => ask().then(() => undefined), { wake });
  }

  /** @param {import("../view/files.js").PlacedFile} file */
  async #follow(file) {
    const { id } = file.recording;
    this.#cursors.set(id, await this.fetchChanges(this.#cursors.get(id) ?? 0, file));
  }

  /**
   * Fetches a file's changes and returns the latest cursor. From 1 it brings deleted boxes too, which 0 leaves out.
   * @param {number} since
   */
  async fetchChanges(since, file = this.#files.at(0)) {
    const { id } = file.recording;
    for (let more = true; more;) {
      const { deliveries, loaded } = this.#store;
      const { start_s, end_s } = shift(this.#viewport.target, -file.start_s);
      const parameters = { since, proposals: this.#withProposals, start: start_s.toFixed(2), end: end_s.toFixed(2) };
      const url = withQuery(`/api/recordings/${id}/changes/`, parameters);
      /** @type {RecordingChanges} */
      const news = await request("GET", url, undefined, loaded ? { signal: AbortSignal.timeout(PATIENCE_MS) } : {});
      ({ cursor: since, more } = news);
      if (id !== this.#files.recording.id) {
        this.#store.receiveBoxes(news, id);
        continue;
      }
      this.trouble = username && news.me !== username ? "signed-out" : null;
      this.people = news.people;
      if (!more) this.scan = news.scan;
      this.#store.receive(news, deliveries);
      this.segmentsSeen.emit(news.segments_version);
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
