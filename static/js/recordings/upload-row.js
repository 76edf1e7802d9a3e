/** One file's line in the list of uploads. */

import { element } from "../toolkit/dom.js";
import { formatStationMoment } from "../toolkit/format.js";

/** @typedef {"waiting" | "sending" | "reading" | "added" | "known" | "refused" | "failed"} Stage */
/**
 * @typedef {object} Outcome
 * @property {"added" | "known" | "refused"} status
 * @property {string | null} reason
 * @property {number | null} id
 * @property {boolean} damaged
 * @property {string | null} starts_at
 * @property {string | null} assumed_zone
 * @property {string | null} doubtful_start
 */

/** @type {Record<Stage, [words: string, tone: string]>} */
const STAGES = {
  waiting: ["Waiting", ""],
  sending: ["Sending", ""],
  reading: ["Reading", ""],
  added: ["Added", "good"],
  known: ["Already here", ""],
  refused: ["Refused", "bad"],
  failed: ["Failed", "bad"],
};

export class UploadRow {
  /** @type {Stage} */
  stage = "waiting";
  /** @type {Outcome | null} */
  outcome = null;
  #name = element("span");
  #badge = element("span");
  #bar = element("progress", { max: 1 });
  #note = element("p", { class: "muted small" });
  item = element("li", {}, this.#name, this.#badge, this.#bar, this.#note);
  #path;
  #onChange;

  /**
   * @param {string} path
   * @param {() => void} onChange
   */
  constructor(path, onChange) {
    this.#path = this.#name.textContent = this.#bar.ariaLabel = path;
    this.#onChange = onChange;
    this.enter("waiting");
  }

  /**
   * @param {Stage} stage
   * @param {...(Node | string)} note
   */
  enter(stage, ...note) {
    const [words, tone] = STAGES[stage];
    this.stage = stage;
    this.#badge.textContent = words;
    this.#badge.className = `badge ${tone}`;
    this.#bar.hidden = stage !== "sending" && stage !== "reading";
    this.#bar.removeAttribute("value");
    this.#note.replaceChildren(...note);
    this.#onChange();
  }

  /** @param {number} share */
  advance(share) {
    if (share > 0) this.#bar.value = share;
  }

  /** @param {Outcome} outcome @param {string} timeZone of the recording's clock */
  finish(outcome, timeZone) {
    const { status, reason, id, damaged, starts_at } = (this.outcome = outcome);
    const start = starts_at ? `Starts at ${formatStationMoment(starts_at, timeZone)}. ` : "No start time. ";
    const sentence = reason ? reason[0].toUpperCase() + reason.slice(1).replace(/\.?$/, ".") : "";
    this.enter(status, (id ? start : "") + sentence);
    if (id) this.#name.replaceChildren(element("a", { href: `/recordings/${id}/` }, this.#path));
    if (damaged && status === "added") this.#badge.className = "badge warn";
  }

  /**
   * @param {string} message
   * @param {() => void} retry
   */
  fail(message, retry) {
    this.enter("failed", `${message} `, element("button", { class: "small", onclick: retry }, "Try again"));
  }
}
