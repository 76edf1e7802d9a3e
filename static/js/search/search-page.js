/** Runs a search whenever its form changes, and shows the nearest calls as a grid that plays. */

import { request, upload } from "../api.js";
import { element, find } from "../dom.js";
import { Hit, installLabelling } from "./hits.js";

const PATIENCE_MS = 60_000;

const form = find("#query", HTMLFormElement);
const status = find("#status", HTMLElement);
const grid = find("#results", HTMLElement);
const offerLabelling = installLabelling();
let latest = 0;

/** @param {FormData} data @param {() => boolean} superseded */
async function searched(data, superseded) {
  let search = await upload("/api/searches/", data, () => {});
  for (let waited = 0; search.state === "pending" && !superseded(); ) {
    if (waited > PATIENCE_MS) throw new Error("No worker has answered in a minute. Try again later.");
    const wait = Math.max(50, waited / 10);
    await new Promise((resolve) => setTimeout(resolve, wait));
    waited += wait;
    search = await request("GET", `/api/searches/${search.id}/`);
  }
  if (search.state === "failed") throw new Error(search.message);
  return /** @type {import("./hits.js").Found[]} */ (search.results);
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
  /** @type {Hit[]} */
  let hits = [];
  /** @type {HTMLElement} */
  let words;
  try {
    hits = (await searched(data, () => mine !== latest)).map((found) => new Hit(found));
    const nothing = "No call was found. Loosen the filters, or draw some calls: a new recording's are added as it is scanned.";
    words = element("p", { class: hits.length ? "muted" : "empty" }, hits.length ? "The nearest first." : nothing);
  } catch (error) {
    words = element("p", { class: "notice bad" }, error instanceof Error ? error.message : "");
  }
  if (mine !== latest) return;
  status.replaceChildren(words);
  grid.replaceChildren(...hits.map((hit) => hit.card));
  grid.ariaBusy = "false";
  offerLabelling(hits);
}

for (const select of form.querySelectorAll("select")) {
  select.value = new URLSearchParams(location.search).get(select.name) ?? "";
}
form.addEventListener("change", run);
void run();
