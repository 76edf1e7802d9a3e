/** The queue's keys and fields. */

import { showSaving } from "../toolkit/alerts.js";
import { outbox } from "../toolkit/saving.js";
import { draggedBox } from "../toolkit/canvas/bounds.js";
import { toggleCard } from "../toolkit/calls/cards.js";
import { find } from "../toolkit/dom.js";
import { commands, installPageFrame, say } from "../toolkit/page/page-frame.js";
import { RIVAL_KEYS, rivalsOf } from "./evidence.js";
import { labelPicker } from "../toolkit/calls/label-picker.js";
import { Review } from "./review.js";
import { boxOf, limitsOf } from "./scene.js";

const NUDGE_S = 0.05;
const AUTOPLAY = "orchive.review.autoplay";

const review = new Review();
const { stage } = review;
const comment = find("#comment", HTMLInputElement);
const autoplay = find("#autoplay", HTMLInputElement);
const labelField = labelPicker({
  labels: () => review.shown?.catalog.labels ?? [],
  choose: (label) => review.judge("verified", label),
  adding: () => review.shown?.catalog ?? false,
  say,
});
let exemplarsPlayed = 0;

/** @param {true} [exemplar] */
function verify(exemplar) {
  if (!review.shown) return;
  const label = review.shown.catalog.label(review.shown.item.label);
  if (!label) {
    say("A verified call needs a label.");
    labelField.focus();
  } else if (exemplar && !label.catalog) say(`${label.name} is no catalog's call type, so it has no exemplars.`);
  else review.judge("verified", label, exemplar);
}

/** @param {string} key */
function verifyAsRival(key) {
  const rival = review.shown && rivalsOf(review.shown.item, review.shown.catalog)[RIVAL_KEYS.indexOf(key)];
  if (rival) review.judge("verified", rival);
}

/** @param {"start_s" | "end_s"} time @param {boolean} earlier */
function nudge(time, earlier) {
  const item = review.shown?.item;
  if (!item) return;
  const seconds = earlier ? -NUDGE_S : NUDGE_S;
  item.bounds = draggedBox(item.bounds ?? boxOf(item), { time, frequency: null }, seconds, 0, limitsOf(item));
  review.redraw();
}

function restoreBox() {
  if (review.shown) review.shown.item.bounds = undefined;
  review.redraw();
}

function playExemplar() {
  const cards = document.querySelectorAll("#comparison .exemplars .playable");
  const next = cards[exemplarsPlayed++ % cards.length];
  if (next instanceof HTMLElement) toggleCard(next);
}

commands.add("Judging", [
  { id: "verify", keys: ["v"], does: "Verify", run: () => verify() },
  { id: "label", keys: ["l", "Enter"], does: "Type another label, and verify that", run: () => labelField.focus() },
  { id: "rival", keys: RIVAL_KEYS, does: "Verify as one of the other labels on offer", run: verifyAsRival },
  { id: "exemplar", keys: ["e"], does: "Verify, and make it an exemplar", run: () => verify(true) },
  { id: "uncertain", keys: ["u", "Shift+v"], does: "Mark as uncertain", run: () => review.judge("uncertain") },
  { id: "reject", keys: ["x"], does: "Reject", run: () => review.judge("rejected") },
  { id: "comment", keys: ["c"], does: "Write a comment to go with the verdict", run: () => comment.focus() },
]);
commands.add("The box", [
  { id: "start", keys: ["[", "]"], does: "Move its start", repeats: true, run: (key) => nudge("start_s", key === "[") },
  { id: "end", keys: ["{", "}"], does: "Move its end", repeats: true, run: (key) => nudge("end_s", key === "{") },
  {
    id: "join",
    keys: ["j"],
    does: "Join the call to the one that it overlaps",
    run: () => review.join(),
    enabled: () => Boolean(review.shown?.item.overlapping.length),
  },
  {
    id: "restore",
    keys: ["Escape"],
    does: "Put the box back",
    run: restoreBox,
    enabled: () => Boolean(review.shown?.item.bounds),
  },
]);
commands.add("Looking and listening", [
  { id: "play", keys: ["Space"], does: "Play the call", run: () => (stage.playing ? stage.stop() : stage.play()) },
  { id: "play-all", keys: ["Shift+Space"], does: "Play it in its context", run: () => stage.playAll() },
  { id: "play-exemplar", keys: ["b"], does: "Play the exemplars, one a press", run: playExemplar },
  { id: "wider", keys: ["-"], does: "Show more context", run: () => review.widen(2) },
  { id: "closer", keys: ["+", "="], does: "Show less context", run: () => review.widen(1 / 2) },
  { id: "skip", keys: ["ArrowRight", "n"], does: "Skip", run: () => review.move(1) },
  {
    id: "back",
    keys: ["ArrowLeft", "Shift+n"],
    does: "Back to a skipped call",
    run: () => review.move(-1),
    enabled: () => review.queue.place > 0,
  },
  { id: "filters", keys: ["f"], does: "Show more filters", run: () => find("#more-filters", HTMLDialogElement).showModal() },
  { id: "again", keys: [], does: "Look for calls again", run: () => outbox.flush().then(() => location.reload()) },
]);

comment.addEventListener("input", () => review.shown && (review.shown.item.comment = comment.value));
comment.addEventListener("keydown", (event) => {
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  comment.blur();
});
autoplay.checked = localStorage.getItem(AUTOPLAY) !== "off";
autoplay.addEventListener("change", () => localStorage.setItem(AUTOPLAY, autoplay.checked ? "on" : "off"));
new MutationObserver(() => (exemplarsPlayed = 0)).observe(find("#comparison", HTMLElement), { childList: true });
showSaving((change) => review.advise(change));
installPageFrame();
review.show();
