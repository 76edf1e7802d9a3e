/** A round on the screen. */

import { element, find } from "../toolkit/dom.js";
import { keyName } from "../toolkit/page/keys.js";
import { stopPlaylist, playInSequence } from "./playlist.js";
import { showScreen } from "./screens.js";

/** @typedef {import("./rounds.js").Choice} Choice */

/** How long a new round ignores answers, so that the second half of a double tap answers nothing. */
const SETTLING_MS = 450;
const CAPTIONS = { call: "Mystery call", left: "A", right: "B" };
const SIDES = /** @type {const} */ (["call", "left", "right"]);

const board = find("#board", HTMLElement);
const choices = find("#choices", HTMLElement);
const feedback = find("#feedback", HTMLElement);
const next = find("#next", HTMLButtonElement);
/** @param {string} side */
const figureOf = (side) => find(`#${side}`, HTMLElement);
/** @param {string} side */
const buttonOf = (side) => find("button", HTMLButtonElement, figureOf(side));

/** @type {((choice: Choice) => void) | null} */
let choose = null;
let shownAt = 0;

/**
 * @param {import("./rounds.js").Round} round
 * @param {(choice: Choice) => void} onChoice Called at most once.
 */
export function showRound(round, onChoice) {
  stopPlaylist();
  for (const side of SIDES) {
    const [figure, button, media] = [figureOf(side), buttonOf(side), round[side]];
    URL.revokeObjectURL(button.dataset.sound ?? "");
    const bytes = Uint8Array.from(atob(media.sound), (character) => character.charCodeAt(0));
    button.dataset.sound = URL.createObjectURL(new Blob([bytes], { type: "audio/mpeg" }));
    delete button.dataset.failed;
    find("img", HTMLImageElement, figure).src = `data:image/jpeg;base64,${media.picture}`;
    find(".game-length", HTMLElement, figure).textContent = `${media.duration_s.toFixed(1)} s`;
    caption(side, CAPTIONS[side], "");
    slideIn(figure);
  }
  find("#simulated", HTMLElement).hidden = !round.simulated;
  const credits = round.credits.join("; ");
  find("#credits", HTMLElement).textContent = credits && `This round’s sounds: ${credits}`;
  [choices.hidden, feedback.hidden, choose, shownAt] = [false, true, onChoice, performance.now()];
  for (const button of choices.querySelectorAll("button")) button.disabled = true;
  setTimeout(enableChoices, SETTLING_MS, shownAt);
  showScreen("board");
  find("#question", HTMLElement).focus();
  if (!document.querySelector("dialog[open]")) playInSequence(SIDES.map(buttonOf));
}

/**
 * Shows how an answer went. The pictures stay, so that the player can listen again knowing the answer.
 * @param {import("./verdict.js").Verdict} verdict
 * @param {import("./rounds.js").Feedback} answered
 * @param {() => void} onNext
 */
export function showVerdict({ tone, heading, detail, same }, { types, choice }, onNext) {
  if (types.call) caption("call", types.call, "");
  for (const side of /** @type {const} */ (["left", "right"])) {
    const mark = side === same ? "same" : side === choice && tone === "bad" ? "mistaken" : "";
    caption(side, `${{ same: "✓ ", mistaken: "✗ ", "": "" }[mark]}${CAPTIONS[side]} · ${types[side]}`, mark);
  }
  const verdict = find("#verdict", HTMLElement);
  verdict.className = tone;
  verdict.replaceChildren(element("strong", {}, heading), element("span", {}, detail));
  [choices.hidden, feedback.hidden, shownAt] = [true, false, performance.now()];
  next.onclick = (event) => {
    if (event.detail > 0 && performance.now() - shownAt < SETTLING_MS) return;
    next.onclick = null;
    onNext();
  };
  next.focus();
  if (tone) navigator.vibrate?.(tone === "good" ? 15 : [30, 60, 30]);
}

/** @param {number} forRoundShownAt */
function enableChoices(forRoundShownAt) {
  if (forRoundShownAt === shownAt) for (const button of choices.querySelectorAll("button")) button.disabled = false;
}

/**
 * @param {string} side
 * @param {string} words
 * @param {string} mark
 */
function caption(side, words, mark) {
  figureOf(side).className = `game-call ${mark}`;
  find("figcaption", HTMLElement, figureOf(side)).textContent = words;
}

/** @param {HTMLElement} figure */
function slideIn(figure) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  figure.animate({ scale: [0.9, 1] }, { duration: 220, easing: "ease-out" });
}

for (const button of choices.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    const chosen = choose;
    choose = null;
    stopPlaylist();
    chosen?.(/** @type {Choice} */ (button.dataset.choice));
  });
}

document.addEventListener("keydown", (event) => {
  const key = keyName(event)?.replace("Shift+", "");
  if (!key || board.hidden || event.repeat || document.querySelector("dialog[open]")) return;
  for (const button of board.querySelectorAll("button")) {
    if (button.getAttribute("aria-keyshortcuts")?.toLowerCase() !== key.toLowerCase()) continue;
    event.preventDefault();
    button.click();
  }
});
