/** Sends files one after another, and follows the job that adds each. */

import { jobResult } from "../toolkit/polling.js";
import { request, upload } from "../toolkit/api.js";
import { element, find, pageData } from "../toolkit/dom.js";
import { chosenFiles, droppedFiles, isSidecar } from "./chosen-files.js";
import { UploadRow } from "./upload-row.js";

/** @import {ChosenFile} from "./chosen-files.js" */

/** @type {{largest: number, suffixes: string[], logSuffix: string, pieceSuffix: string, playlistSuffix: string}} */
const limits = pageData("limits");
const collection = find("#collection", HTMLSelectElement);
const dropZone = find("#drop", HTMLElement);
const list = find("#uploads", HTMLElement);
const tally = find("#tally", HTMLElement);
const starts = find("#starts", HTMLElement);
const nextStep = find("#next-step", HTMLElement);
const passedOverList = find("#passed-over", HTMLDetailsElement);
const timeZone = find("#time-zone", HTMLSelectElement);
const pattern = find("#pattern", HTMLInputElement);

/** @type {UploadRow[]} */
const rows = [];
let passedOver = 0;
let logsSent = 0;
let playlistsSent = 0;
// One file is sent, and one job followed, at a time: the bulk worker takes them in this order anyway.
let sending = Promise.resolve();
let following = Promise.resolve();

/** @param {...string} stages */
const count = (...stages) => rows.filter((row) => stages.includes(row.stage)).length;

function showTally() {
  const parts = {
    added: count("added"),
    "already here": count("known"),
    refused: count("refused"),
    failed: count("failed"),
    "to go": count("waiting", "sending", "reading"),
    "with a log": logsSent,
    "with a playlist": playlistsSent,
    "passed over as not audio": passedOver,
  };
  tally.textContent = Object.entries(parts)
    .filter(([, number]) => number)
    .map(([words, number]) => `${number} ${words}`)
    .join(" · ");
  showStarts();
  nextStep.hidden = !count("added") || count("waiting", "sending") > 0;
  find("a", HTMLAnchorElement, nextStep).search = `view=table&collection=${collection.value}`;
}

/** Say how many files got no time, and which zones were assumed. */
function showStarts() {
  const held = rows.flatMap(({ outcome }) => (outcome?.id ? [outcome] : []));
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { starts_at, assumed_zone, doubtful_start } of held) {
    const undated = doubtful_start ? "stated a doubtful start, to be settled on the collection's page" : "got no start time";
    const words = assumed_zone ? `stated no time zone, so ${assumed_zone} was assumed` : starts_at ? "" : undated;
    if (words) counts.set(words, (counts.get(words) ?? 0) + 1);
  }
  starts.textContent = [...counts].map(([words, number]) => `${number} file${number === 1 ? "" : "s"} ${words}.`).join(" ");
  starts.hidden = !counts.size;
}

/**
 * The zone of an added file's clock, which depends on the station that it was given. Failing that, UTC.
 * @param {import("./upload-row.js").Outcome} outcome @returns {Promise<string>}
 */
async function zoneOf({ id, starts_at }) {
  const found = starts_at && (await request("GET", `/api/recordings/${id}/neighbours/`).catch(() => null));
  return found?.time_zone ?? "UTC";
}

/**
 * @param {ChosenFile} picked
 * @param {Record<string, string | File>} fields
 * @param {UploadRow} row
 */
function queue(picked, fields, row) {
  /** @param {Error} error */
  const fail = (error) => row.fail(error.message, () => queue(picked, fields, row));
  /** @param {number} share */
  const advance = (share) => row.advance(share);
  async function send() {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.append(name, value);
    form.append("path", picked.path);
    form.append("file", picked.file);
    row.enter("sending");
    const { job } = await upload(list.dataset.url ?? "", form, advance);
    row.enter("reading");
    following = following
      .then(() => jobResult(job, advance))
      .then(async (outcome) => row.finish(outcome, await zoneOf(outcome)))
      .catch(fail);
  }
  row.enter("waiting");
  sending = sending.then(send).catch(fail);
}

/** Where a SoundTrap's software would have put this file's log. @param {ChosenFile} picked */
const logPath = ({ path }) => path.replace(/\.[^./]*$/, "") + limits.logSuffix;

/** @param {ChosenFile} picked */
const folderOf = ({ path }) => path.slice(0, path.lastIndexOf("/") + 1);

/** @param {ChosenFile} picked @param {string} suffix */
const endsIn = ({ path }, suffix) => path.toLowerCase().endsWith(suffix);

/**
 * The HLS playlists that have pieces beside them, each with its text.
 * @param {ChosenFile[]} files
 */
function playlistsAmong(files) {
  const folders = new Set(files.filter((each) => endsIn(each, limits.pieceSuffix)).map(folderOf));
  const playlists = files.filter((each) => endsIn(each, limits.playlistSuffix) && folders.has(folderOf(each)));
  return Promise.all(playlists.map(async (each) => ({ ...each, text: await each.file.text().catch(() => "") })));
}

/** @param {ChosenFile[]} files */
async function add(files) {
  const fields = { collection: collection.value, time_zone: timeZone.value, pattern: pattern.value };
  const wanted = new Set(files.map(logPath));
  const logs = new Map(files.filter(({ path }) => wanted.has(path)).map(({ path, file }) => [path, file]));
  const playlists = await playlistsAmong(files);
  files.sort((one, other) => one.path.localeCompare(other.path, "en", { numeric: true }));
  for (const picked of files) {
    if (logs.has(picked.path) || playlists.some(({ file }) => file === picked.file)) continue;
    if (await isSidecar(picked, limits.suffixes).catch(() => false)) {
      passedOver += 1;
      passedOverList.lastElementChild?.append(element("li", {}, picked.path));
      passedOverList.hidden = false;
      continue;
    }
    const row = new UploadRow(picked.path, showTally);
    rows.push(row);
    list.append(row.item);
    list.hidden = false;
    const log = logs.get(logPath(picked));
    const playlist = playlists.find((each) => folderOf(each) === folderOf(picked) && each.text.includes(picked.file.name))?.file;
    if (log) logsSent += 1;
    if (playlist) playlistsSent += 1;
    if (picked.file.size < limits.largest) queue(picked, { ...fields, ...(log && { log }), ...(playlist && { playlist }) }, row);
    else row.enter("refused", "It is too large to upload. An admin can add it on the server.");
  }
  showTally();
}

for (const kind of ["files", "folder"]) {
  const input = find(`#${kind}`, HTMLInputElement);
  find(`#choose-${kind}`, HTMLElement).addEventListener("click", () => collection.reportValidity() && input.click());
  input.addEventListener("change", () => {
    void add(chosenFiles(input));
    input.value = "";
  });
}

// The whole page takes a drop, since one that missed would open the file and end the uploads.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  dropZone.toggleAttribute("data-hovering", true);
});
document.addEventListener("dragleave", () => dropZone.removeAttribute("data-hovering"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  dropZone.removeAttribute("data-hovering");
  if (!event.dataTransfer || !collection.reportValidity()) return;
  droppedFiles(event.dataTransfer).then(add, () => {
    tally.textContent = "The browser could not read what was dropped, so none of it was sent. Choose the files instead.";
  });
});
window.addEventListener("beforeunload", (event) => {
  if (count("waiting", "sending")) event.preventDefault();
});
