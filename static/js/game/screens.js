/** The game shows one screen at a time: the welcome, a round, a pause between rounds, or the invitation to sign up. */

import { element, find } from "../toolkit/dom.js";
import { stopPlaylist } from "./playlist.js";

/** @param {"welcome" | "board" | "pause" | "invitation"} name */
export function showScreen(name) {
  for (const screen of document.querySelectorAll("main > section")) {
    screen.toggleAttribute("hidden", screen.id !== name);
  }
}

/**
 * @param {string} heading
 * @param {string} detail
 * @param {Record<string, () => unknown>} actions By their buttons' words, the main one first.
 * @param {{busy?: boolean}} [options]
 */
export function showPause(heading, detail, actions, { busy = false } = {}) {
  stopPlaylist();
  showScreen("pause");
  const words = [element("h2", {}, heading), element("p", { class: "muted" }, detail)];
  find("#pause-words", HTMLElement).replaceChildren(busy ? element("span", { class: "spinner" }) : "", ...words);
  const buttons = Object.entries(actions).map(([name, onclick], index) =>
    element("button", { type: "button", class: index === 0 && !busy && "primary", onclick }, name),
  );
  find("#pause-actions", HTMLElement).replaceChildren(...buttons);
  if (!busy) buttons[0]?.focus();
}
