/** A sheet of one type's calls, with verdicts on many at once. */

import { counted } from "../annotator/format.js";
import { request } from "../api.js";
import { card, toggleCard } from "../cards.js";
import { element, find } from "../dom.js";
import { keyName } from "../keys.js";
import { catalogFor } from "./catalogs.js";
import { commands, filtered, messageOf, openDesk, say, verdicts, warn } from "./desk.js";
import { labelPicker } from "./label-picker.js";
import { Tile } from "./tile.js";
import { conflictOf, lastChange } from "./verdicts.js";

/** @import {Label, Status} from "../annotator/types.js" */
/** @import {Catalog} from "./catalogs.js" */
/** @import {Verdict} from "./types.js" */

const sheet = find("#sheet", HTMLElement);
const typeId = Number(filtered().get("type"));
/** @type {Tile[]} */
let tiles = [];
/** @type {Catalog | undefined} */
let catalog;
/** @type {{words: string, undo: () => void}[]} */
const done = [];
let anchor = 0;

const picked = () => tiles.filter((tile) => tile.tick.checked);
const focused = () => tiles.find((tile) => tile.element.contains(document.activeElement));
const anyPicked = () => picked().length > 0;
const labelField = labelPicker(
  () => catalog?.labels ?? [],
  (label) => verify(label),
);

function showPicked() {
  find("#progress", HTMLElement).textContent = `${picked().length} of ${tiles.length} picked`;
  labelField.disabled = !anyPicked();
  commands.refresh();
}

/** @param {(tile: Tile) => boolean} wanted */
function pick(wanted) {
  for (const tile of tiles) tile.tick.checked = wanted(tile);
  showPicked();
}

/** A call that somebody else has changed is shown as it now is, and cannot be picked. @param {Tile} tile */
async function refused(tile, /** @type {unknown} */ error) {
  const now = conflictOf(error);
  const { recording_name, id, page } = tile.annotation;
  tile.show();
  say("");
  const why = now ? await lastChange(now) : messageOf(error);
  const open = element("a", { href: page, target: "_blank" }, "Open it");
  warn(`A call in ${recording_name} was left as it is. ${why}`, open);
  tile.element.classList.add("refused");
  tile.tick.checked = false;
  tile.tick.disabled = Boolean(now);
  tiles = tiles.filter((each) => !now || each.annotation.id !== id);
  if (now) tile.show(now);
  showPicked();
}

/** @param {string} what @param {(tile: Tile) => Verdict} verdictOn */
function judge(what, verdictOn) {
  const undos = picked().map((tile) => {
    const verdict = verdictOn(tile);
    const { exemplar } = tile;
    const given = verdicts.give(tile, verdict);
    const label = catalog?.label(verdict.fields.label ?? null);
    tile.exemplar = verdict.exemplar ?? exemplar;
    tile.show({ ...verdict.fields, ...(label && { label_name: label.name }) });
    given.saved.then(
      () => tile.show(),
      (error) => {
        tile.exemplar = exemplar;
        refused(tile, error);
      },
    );
    return () => {
      tile.exemplar = exemplar;
      given.undo().then(
        () => tiles.includes(tile) && tile.show(),
        (error) => refused(tile, error),
      );
    };
  });
  if (!undos.length) return say("Pick some calls first.");
  const words = `${counted(undos.length, "call")} ${what}`;
  done.push({ words, undo: () => undos.forEach((undo) => undo()) });
  say(`${words}.`);
  pick(() => false);
}

/** A call without a type of its own is here because the game gave it the sheet's. @param {Tile} tile */
function ownLabel({ label }) {
  return catalog?.label(label)?.catalog || label === typeId ? label : typeId;
}

/** @param {Label} [label] */
function verify(label) {
  judge(label ? `verified as ${label.name}` : "verified", (tile) => ({
    fields: { status: "verified", unsure: false, label: label?.id ?? ownLabel(tile) },
  }));
}

/** @param {Status} status @param {string} what */
function mark(status, what) {
  judge(what, () => ({ fields: { status } }));
}

function toggleExemplars() {
  if (anyPicked() && picked().every((tile) => tile.exemplar)) {
    return judge("taken out of the exemplars", () => ({ fields: {}, exemplar: false }));
  }
  judge("verified and put among the exemplars", (tile) => ({
    fields: { status: "verified", unsure: false, label: ownLabel(tile) },
    exemplar: tile.exemplar ? undefined : true,
  }));
}

function undo() {
  const last = done.pop();
  last?.undo();
  if (last) say(`Undone: ${last.words}.`);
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

/** With Shift, everything since the last pick follows suit. @param {MouseEvent} event */
function follow({ target, shiftKey }) {
  const index = tiles.findIndex((tile) => tile.tick === target);
  if (index < 0) return;
  const range = shiftKey ? tiles.slice(Math.min(anchor, index), Math.max(anchor, index) + 1) : [];
  for (const tile of range) tile.tick.checked = tiles[index].tick.checked;
  anchor = index;
  showPicked();
}

async function load() {
  const [found, labels] = await Promise.all([request("GET", `/api/review/grid/?${filtered()}`), catalogFor()]);
  catalog = labels;
  const type = catalog.label(typeId);
  const exemplars = type ? catalog.exemplarsOf(type) : [];
  if (type?.catalog) catalog.labels = catalog.labels.filter((label) => [null, type.catalog].includes(label.catalog));
  const cards = exemplars.map((call) => card(call, element("a", { href: call.page }, call.label_name)));
  find("#exemplars .strip", HTMLElement).replaceChildren(...cards);
  find("#exemplars", HTMLElement).hidden = !cards.length;
  tiles = found.results.map((/** @type {ConstructorParameters<typeof Tile>[0]} */ row) => new Tile(row));
  sheet.replaceChildren(...tiles.map((tile) => tile.element));
  find(tiles.length ? "#review" : "#finished", HTMLElement).hidden = false;
  const next = find("#next-sheet", HTMLAnchorElement);
  const query = filtered();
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
  { id: "undo", keys: ["z", "Ctrl+z"], does: "Undo the last verdicts", run: undo, enabled: () => done.length > 0 },
]);
document.addEventListener("keydown", walk);
sheet.addEventListener("click", follow);
openDesk();
if (typeId) {
  await load().catch((error) => warn(`The calls could not be loaded. ${messageOf(error)}`));
  find("#loading", HTMLElement).hidden = true;
}
