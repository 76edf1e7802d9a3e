/** A field in which a label is chosen by typing a little of its name. Only Enter or a click chooses. */

import { element, find } from "../dom.js";
import { askForLabel } from "./new-label.js";
import { spellingKey, matchLabels } from "./label-search.js";

/** @import {Label} from "../types.js" */

/**
 * @param {object} page
 * @param {() => Label[]} page.labels those that can be chosen now
 * @param {(label: Label, typed: string) => void} page.choose
 * @param {(text: string) => void} page.say
 * @param {() => (() => void) | false} [page.removal] what takes the label away, if there is one
 * @param {() => void} [page.leave] moves the focus on
 * @param {() => {collection?: number} | false} [page.adding] where a label can be added, if the person may add one
 */
export function labelPicker({ labels, choose, say, removal, leave, adding }) {
  const input = find("#label", HTMLInputElement);
  const list = find("#label-options", HTMLElement);
  /** @type {{name: string, also: string[], act: () => void}[]} */
  let options = [];
  let active = -1;
  let unmatched = false;

  /** @param {number} index */
  const highlight = (index) => {
    active = Math.min(index, options.length - 1);
    [...list.children].forEach((option, place) => (option.ariaSelected = String(place === active)));
    list.children[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.hidden = !options.length;
    input.ariaExpanded = String(!list.hidden);
  };
  /** @param {() => void} [act] */
  const finish = (act) => {
    act?.();
    if (leave) leave();
    else input.blur();
  };
  /** @param {string} typed @param {number | undefined} collection */
  const add = async (typed, collection) => {
    const label = await askForLabel(typed.replace(/\s*\?+$/, ""), collection);
    if (label && !labels().some(({ id }) => id === label.id)) labels().push(label);
    if (label) choose(label, typed);
    leave?.();
  };
  /** @param {string} typed */
  const offer = (typed) => {
    options = matchLabels(input.readOnly ? [] : labels(), typed).map((label) => {
      return { name: label.name, also: [...label.aliases, label.pods.join(" ")], act: () => choose(label, typed) };
    });
    unmatched = Boolean(typed) && !options.length;
    const isNew = spellingKey(typed) && !options.some(({ name }) => spellingKey(name) === spellingKey(typed));
    const place = isNew && !input.readOnly && adding?.();
    if (place) options.push({ name: `Add “${typed}”…`, also: ["a new label"], act: () => void add(typed, place.collection) });
    const remove = !typed && !input.readOnly && removal?.();
    if (remove) options.unshift({ name: "No label", also: [], act: remove });
    const items = options.map(({ name, also, act }, index) => {
      const more = element("span", { class: "muted" }, also.filter(Boolean).join(" · "));
      const attributes = { role: "option", id: `label-option-${index}`, onclick: () => finish(act) };
      return element("li", attributes, element("span", {}, name), more);
    });
    list.replaceChildren(...items);
    // Adding is never what Enter does by itself, so a slip adds nothing.
    highlight(typed && !unmatched ? 0 : -1);
  };

  input.addEventListener("focus", () => {
    input.select();
    offer("");
  });
  input.addEventListener("input", () => offer(input.value.trim()));
  input.addEventListener("blur", () => {
    options = [];
    input.value = "";
    highlight(-1);
  });
  input.addEventListener("keydown", (event) => {
    if (input.readOnly || event.isComposing) return;
    if (event.key === "ArrowDown") highlight(active + 1);
    else if (event.key === "ArrowUp") highlight(Math.max(active - 1, 0));
    else if (event.key === "Escape") finish();
    else if (event.key !== "Enter") return;
    else if (active >= 0 || !unmatched) finish(options[active]?.act);
    else say(`No label is spelled like “${input.value.trim()}”.${options.length ? " To add it, press ↓ and Enter." : ""}`);
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return input;
}
