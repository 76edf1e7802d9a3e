/** Playing a round's calls one after another, until the player takes over. */

import { stopCards, toggleCard } from "../toolkit/calls/cards.js";

const PAUSE_MS = 400;

/** @type {HTMLElement[]} */
let waiting = [];
let timer = 0;
const ending = new MutationObserver(([{ target }]) => {
  if (!(target instanceof HTMLElement) || target.getAttribute("aria-pressed") === "true") return;
  ending.disconnect();
  if (!("failed" in target.dataset)) timer = setTimeout(playNext, PAUSE_MS);
});

function playNext() {
  const button = waiting.shift();
  if (!button) return;
  toggleCard(button);
  ending.observe(button, { attributeFilter: ["aria-pressed"] });
}

function takeOver() {
  ending.disconnect();
  clearTimeout(timer);
}

export function stopPlaylist() {
  takeOver();
  stopCards();
}

/**
 * Plays some cards one after another. A browser refuses sound until the page has been touched, so until then it does
 * nothing.
 * @param {HTMLElement[]} buttons
 */
export function playInSequence(buttons) {
  stopPlaylist();
  waiting = [...buttons];
  if (navigator.userActivation?.hasBeenActive) playNext();
}

document.addEventListener("click", takeOver, { capture: true });
document.addEventListener("visibilitychange", stopPlaylist);
