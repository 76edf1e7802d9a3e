/** The Groups page: the map, the list of groups, and the keys that decide on the one on show. */

import { isTransient, request } from "../toolkit/api.js";
import { toggleCard } from "../toolkit/calls/cards.js";
import { element, find, refiller } from "../toolkit/dom.js";
import { commands, finishLoading, installPageFrame, say } from "../toolkit/page/page-frame.js";
import { showSaving } from "../toolkit/alerts.js";
import { formatCount } from "../toolkit/format.js";
import { labelPicker } from "../toolkit/calls/label-picker.js";
import { poll } from "../toolkit/polling.js";
import { outbox } from "../toolkit/saving.js";
import { Signal } from "../toolkit/signal.js";
import { CallMap } from "./map.js";
import { memberCard, SheetView } from "./sheet.js";
import { GroupStore } from "./store.js";

/** @import {Label} from "../toolkit/types.js" */
/** @import {Effect} from "./store.js" */
/** @import {Group, Member} from "./types.js" */

const SHEETS_AHEAD = 2;
const [MORE_SAMPLED, MOST_SAMPLED] = [16, 96];
const NO_CALL = "not a call";

const sortForm = find("#sort", HTMLFormElement);
const collection = sortForm.dataset.collection ?? "";
const store = new GroupStore(collection);
const map = new CallMap(find("#map", HTMLCanvasElement), (call, number) => void playPoint(call, number));
const sheetView = new SheetView(find("#sheet", HTMLElement), drop);
const [fillState, fillList] = ["#state", "#list"].map((id) => refiller(find(id, HTMLElement)));
const wake = new Signal();
/** @type {Label[]} */
let labels = [];
let [currentId, mapped, outdated, pointAsked] = ["", "", true, 0];
/** A group to open once the server lists it again, as after undoing a merge. */
let awaitedId = "";

const current = () => store.groups.find(({ id }) => id === currentId);
const sheet = () => (current()?.split.progress === null ? store.sheet(currentId) : undefined);
const isUnnamed = () => Boolean(sheet()) && !current()?.name;
const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;
const title = (/** @type {Group} */ { number, loose }) => `Group ${number}${loose ? " (leftovers)" : ""}`;

/** The unnamed groups after the one on show, and then those before it. */
function upcoming() {
  const groups = store.groups;
  const place = groups.findIndex(({ id }) => id === currentId);
  return [...groups.slice(place + 1), ...groups.slice(0, Math.max(place, 0))].filter(({ name }) => !name);
}

function wanted() {
  if (store.groups.some(({ id }) => id === awaitedId)) [currentId, awaitedId] = [awaitedId, ""];
  if (!current()) currentId = (upcoming()[0] ?? store.groups[0])?.id ?? "";
  return currentId ? [currentId, ...upcoming().slice(0, SHEETS_AHEAD).map(({ id }) => id)] : [];
}

function askAgain() {
  outdated = true;
  wake.emit();
}

/** @param {string | undefined} id */
function open(id) {
  if (id && id !== currentId) scrollTo({ top: Math.min(scrollY, find("#heading", HTMLElement).offsetTop) });
  awaitedId = id ?? "";
  show();
  askAgain();
}

/** @param {number} step */
function move(step) {
  const groups = store.groups;
  open(groups[groups.findIndex(({ id }) => id === currentId) + step]?.id);
}

/** @param {number} call @param {number} number */
async function playPoint(call, number) {
  pointAsked = call;
  open(store.groups.find((group) => group.number === number)?.id);
  const member = await request("GET", `/api/groups/calls/${call}/`).catch((error) => say(error.message));
  if (!member || pointAsked !== call) return;
  const figure = memberCard(member, element("span", {}, number ? `In group ${number}` : "A stray"));
  find("#point", HTMLElement).replaceChildren(figure);
  toggleCard(find(".playable", HTMLElement, figure));
}

/** @param {Group} group */
function about({ name, loose, size, seen, checked, wrong, interval }) {
  if (!name && loose) return `${formatCount(size, "call")}, each like no other. Name them only if they are one sound.`;
  if (!name) return `${formatCount(size, "call")}. Tick the strays, then name the rest.`;
  if (!seen) return `${formatCount(size, "call")}.`;
  if (seen === size) return `${formatCount(size, "call")}, all seen by an expert.`;
  const rate = interval
    ? `About ${percent(wrong / checked)} of those are wrong (95% interval ${interval.map(percent).join(" to ")}; ` +
      `${wrong} of ${checked} checked at random).`
    : "None has been checked at random, so their error rate is unknown.";
  return `${seen} seen by an expert, and ${(size - seen).toLocaleString("en")} with the machine's label. ${rate}`;
}

