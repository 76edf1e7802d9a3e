/** A field in which a label is chosen by typing a little of its name. */

import { matchLabels } from "../annotator/work/spelling.js";
import { element, find } from "../dom.js";
import { say } from "./desk.js";

/** @import {Label} from "../annotator/types.js" */

/** @param {() => Label[]} labels those that can be chosen now @param {(label: Label) => void} onChoice */
export function labelPicker(labels, onChoice) {
  const input = find("#label", HTMLInputElement);
  const list = find("#label-options", HTMLElement);
  /** @type {Label[]} */
  let fitting = [];
  let active = -1;

  /** @param {Label} label */
  function pick(label) {
    input.blur();
    onChoice(label);
  }

  /** @param {Label} label @param {number} place */
  function option(label, place) {
    const also = element("span", { class: "muted" }, [...label.aliases, ...label.pods].join(" "));
    const state = { role: "option", id: `label-${place}`, "aria-selected": String(place === active) };
    return element("li", { ...state, onclick: () => pick(label) }, label.name, also);
  }

  /** @param {Label[]} offered @param {number} place */
  function show(offered, place) {
    [fitting, active] = [offered, Math.min(place, offered.length - 1)];
    list.replaceChildren(...fitting.map(option));
    list.hidden = !fitting.length;
    input.ariaExpanded = String(!list.hidden);
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `label-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowDown: () => show(fitting, active + 1),
    ArrowUp: () => show(fitting, Math.max(active - 1, 0)),
    Escape: () => input.blur(),
    Enter() {
      if (active >= 0) pick(fitting[active]);
      else if (input.value.trim()) say(`No label is spelled like “${input.value.trim()}”.`);
    },
  };
  const offer = () => show(matchLabels(labels(), input.value), input.value.trim() ? 0 : -1);
  input.onfocus = input.oninput = offer;
  input.onblur = () => {
    input.value = "";
    show([], -1);
  };
  input.onkeydown = (event) => {
    if (event.isComposing || !(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  };
  list.onmousedown = (event) => event.preventDefault();
  return input;
}
