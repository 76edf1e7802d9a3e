/** Runs a search whenever its form changes, and shows the nearest calls as a grid that plays. */

import { showSaving } from "../toolkit/alerts.js";
import { formatStationMoment, formatTime } from "../toolkit/format.js";
import { CallTile } from "../toolkit/calls/call-tile.js";
import { poll } from "../toolkit/polling.js";
import { request, upload } from "../toolkit/api.js";
import { element, find, pageData } from "../toolkit/dom.js";
import { installLabellingBar } from "./labelling-bar.js";

const NEAREST_FIRST =
  "The nearest first. Likeness is in deviations above what other calls score. A call with no badge is unverified.";
const PATIENCE_MS = 60_000;

const form = find("#query", HTMLFormElement);
const status = find("#status", HTMLElement);
const grid = find("#results", HTMLElement);
/** @type {Record<"stations" | "collections", [name: string, zone: string][]>} */
const zones = pageData("zones");
const [stationZones, collectionZones] = [new Map(zones.stations), new Map(zones.collections)];
const offerLabelling = installLabellingBar();
let latest = 0;

/** @param {FormData} data @param {() => boolean} superseded */
async function searched(data, superseded) {
  const started = await upload("/api/searches/", data, () => {});
  const deadline = Date.now() + PATIENCE_MS;
  const ask = async () => {
    if (Date.now() > deadline) throw new Error("No worker has answered in a minute. Try again later.");
    const search = await request("GET", `/api/searches/${started.id}/`);
    if (search.state === "failed") throw new Error(search.message);
    return search.state === "ready" || superseded() ? search.results : undefined;
  };
  /** @type {any[]} */
  const results = await poll(ask, { first_ms: 50 });
  return results.map(tileOf);
}

/** The tile of a found call. Its badge gives the status. @param {any} found */
function tileOf(found) {
  const { recording_name, start_s } = found.call ?? found.proposal;
  const tile = new CallTile(found, "Open");
  const zone = stationZones.get(found.station) || collectionZones.get(found.collection) || "UTC";
  const lines = [
    `${formatTime(start_s)} in ${recording_name}`,
    found.heard_at ? formatStationMoment(found.heard_at, zone) : found.date,
    [found.station, found.collection].filter(Boolean).join(" · "),
    `Likeness ${found.score.toFixed(1)}`,
  ];
  const facts = lines.filter(Boolean).map((line) => element("li", {}, line));
  tile.element.insertBefore(element("ul", { class: "whereabouts" }, ...facts), tile.element.lastChild);
  return tile;
}

async function run() {
  const data = new FormData(form);
  const clip = data.get("clip");
  if (clip instanceof File && !clip.name) return;
  const filled = [...data].flatMap(([name, value]) => (value && typeof value === "string" ? [[name, value]] : []));
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
  const mine = ++latest;
  grid.ariaBusy = "true";
  status.replaceChildren(element("p", { class: "muted" }, element("span", { class: "spinner" }), " Searching…"));
  /** @type {CallTile[]} */
  let hits = [];
  /** @type {HTMLElement} */
  let words;
  try {
    hits = await searched(data, () => mine !== latest);
    const nothing =
      "No call was found. Loosen the filters, or draw some calls: a new recording's are added as it is scanned.";
    words = element("p", { class: hits.length ? "muted" : "empty" }, hits.length ? NEAREST_FIRST : nothing);
  } catch (error) {
    words = element("p", { class: "notice bad" }, error instanceof Error ? error.message : "");
  }
  if (mine !== latest) return;
  status.replaceChildren(words);
  grid.replaceChildren(...hits.map((hit) => hit.element));
  grid.ariaBusy = "false";
  offerLabelling(hits);
}

for (const select of form.querySelectorAll("select")) {
  select.value = new URLSearchParams(location.search).get(select.name) ?? select.value;
}
form.addEventListener("change", run);
showSaving();
void run();
