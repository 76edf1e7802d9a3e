/** A validation's sample as a grid, with a yes or a no for each box. */

import { card, stopCards, toggleCard } from "../toolkit/calls/cards.js";
import { element, find } from "../toolkit/dom.js";
import { showSaving } from "../toolkit/alerts.js";
import { changeTo, withPendingChanges } from "../toolkit/edits.js";
import { outbox, steps } from "../toolkit/saving.js";
import { commands, installPageFrame } from "../toolkit/page/page-frame.js";

/** @type {{id: string, recording: number, picture: string, sound: string, answer: boolean | null}[]} */
const boxes = JSON.parse(find("#boxes", HTMLElement).textContent ?? "[]");
const badges = boxes.map(() => element("span"));
const cards = boxes.map((box, index) => {
  const made = card({ ...box, label_name: `box ${index + 1}` }, element("span", {}, String(index + 1)), badges[index]);
  made.addEventListener("click", () => choose(index));
  return made;
});
let chosen = 0;

/** @param {number} index */
function answerAt(index) {
  return withPendingChanges(boxes[index], outbox.changesTo({ kind: "judgements", target: boxes[index].id })).answer;
}

function show() {
  const answers = boxes.map((_, index) => answerAt(index));
  answers.forEach((answer, index) => {
    cards[index].dataset.answer = String(answer);
    badges[index].textContent = answer === null ? "" : answer ? "Orca" : "No orca";
    badges[index].className = answer === null ? "" : `badge ${answer ? "good" : "bad"}`;
  });
  const waiting = answers.filter((answer) => answer === null).length;
  find("#progress", HTMLElement).textContent = `${boxes.length - waiting} done · ${waiting} to go`;
  find("#results", HTMLElement).classList.toggle("primary", !waiting);
}

/** @param {number} index */
function choose(index) {
  if (!cards[index]) return;
  cards[chosen].ariaCurrent = "false";
  cards[(chosen = index)].ariaCurrent = "true";
  cards[index].scrollIntoView({ block: "nearest" });
}

function play() {
  const button = cards[chosen]?.querySelector(".playable");
  if (button instanceof HTMLElement) toggleCard(button);
}

/** @param {number} index */
function goTo(index) {
  stopCards();
  if (!cards[index]) return;
  choose(index);
  play();
}

/** The first box with no answer from here on, or else from the start. @param {number} from */
function nextWaiting(from) {
  const waiting = boxes.map((_, index) => index).filter((index) => answerAt(index) === null);
  return waiting.find((index) => index >= from) ?? waiting[0] ?? -1;
}

/** @param {boolean} answer */
function judge(answer) {
  const index = chosen;
  if (!boxes[index]) return;
  const [make, undo] = [answer, answerAt(index)].map((each) => [
    changeTo(boxes[index], "PATCH", { answer: each }, { kind: "judgements", about: `box ${index + 1} of a sample` }),
  ]);
  steps.make(`${answer ? "yes" : "no"} for box ${index + 1}`, [{ make, undo }], () => choose(index));
  goTo(nextWaiting(index + 1));
}

outbox.delivered.on(({ change, saved }) => {
  const box = boxes.find(({ id }) => id === change.target);
  if (box) box.answer = saved.answer;
});
outbox.changed.on(show);
commands.add("Listening", [
  { id: "play", keys: ["Space"], does: "Play the chosen box", run: play },
  {
    id: "move",
    keys: ["ArrowRight", "ArrowLeft"],
    does: "Choose and play the next box, or the last",
    run: (key) => goTo(chosen + (key === "ArrowLeft" ? -1 : 1)),
  },
]);
commands.add("Judging", [
  { id: "yes", keys: ["y"], does: "An orca calls in it", run: () => judge(true) },
  { id: "no", keys: ["n"], does: "None does", run: () => judge(false) },
]);
find("#sheet", HTMLElement).replaceChildren(...cards);
show();
choose(Math.max(nextWaiting(0), 0));
showSaving();
installPageFrame();
