/** Calls as pictures that play. Any button with `data-sound` plays it. */

import { element } from "../dom.js";
import { audio, playSound, stopSound } from "../player.js";

/** @typedef {{picture: string, sound: string, label_name: string | null}} PlayableCall */

/** @type {HTMLElement | null} */
let playing = null;

export function stopCards() {
  if (playing) stopSound();
}

/**
 * Play a button's sound, or stop it if it is playing.
 * @param {HTMLElement} button
 */
export function toggleCard(button) {
  if (playing === button) return stopSound();
  playSound(button.dataset.sound ?? "", (failed) => {
    button.toggleAttribute("data-failed", failed);
    button.setAttribute("aria-pressed", "false");
    playing = null;
  });
  playing = button;
  delete button.dataset.failed;
  button.setAttribute("aria-pressed", "true");
  moveCursor(button);
}

/** @param {HTMLElement} button */
function moveCursor(button) {
  if (playing !== button) return;
  button.style.setProperty("--played", String(audio.currentTime / audio.duration || 0));
  requestAnimationFrame(() => moveCursor(button));
}

/**
 * @param {PlayableCall} call
 * @param {string} [name] What a screen reader calls it.
 * @param {Node} [picture] In place of the server's.
 */
export function playable(call, name = call.label_name || "unlabelled call", picture = undefined) {
  return element(
    "button",
    { type: "button", class: "playable", "data-sound": call.sound, "aria-pressed": "false", "aria-label": `Play ${name}` },
    picture ?? element("img", { loading: "lazy", src: call.picture, alt: "", width: 360, height: 240 }),
  );
}

/**
 * @param {PlayableCall} call
 * @param {...(Node | string)} caption
 */
export function card(call, ...caption) {
  return element("figure", { class: "card" }, playable(call), element("figcaption", {}, ...caption));
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("[data-sound]");
  if (button instanceof HTMLElement) toggleCard(button);
});
