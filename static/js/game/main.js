/** The course of a game: a visitor's trial, the warm-up, rounds, practice, and what to do when there is no round. */

import { ApiError } from "../toolkit/api.js";
import { find } from "../toolkit/dom.js";
import { showRound, showVerdict } from "./board.js";
import "./install-button.js";
import { stopPlaylist } from "./playlist.js";
import { answer, drill, practiceRounds, realRounds } from "./rounds.js";
import { showPause, showScreen } from "./screens.js";
import { changePlayer, player, showPlayer } from "./standings.js";
import { thanksFor, verdictOf } from "./verdict.js";

const WARM_UP_ROUNDS = 2;
const TRIAL_ROUNDS = 5;
/** The shortest wait that gets a screen of its own. */
const PATIENCE_MS = 300;
/** @type {Record<string, [string, string]>} */
const WHY_NOT = {
  nothing_to_label: [
    "Nothing to label just now",
    "No call is waiting for you. More come as people mark calls in recordings. Until then, keep your ear sharp.",
  ],
  too_few_references: [
    "Too few known calls yet",
    "The game needs verified calls of at least two types, which an expert can add. Until then, you can practise.",
  ],
};

const thanks = find("#thanks", HTMLElement);
/** Only somebody who is not signed in has it. They get a trial of practice rounds, and never a real one. */
const invitation = document.querySelector("#invitation");
/** How many practice rounds are left: none, those of the warm-up or the trial, or no end of them. */
let practising = 0;
/** Counts moves, so that a reply to an earlier one is dropped. */
let move = 0;
const tally = { right: 0, answered: 0 };

async function nextRound() {
  const mine = ++move;
  const supply = practising ? practiceRounds : realRounds;
  /** @type {Record<string, () => void>} */
  const meanwhile = practising ? {} : { "Practise meanwhile": practise };
  const slow = setTimeout(() => {
    if (mine === move) showPause("Finding calls for you", "This takes a few seconds.", meanwhile, { busy: true });
  }, PATIENCE_MS);
  try {
    const deal = await supply.take();
    if (mine !== move) return;
    if (!deal.round) return showPause(...WHY_NOT[deal.why_not ?? ""], { Practise: practise, "Look again": play });
    showMode();
    showRound(deal.round, (choice) => send(deal, choice));
    supply.prefetch(deal.round.id);
  } catch (error) {
    if (mine === move) showFailure(error, "No call came", nextRound);
  } finally {
    clearTimeout(slow);
  }
}

/**
 * @param {import("./rounds.js").Deal} deal
 * @param {import("./rounds.js").Choice} choice
 */
async function send(deal, choice) {
  const mine = move;
  thanks.textContent = deal.types ? "" : "Sending…";
  try {
    const feedback = await answer(deal, choice);
    if (feedback.player) showPlayer(feedback.player);
    if (mine !== move) return;
    const verdict = verdictOf(feedback);
    thanks.textContent = verdict ? "" : thanksFor(feedback);
    if (!verdict) return nextRound();
    tally.answered += Number(verdict.tone !== "");
    tally.right += Number(verdict.tone === "good");
    showMode();
    showScreen("board");
    showVerdict(verdict, feedback, afterVerdict);
  } catch (error) {
    thanks.textContent = "";
    if (mine !== move) return;
    if (error instanceof ApiError && error.status === 404) return nextRound();
    showFailure(error, "Your answer has not arrived", () => send(deal, choice));
  }
}

function afterVerdict() {
  if (practising === 1) return invitation ? invite() : finishTutorial();
  practising = Math.max(practising - 1, 0);
  nextRound();
}

/**
 * @param {unknown} error
 * @param {string} heading
 * @param {() => void} retry
 */
function showFailure(error, heading, retry) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 401) {
    const signIn = () => location.assign("/accounts/login/?next=/game/");
    showPause("You are signed out", "Your score is safe.", { "Sign in": signIn });
  } else {
    showPause(heading, `${error.message}${drill || invitation ? "" : " Your score is safe."}`, { "Try again": retry });
  }
}

function showMode() {
  const mode = find("#mode", HTMLElement);
  const warmingUp = Number.isFinite(practising);
  mode.hidden = !practising;
  mode.textContent = warmingUp ? `Warm-up ${WARM_UP_ROUNDS - practising + 1} of ${WARM_UP_ROUNDS}` : "Practice";
  if (invitation) mode.textContent = `Try it: ${TRIAL_ROUNDS - practising + 1} of ${TRIAL_ROUNDS}`;
  if (drill) mode.textContent = `Drill: ${drill.dataset.types} · ${tally.right} of ${tally.answered} right`;
  find("#stop-practice", HTMLElement).hidden = warmingUp || Boolean(drill);
  find("#board", HTMLElement).classList.toggle("practising", practising > 0);
}

function play() {
  practising = 0;
  nextRound();
}

function practise() {
  practising = Infinity;
  thanks.textContent = "";
  realRounds.forget();
  nextRound();
}

function startTrial() {
  [practising, tally.right] = [TRIAL_ROUNDS, 0];
  nextRound();
}

function invite() {
  stopPlaylist();
  showScreen("invitation");
  const result = find("#trial-result", HTMLElement);
  result.textContent = tally.right ? `You matched ${tally.right} of ${TRIAL_ROUNDS}` : "It takes practice";
  result.focus();
}

function finishTutorial() {
  // If this is lost, the welcome is only shown once more.
  changePlayer({ taught: true }).catch(() => {});
  play();
}

/** @type {Record<string, () => void>} */
const BUTTONS = {
  "warm-up": () => {
    practising = WARM_UP_ROUNDS;
    nextRound();
  },
  skip: finishTutorial,
  practise,
  "stop-practice": play,
  "open-help": () => find("#help", HTMLDialogElement).showModal(),
};
for (const [id, action] of Object.entries(BUTTONS)) find(`#${id}`, HTMLButtonElement).addEventListener("click", action);
for (const sheet of document.querySelectorAll("dialog")) {
  sheet.addEventListener("click", (event) => {
    if (event.target === sheet && event.clientY < sheet.getBoundingClientRect().top) sheet.close();
  });
}

/** Whether the player comes from signing up after a trial, which stands for the warm-up. */
const isWarm = location.search === "?warm";
if (isWarm) history.replaceState(null, "", location.pathname);

if (drill) {
  practise();
} else if (invitation) {
  find("#try-more", HTMLButtonElement).addEventListener("click", startTrial);
  startTrial();
} else if (player.taught) {
  play();
} else if (isWarm) {
  finishTutorial();
} else {
  showScreen("welcome");
  practiceRounds.prefetch();
  realRounds.prefetch();
}
