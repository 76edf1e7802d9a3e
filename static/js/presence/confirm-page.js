/** One doubtful hour after another. Its verdict is the ordinary verdicts on its calls, saved and undone as any are. */

import { request } from "../toolkit/api.js";
import { card, stopCards, toggleCard } from "../toolkit/calls/cards.js";
import { element, find } from "../toolkit/dom.js";
import { commands, filterQuery, finishLoading, installPageFrame, say } from "../toolkit/page/page-frame.js";
import { verdictEdit } from "../toolkit/calls/verdict.js";
import { showSaving } from "../toolkit/alerts.js";
import { formatCount } from "../toolkit/format.js";
import { outbox, steps } from "../toolkit/saving.js";
import { playInSequence } from "../toolkit/calls/playlist.js";

/** @import {Call} from "../toolkit/types.js" */
/** @import {Subject} from "../toolkit/edits.js" */
/**
 * @typedef {Subject & {score: number, picture: string, sound: string, page: string}} Proposal
 * @typedef {{time: string, annotation: Call | null, proposal: Proposal | null}} HourCall
 * @typedef {{hour: number, title: string, calls: HourCall[], others: Subject[]}} Hour
 */

const sheet = find("#sheet", HTMLElement);
/** The hours that have come and are not settled, the one on show first. @type {Hour[]} */
const hours = [];
/** @type {{next: number | null | undefined, remaining: number, orca_call: number}} */
let page = { next: undefined, remaining: 0, orca_call: 0 };
/** @type {Promise<void> | null} */
let fetching = null;
/** @type {Hour | undefined} */
let shown;
let chosen = 0;
let skipped = 0;

const buttons = () => [...sheet.querySelectorAll(".playable")].filter((each) => each instanceof HTMLElement);

async function fetchMore() {
  while (hours.length < 3 && page.next !== null) {
    const found = await request("GET", `/api/presence/doubtful/?${filterQuery({ after: page.next ?? null })}`);
    hours.push(...found.results);
    page = found;
    show();
  }
}

function fill() {
  fetching ??= fetchMore()
    .catch((error) => void (hours.length || finishLoading(error, fill)))
    .finally(() => (fetching = null));
}

/** @param {HourCall} call @param {number} index */
function tile({ time, annotation, proposal }, index) {
  const call = annotation ?? { .../** @type {Proposal} */ (proposal), label_name: "" };
  const words = annotation ? annotation.label_name || "boxed" : `score ${proposal?.score.toFixed(2)}`;
  const made = card(call, element("a", { href: call.page }, time), element("span", { class: "muted" }, words));
  made.addEventListener("click", () => choose(index));
  return made;
}

/** @param {number} index */
function choose(index) {
  chosen = index;
  [...sheet.children].forEach((each, place) => (each.ariaCurrent = String(place === chosen)));
  const { time = "", annotation = null } = shown?.calls[chosen] ?? {};
  find("#yes", HTMLElement).textContent = `Orcas: verify ${time} as ${annotation?.label_name || "orca call"}`;
}

function show() {
  const left = hours.length + page.remaining;
  find("#progress", HTMLElement).textContent = `${steps.done.length} done · ${left.toLocaleString("en")} to go`;
  find("#skipped", HTMLElement).textContent = skipped ? `You skipped ${formatCount(skipped, "hour")}.` : "";
  find("#review", HTMLElement).hidden = !hours.length;
  find("#finished", HTMLElement).hidden = hours.length > 0 || page.next !== null;
  if (hours.length || page.next === null) finishLoading();
  else find("#loading", HTMLElement).hidden = false;
  if (shown === hours[0]) return;
  stopCards();
  shown = hours[0];
  sheet.replaceChildren(...(shown?.calls.map(tile) ?? []));
  commands.refresh();
  if (!shown) return;
  const all = shown.calls.length + shown.others.length;
  find("#hour", HTMLElement).textContent = shown.title;
  const about = shown.others.length
    ? `The likeliest ${shown.calls.length} of its ${all} calls.`
    : `${formatCount(all, "call")}, none verified.`;
  find("#about", HTMLElement).textContent = about;
  find("#no", HTMLElement).textContent = `No orcas: turn down ${all > 1 ? `all ${all}` : "the call"}`;
  choose(0);
  // The choice does not follow the sound, lest a key that comes late verify the next call. Before any key or click
  // the browser would refuse to play.
  if (navigator.userActivation?.hasBeenActive) toggleCard(buttons()[0]);
}

function next() {
  hours.shift();
  show();
  fill();
}

/** @param {string} verdict @param {(hour: Hour) => import("../toolkit/undo.js").Edit[]} edits */
function settle(verdict, edits) {
  const hour = shown;
  if (!hour) return;
  steps.make(`${hour.title}: ${verdict}`, edits(hour), () => {
    hours.unshift(hour);
    show();
  });
  say(`${hour.title}: ${verdict}.`);
  next();
}

/** @param {Hour} hour */
function confirmation({ calls }) {
  const call = calls[chosen];
  return [verdictEdit(call, { status: "verified", label: call.annotation?.label ?? page.orca_call })];
}

/** @param {Hour} hour */
function refusal({ calls, others }) {
  const every = [...calls, ...others.map((proposal) => ({ annotation: null, proposal }))];
  return every.map((call) => verdictEdit(call, { status: "rejected" }, { comment: "No orcas in this hour." }));
}

/** @param {string} key */
function move(key) {
  const index = chosen + (key === "ArrowLeft" ? -1 : 1);
  if (!shown?.calls[index]) return;
  choose(index);
  stopCards();
  toggleCard(buttons()[index]);
}

function skip() {
  if (!shown) return;
  skipped++;
  next();
}

commands.add("Listening", [
  { id: "play", keys: ["Space"], does: "Play the chosen call", run: () => shown && toggleCard(buttons()[chosen]) },
  { id: "move", keys: ["ArrowRight", "ArrowLeft"], does: "Choose and play the next call, or the last", run: move },
  { id: "all", keys: ["a"], does: "Play them all in turn", run: () => playInSequence(buttons()) },
]);
commands.add("Settling", [
  { id: "yes", keys: ["y", "v"], does: "Orcas were here: verify the chosen call", run: () => settle("orcas confirmed", confirmation) },
  { id: "no", keys: ["n", "x"], does: "No orcas: turn down every call of the hour", run: () => settle("no orcas", refusal) },
  { id: "skip", keys: ["s"], does: "Leave the hour as it is", run: skip },
]);
showSaving();
installPageFrame();
await outbox.flush();
fill();
