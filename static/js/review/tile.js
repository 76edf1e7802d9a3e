/** One call of the grid: a picture that plays, and that can be picked. */

import { playable } from "../cards.js";
import { element } from "../dom.js";

/** @import {Call, Content} from "../annotator/types.js" */

const BADGES = { unverified: "", verified: "good", uncertain: "warn", rejected: "bad" };

export class Tile {
  /** As shown. @type {number | null} */
  label = null;
  #name = element("span");
  #state = element("span");

  /** @param {{call: Call, likeness: number | null, exemplar: boolean}} row */
  constructor({ call, likeness, exemplar }) {
    /** As the server has it. @type {Call} */
    this.annotation = call;
    this.exemplar = exemplar;
    const where = `${call.recording_name}${call.author ? `, by ${call.author}` : ""}`;
    const score = likeness === null ? "not analysed" : likeness.toFixed(2);
    const link = element("a", { href: call.page, target: "_blank", title: `Open ${where}`, tabindex: -1 }, score);
    this.tick = element("input", { type: "checkbox", "aria-label": `Pick the call from ${where}` });
    this.play = playable(call);
    this.play.tabIndex = -1;
    const caption = element("figcaption", {}, element("label", {}, this.tick, this.#name), link);
    this.element = element("figure", { class: "card tile" }, this.play, this.#state, caption);
    this.show();
  }

  /** @param {Partial<Content>} [expected] what a verdict that is on its way will change */
  show(expected = {}) {
    const { label, label_name, unsure, status, deleted } = { ...this.annotation, ...expected };
    this.label = label;
    const state = deleted ? "deleted" : status === "verified" && this.exemplar ? "exemplar" : status;
    this.#name.textContent = (label_name || "unlabelled") + (unsure ? "?" : "");
    this.#state.textContent = state === "unverified" ? "" : state;
    this.#state.className = `badge ${deleted ? "bad" : BADGES[status]}`;
    this.element.dataset.state = state;
  }

  get waiting() {
    return this.element.dataset.state === "unverified";
  }
}
