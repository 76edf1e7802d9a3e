/** A sheet of one type's calls, with verdicts on many at once. */

import { showSaving } from "../toolkit/alerts.js";
import { exemplar } from "../toolkit/edits.js";
import { outbox, steps } from "../toolkit/saving.js";
import { formatCount } from "../toolkit/format.js";
import { request } from "../toolkit/api.js";
import { card, toggleCard } from "../toolkit/calls/cards.js";
import { element, find } from "../toolkit/dom.js";
import { keyName } from "../toolkit/page/keys.js";
import { catalogFor } from "./catalogs.js";
import { commands, filterQuery, finishLoading, installPageFrame, say } from "../toolkit/page/page-frame.js";
import { labelPicker } from "../toolkit/calls/label-picker.js";
import { CallTile } from "../toolkit/calls/call-tile.js";
import { verdictEdit } from "../toolkit/calls/verdict.js";

/** @import {Label, Status} from "../toolkit/types.js" */
/** @import {Catalog} from "./catalogs.js" */
/** @import {Edit} from "../toolkit/undo.js" */

const sheet = find("#sheet", HTMLElement);
const typeId = Number(filterQuery().get("type"));
/** @type {CallTile[]} */
let tiles = [];
/** @type {Catalog | undefined} */
let catalog;
let anchor = 0;

const picked = () => tiles.filter((tile) => tile.tick.checked);
const focused = () => tiles.find((tile) => tile.element.contains(document.activeElement));
const anyPicked = () => picked().length > 0;
const labelField = labelPicker({
  labels: () => catalog?.labels ?? [],
  choose: (label) => verify(label),
  adding: () => catalog ?? false,
  say,
});

function showPicked() {
  find("#progress", HTMLElement).textContent = `${picked().length} of ${tiles.length} picked`;
  labelField.disabled = !anyPicked();
  commands.refresh();
}

/** @param {(tile: CallTile) => boolean} wanted */
function pick(wanted) {
  for (const tile of tiles) tile.tick.checked = wanted(tile);
  showPicked();
}

/** @param {string} what @param {(tile: CallTile) => Edit} editOf */
function judge(what, editOf) {
  const edits = picked().map(editOf);
  if (!edits.length) return say("Pick some calls first.");
  const { name } = steps.make(`${formatCount(edits.length, "call")} ${what}`, edits);
  say(`${name}.`);
  pick(() => false);
}

/**
 * The fields that verify a call: as the chosen label, or else its own type, or else the sheet's.
 * @param {CallTile} tile @param {Label} [chosen]
 */
function verified({ annotation }, chosen) {
  const own = catalog?.label(annotation?.label ?? null);
  const label = chosen ?? (own?.catalog ? own : catalog?.label(typeId));
  return /** @type {const} */ ({ status: "verified", unsure: false, label: label?.id, label_name: label?.name });
}

/** @param {Label} [label] */
function verify(label) {
  judge(label ? `verified as ${label.name}` : "verified", (tile) => verdictEdit(tile, verified(tile, label)));
}

/** @param {Status} status @param {string} what */
function mark(status, what) {
  judge(what, (tile) => verdictEdit(tile, { status }));
}

function toggleExemplars() {
  if (anyPicked() && picked().every((tile) => tile.exemplar)) {
    return judge("taken out of the exemplars", ({ annotation, found }) => exemplar(annotation ?? found, false));
  }
  judge("verified and put among the exemplars", (tile) =>
    verdictEdit(tile, verified(tile), {}, tile.exemplar ? undefined : true),
  );
}

/** @param {KeyboardEvent} event */
function walk(event) {
  const columns = getComputedStyle(sheet).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[keyName(event) ?? ""];
  if (!step || event.defaultPrevented || document.activeElement?.matches("select, dialog *")) return;
  if (document.activeElement === labelField) return;
  event.preventDefault();
  const from = focused();
  tiles[from ? tiles.indexOf(from) + step : anchor]?.tick.focus();
}

/**
 * Handles a pick. With Shift, those since the last pick follow suit, but none with a verdict that this one lacks.
 * @param {MouseEvent} event
 */
function follow({ target, shiftKey }) {
  const index = tiles.findIndex((tile) => tile.tick === target);
  if (index < 0) return;
  const range = shiftKey ? tiles.slice(Math.min(anchor, index), Math.max(anchor, index) + 1) : [];
  const { tick, state } = tiles[index];
  for (const tile of range)
    tile.tick.checked = tick.checked && (tile.waiting || (tile.state === state && !tile.tick.disabled));
  anchor = index;
  showPicked();
}

async function load() {
  const [found, labels] = await Promise.all([request("GET", `/api/review/grid/?${filterQuery()}`), catalogFor()]);
  catalog = labels;
  const type = catalog.label(typeId);
  const exemplars = type ? catalog.exemplarsOf(type) : [];
  if (type?.catalog) catalog.labels = catalog.labels.filter((label) => [null, type.catalog].includes(label.catalog));
  const cards = exemplars.map((call) => card(call, element("a", { href: call.page }, call.label_name)));
  find("#exemplars .strip", HTMLElement).replaceChildren(...cards);
  find("#exemplars", HTMLElement).hidden = !cards.length;
  tiles = found.results.map((/** @type {any} */ row) => new CallTile(row, row.likeness?.toFixed(2) ?? "not analysed"));
  sheet.replaceChildren(...tiles.map((tile) => tile.element));
  for (const control of sheet.querySelectorAll("a, button")) control.setAttribute("tabindex", "-1");
  find(tiles.length ? "#review" : "#finished", HTMLElement).hidden = false;
  const next = find("#next-sheet", HTMLAnchorElement);
  const query = filterQuery();
  query.set("after", found.next);
  next.search = String(query);
  next.hidden = !found.next;
  showPicked();
}

function playFocused() {
  const tile = focused();
  if (tile) toggleCard(tile.play);
}

commands.add("Picking", [
  { id: "all", keys: ["a"], does: "Pick all that have no verdict", run: () => pick((tile) => tile.waiting) },
  { id: "none", keys: ["Escape"], does: "Pick none", run: () => pick(() => false), enabled: anyPicked },
  { id: "play", keys: ["p"], does: "Play the call that the arrow keys have reached; Space picks it", run: playFocused },
]);
commands.add("Judging", [
  { id: "verify", keys: ["v"], does: "Verify", run: () => verify(), enabled: anyPicked },
  { id: "label", keys: ["l"], does: "Type another label, and verify that", run: () => labelField.focus() },
  { id: "exemplar", keys: ["e"], does: "Make or unmake exemplars", run: toggleExemplars, enabled: anyPicked },
  {
    id: "uncertain",
    keys: ["u", "Shift+v"],
    does: "Mark as uncertain",
    run: () => mark("uncertain", "marked as uncertain"),
    enabled: anyPicked,
  },
  { id: "reject", keys: ["x"], does: "Reject", run: () => mark("rejected", "rejected"), enabled: anyPicked },
]);
document.addEventListener("keydown", walk);
sheet.addEventListener("click", follow);
showSaving();
installPageFrame();
if (typeId)
  await outbox
    .flush()
    .then(load)
    .then(
      () => finishLoading(),
      (error) => finishLoading(error, () => location.reload()),
    );
