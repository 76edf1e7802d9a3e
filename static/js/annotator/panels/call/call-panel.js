import { element, find } from "../../../toolkit/dom.js";

/** @import {Annotation} from "../../../toolkit/types.js" */
/** @import {Selection} from "../../work/selection.js" */

/**
 * @typedef {object} Section A part of the selected call's panel.
 * @property {number} order lower is higher up; the label is 0, suggestions are 20 and the history is 90
 * @property {HTMLElement} element
 * @property {(call: Annotation) => void} update called whenever the call is selected or changes
 * @property {boolean} [evenDeleted]
 */

/** The panel beside the spectrogram, which is about the selected call. */
export class CallPanel {
  /** @type {Section[]} */
  #sections = [];
  #holder = find("#call-sections", HTMLElement);
  #guide = find("#call-guide", HTMLElement);
  #selection;

  /** @param {Selection} selection */
  constructor(selection) {
    this.#selection = selection;
    selection.changed.on(() => this.#update());
    this.#holder.addEventListener("focusout", () => selection.annotation || setTimeout(() => this.#update()));
  }

  /**
   * @param {Section} section @param {...Pick<import("../../../toolkit/signal.js").Signal<any>, "on">} signals what else
   * it depends on
   */
  add(section, ...signals) {
    const next = this.#sections.find(({ order }) => order > section.order);
    this.#sections.splice(next ? this.#sections.indexOf(next) : Infinity, 0, section);
    this.#holder.insertBefore(section.element, next?.element ?? null);
    if (section.element instanceof HTMLDetailsElement && "remembered" in section.element.dataset) {
      rememberFold(section.element);
      section.element.addEventListener("toggle", () => this.#show(section));
    }
    for (const signal of signals) signal.on(() => this.#show(section));
    this.#show(section);
  }

  #update() {
    this.#guide.hidden = Boolean(this.#selection.record);
    this.#sections.forEach((section) => this.#show(section));
  }

  /** @param {Section} section */
  #show(section) {
    const call = section.evenDeleted ? this.#selection.record : this.#selection.annotation;
    // If a field vanished with a call that a colleague deletes, the rest of the typing would run as keys.
    const typing = this.#selection.record && section.element.querySelector(":is(input:not([type]), textarea, select):focus");
    section.element.hidden = !call && !typing;
    if (call) section.update(call);
  }
}

/** Opens a folded section if it was left open in this browser. @param {HTMLDetailsElement} fold */
function rememberFold(fold) {
  const key = `orchive.unfolded/${fold.id}`;
  fold.open = localStorage.getItem(key) !== null;
  fold.addEventListener("toggle", () => (fold.open ? localStorage.setItem(key, "") : localStorage.removeItem(key)));
}

/** A line that says what is being waited for. @param {string} text */
export function waitingLine(text) {
  return element("p", { class: "muted waiting" }, element("span", { class: "spinner" }), text);
}