function showState() {
  const { progress, error, unsorted, more_unsorted, groups } = store.clustering;
  const count = `${more_unsorted ? "Over " : ""}${formatCount(unsorted, "unnamed call")}`;
  const waiting = `${count} ${unsorted === 1 ? "is" : "are"} in no group.`;
  const advice = unsorted
    ? `${waiting} Press “Sort the unnamed calls”, for all time or for a period.`
    : "There is no unnamed call here. Choose another period, scan the recordings, or box some calls.";
  fillState([progress, error, waiting, groups.length], () => {
    const bar = element("progress", { value: progress, "aria-label": "Sorting" });
    if (progress !== null) return [element("p", { class: "empty" }, "Sorting. You can leave this page. ", bar)];
    const failure = error && element("p", { class: "notice bad" }, `The calls were not sorted. ${error}`);
    return [failure, !groups.length && element("p", { class: "empty" }, advice)];
  });
  const named = store.groups.filter(({ name }) => name).length;
  const summary = `${named} of ${formatCount(store.groups.length, "group")} named. ${unsorted ? waiting : ""}`;
  find("#progress", HTMLElement).textContent = groups.length ? summary : "";
  find("button", HTMLButtonElement, sortForm).disabled = progress !== null;
}

function showList() {
  const [groups, list] = [store.groups, find("#list", HTMLElement)];
  const hadFocus = list.contains(document.activeElement);
  fillList([currentId, groups.map(({ id, name, size }) => [id, name, size])], () =>
    groups.map((group) => {
      const name = group.name ? `: ✓ ${group.name}` : group.offered ? `: ${group.offered}?` : "";
      const onclick = () => open(group.id);
      const attributes = { class: "quiet", "aria-current": String(group.id === currentId), onclick };
      return element("button", attributes, element("span", {}, title(group) + name), group.size.toLocaleString("en"));
    }),
  );
  const row = list.querySelector("[aria-current=true]");
  if (row instanceof HTMLElement && hadFocus) row.focus();
  if (row instanceof HTMLElement) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  const links = store.clustering.catalogs.flatMap((catalog) => [
    element("a", { href: `/catalogs/${catalog.id}/` }, catalog.name),
    catalog.private ? " (private) · " : " · ",
  ]);
  find("#catalogs", HTMLElement).replaceChildren(links.length ? "Catalogs: " : "No catalog yet · ", ...links);
}

function show() {
  wanted();
  const [group, calls] = [current(), sheet()];
  showState();
  find("#groups", HTMLElement).hidden = !group;
  labelField.disabled = !calls;
  commands.refresh();
  if (!group) return;
  showList();
  map.show(store.groups, group.number);
  find("#heading", HTMLElement).textContent = title(group) + (group.name && `: ${group.name}`);
  find("#about", HTMLElement).textContent = `${about(group)} ${group.split.error}`;
  const { name, share } = calls?.suggestion ?? {};
  const suggested = `${group.name ? "Confirm" : "Name"} as ${name}${share ? ` (${percent(share)} match it)` : ""}`;
  find("#suggested", HTMLElement).textContent = name ? suggested : "No suggestion";
  const wait = group.split.progress === null ? " Fetching calls…" : ` Splitting… ${percent(group.split.progress)}`;
  if (calls) sheetView.show(calls, (member) => store.isDropped(group.id, member));
  else sheetView.say(element("span", { class: "spinner" }), wait);
}

/** @param {string} words @param {object} fields @param {[Effect, Effect]} effects */
function decide(words, fields, effects) {
  const group = current();
  if (!group) return;
  store.decide(group, `${title(group)} ${words}`, fields, effects, () => open(group.id));
  say(`${title(group)} ${words}.`);
}

/** @param {Member} member @param {boolean} dropped */
function drop({ call }, dropped) {
  decide(dropped ? "lost a stray" : "got a call back", { step: dropped ? "drop" : "keep", call }, [
    { call, dropped },
    { call, dropped: !dropped },
  ]);
}

/** @param {string} name @param {object} as */
function nameGroup(name, as) {
  const [shown, former] = [sheetView.shown(), current()?.name];
  if (!sheet() || !shown.length) return say("Wait until some of the group's calls are on show.");
  const words = `named ${name}, from ${formatCount(shown.length, "call")} seen`;
  decide(words, { step: "name", shown, ...as }, [{ name }, { name: former }]);
  open(former ? currentId : upcoming()[0]?.id);
}

const nameNoCall = () => nameGroup(NO_CALL, { no_call: true });

function accept() {
  const suggestion = sheet()?.suggestion;
  if (suggestion) nameGroup(suggestion.name, suggestion.label ? { label: suggestion.label } : { no_call: true });
}

/** @param {string} id @param {(fields: Record<string, string>) => void} then */
function dialogForm(id, then) {
  const dialog = find(id, HTMLDialogElement);
  const form = find("form", HTMLFormElement, dialog);
  form.addEventListener("submit", ({ submitter }) => {
    if (submitter?.getAttribute("value")) then(Object.fromEntries(/** @type {any} */ (new FormData(form))));
  });
  return dialog;
}

