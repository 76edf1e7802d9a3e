import { request } from "../../api.js";
import { Signal } from "../signal.js";

/** @import {Bounds} from "../types.js" */
/**
 * @typedef {Bounds & {id: string, channel: number, score: number, suggested_type: number | null,
 *   suggested_type_name: string}} Proposal
 * @typedef {{stage: "finding" | "typing" | "done" | "failed", progress: number, error: string, activity: number[],
 *   changes: number}} Scan
 */

const WHILE_SCANNING_MS = 1000;
const OTHERWISE_MS = 3000;

/** The detector's open boxes on one recording, kept up to date. */
export class Proposals {
  changed = new Signal();
  /** @type {Scan | null} */
  scan = null;
  /** @type {Proposal[]} */
  #open = [];
  /** Those that this person has decided on, which go at once, before the server says so. @type {Set<string>} */
  #decided = new Set();
  #url;

  /** @param {number} recording */
  constructor(recording) {
    this.#url = `/api/recordings/${recording}`;
  }

  /** In order of time. @param {number} threshold */
  atLeast(threshold) {
    return this.#open.filter(({ id, score }) => score >= threshold && !this.#decided.has(id));
  }

  /** @param {Proposal} proposal @param {boolean} decided */
  mark(proposal, decided) {
    if (decided) this.#decided.add(proposal.id);
    else this.#decided.delete(proposal.id);
    this.changed.emit();
  }

  async follow() {
    for (;;) {
      // The page already says when the server is out of reach, and the next round tries again.
      if (!document.hidden || !this.scan) await this.#refresh().catch(() => {});
      const scanning = this.scan?.stage === "finding" || this.scan?.stage === "typing";
      await new Promise((resolve) => setTimeout(resolve, scanning ? WHILE_SCANNING_MS : OTHERWISE_MS));
    }
  }

  async #refresh() {
    /** @type {Scan} */
    const scan = await request("GET", `${this.#url}/scan/`);
    if (JSON.stringify(scan) === JSON.stringify(this.scan)) return;
    if (scan.changes !== this.scan?.changes) {
      /** @type {Proposal[]} */
      const open = [];
      for (let next = `${this.#url}/proposals/?page_size=500`; next;) {
        const page = await request("GET", next);
        open.push(...page.results);
        next = page.next;
      }
      this.#open = open.sort((one, other) => one.start_s - other.start_s);
      // One that the server no longer lists may be opened again later, as when its box is deleted.
      const listed = new Set(open.map(({ id }) => id));
      this.#decided = new Set([...this.#decided].filter((id) => listed.has(id)));
    }
    this.scan = scan;
    this.changed.emit();
  }
}
