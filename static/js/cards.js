/**
 * Calls as pictures that play. Any button with `data-sound` plays it, one sound at a time.
 * The document gets a `cardplay` event as one starts, so that other players can fall silent.
 */

import { element } from "./dom.js";

/** @typedef {{picture: string, sound: string, label_name: string | null}} PlayableCall */

const audio = new Audio();
/** @type {HTMLElement | null} */
let playing = null;

export function stopCards() {
  audio.pause();
  playing?.setAttribute("aria-pressed", "false");
  playing = null;
}

/**
 * Play a button's sound, or stop it if it is playing.
 * @param {HTMLElement} button
 */
export function toggleCard(button) {
  const wasPlaying = playing === button;
  stopCards();
  if (wasPlaying) return;
  document.dispatchEvent(new Event("cardplay"));
  playing = button;
  delete button.dataset.failed;
  button.setAttribute("aria-pressed", "true");
  audio.src = button.dataset.sound ?? "";
  audio.play().catch((error) => {
    if (error.name === "AbortError" || playing !== button) return;
    button.dataset.failed = "";
    stopCards();
  });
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
 */
export function playable(call, name = call.label_name || "unlabelled call") {
  return element(
    "button",
    { type: "button", class: "playable", "data-sound": call.sound, "aria-pressed": "false", "aria-label": `Play ${name}` },
    element("img", { loading: "lazy", src: call.picture, alt: "", width: 360, height: 240 }),
  );
}

/**
 * @param {PlayableCall} call
 * @param {...(Node | string)} caption
 */
export function card(call, ...caption) {
  return element("figure", { class: "card" }, playable(call), element("figcaption", {}, ...caption));
}

audio.addEventListener("ended", stopCards);
document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("[data-sound]");
  if (button instanceof HTMLElement) toggleCard(button);
});