const typeDialog = dialogForm("#new-type", (fields) => nameGroup(fields.new_type.trim(), fields));
const mergeDialog = dialogForm("#merge", ({ into }) => {
  decide("merged into another", { step: "merge", into }, [{ merged: true }, { merged: false }]);
  open(into);
});

function askNewType() {
  if (!sheet()) return;
  const taken = new Set([...labels, ...store.groups].map(({ name }) => name));
  let number = 1;
  while (taken.has(`T${number}`)) number++;
  const names = store.clustering.catalogs.map(({ name }) => element("option", { value: name }));
  find("datalist", HTMLElement, typeDialog).replaceChildren(...names);
  const field = find("[name=new_type]", HTMLInputElement, typeDialog);
  field.value = `T${number}`;
  typeDialog.showModal();
  field.select();
}

const canMerge = () => isUnnamed() && upcoming().length > 0;

function askMerge() {
  if (!canMerge()) return;
  const options = upcoming().map((each) => element("option", { value: each.id }, `${title(each)} (${each.size})`));
  find("select", HTMLElement, mergeDialog).replaceChildren(...options);
  mergeDialog.showModal();
}

function split() {
  const [splitting, whole] = [0, null].map((progress) => ({ split: { progress, error: "" } }));
  if (isUnnamed()) decide("split in two", { step: "split" }, [splitting, whole]);
}

function checkMore() {
  const sample = Math.min((sheet()?.sample ?? 0) + MORE_SAMPLED, MOST_SAMPLED);
  store.refresh(wanted, sample).catch((error) => say(error.message));
}

/** Fetches the labels and groups if they may have changed, as while a job runs. */
async function follow() {
  const jobs = [store.clustering, ...store.clustering.groups.map(({ split }) => split)];
  if (!outdated && jobs.every(({ progress }) => progress === null)) return;
  outdated = false;
  try {
    [labels] = await Promise.all([request("GET", `/api/labels/?collection=${collection}`), store.refresh(wanted)]);
    finishLoading();
    // The map is large, so it is not fetched for a mere stray.
    const shape = store.clustering.groups.map(({ id }) => id).join();
    if (shape !== mapped) map.load(await request("GET", `${store.url}map/`));
    mapped = shape;
  } catch (error) {
    if (isTransient(error)) outdated = true;
    else finishLoading(error, askAgain);
    return;
  }
  if (outdated) await follow();
}

const labelField = labelPicker({
  labels: () => labels,
  choose: ({ id, name }) => nameGroup(name, { label: id }),
  adding: () => ({ collection: Number(collection) }),
  say,
});
const hasSheet = () => Boolean(sheet());
commands.add("Looking", [
  { id: "next", keys: ["j"], does: "Next group", run: () => move(1) },
  { id: "previous", keys: ["k"], does: "Previous group", run: () => move(-1) },
  { id: "play", keys: ["p"], does: "Play the call that the arrows have reached", run: () => sheetView.playFocused() },
  { id: "more", keys: ["r"], does: "Show more random calls", run: checkMore, enabled: hasSheet },
  { id: "zoom-in", keys: ["+", "="], does: "Zoom the map in", run: () => map.zoom(2) },
  { id: "zoom-out", keys: ["-"], does: "Zoom the map out", run: () => map.zoom(0.5) },
]);
commands.add("Deciding", [
  { id: "drop", keys: ["d"], does: "Drop that call as a stray, or keep it", run: () => sheetView.toggleFocused() },
  { id: "accept", keys: ["v"], does: "Name as suggested", run: accept, enabled: () => Boolean(sheet()?.suggestion) },
  { id: "label", keys: ["l"], does: "Name as a type or another sound", run: () => labelField.focus() },
  { id: "new", keys: ["n"], does: "Name as a new type", run: askNewType, enabled: hasSheet },
  { id: "no-call", keys: ["x"], does: "Not a call", run: nameNoCall, enabled: hasSheet },
  { id: "split", keys: ["s"], does: "Split in two", run: split, enabled: isUnnamed },
  { id: "merge", keys: ["m"], does: "Merge into another group", run: askMerge, enabled: canMerge },
]);
sortForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const period = Object.fromEntries([...new FormData(sortForm)].filter(([, day]) => day));
  const refusal = find("#sort-refusal", HTMLElement);
  refusal.hidden = true;
  await outbox.flush();
  await request("POST", store.url, period).then(askAgain, (error) => {
    refusal.textContent = error.message;
    refusal.hidden = false;
  });
});
store.changed.on(show);
outbox.changed.on(show);
outbox.refused.on(askAgain);
outbox.delivered.on(({ change, saved }) => {
  if (change.kind !== "groups") return;
  if (saved.left) say(`In ${change.about}, ${formatCount(saved.left, "call")} stayed as somebody else had left it.`);
  askAgain();
});
showSaving();
installPageFrame();
void poll(follow, { wake });
