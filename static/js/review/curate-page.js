/** Buttons that put a call among the exemplars or take it out, and merges that are under way. */

import { request } from "../api.js";
import { find } from "../dom.js";

const MERGE_POLL_MS = 1500;

/** @param {HTMLElement} button */
async function toggle(button) {
  const { call, version } = button.dataset;
  const url = `/api/annotations/${call}/exemplar/`;
  const shown = button.ariaPressed === "true";
  const problem = find("#problem", HTMLElement);
  try {
    await (shown ? request("DELETE", url) : request("PUT", url, { version: Number(version) }));
    button.ariaPressed = String(!shown);
    problem.hidden = true;
  } catch (error) {
    problem.textContent = `Nothing was changed. ${error instanceof Error ? error.message : ""}`;
    problem.hidden = false;
    problem.scrollIntoView({ block: "nearest" });
  }
}

/** Any expert may watch a merge, so its progress is read from this very page. */
async function watchMerges() {
  const page = await fetch(location.href).then(
    (response) => response.text(),
    () => "",
  );
  const fresh = new DOMParser().parseFromString(page, "text/html");
  for (const part of fresh.querySelector("#merges progress") ? ["#merges"] : ["#merges", "#types"]) {
    const now = fresh.querySelector(part);
    if (now) find(part, HTMLElement).replaceWith(now);
  }
  if (document.querySelector("#merges progress")) setTimeout(watchMerges, MERGE_POLL_MS);
}

for (const button of document.querySelectorAll("button")) {
  if (button.dataset.call) button.addEventListener("click", () => toggle(button));
}
if (document.querySelector("#merges progress")) setTimeout(watchMerges, MERGE_POLL_MS);
