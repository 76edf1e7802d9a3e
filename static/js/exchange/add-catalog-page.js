/** Uploading a catalog, with progress through the upload and then the import. */

import { jobResult } from "../toolkit/polling.js";
import { upload } from "../toolkit/api.js";
import { element, find } from "../toolkit/dom.js";

const form = find("#catalog", HTMLFormElement);
const button = find("button", HTMLButtonElement, form);
const bar = find("progress", HTMLProgressElement);
const outcome = find("#outcome", HTMLElement);

function filledForm() {
  const files = ["#files", "#folder"].flatMap((id) => [...(find(id, HTMLInputElement).files ?? [])]);
  const most = Number(form.dataset.mostFiles);
  if (!files.length) throw new Error("Choose some clips, a zip or a folder first.");
  if (files.length > most) throw new Error(`Up to ${most} files can be sent one by one. Send more as one zip.`);
  const data = new FormData(form);
  for (const file of files) {
    data.append("files", file);
    data.append("paths", file.webkitRelativePath || file.name);
  }
  return data;
}

/** @param {string[]} lines */
const listOf = (lines) => element("ul", {}, ...lines.map((line) => element("li", {}, line)));

/**
 * @param {{id: number, name: string, types: number, exemplars: number, added: number, problems: string[],
 *   notes: string[]}} result
 */
function report({ id, name, types, exemplars, added, problems, notes }) {
  const link = element("a", { href: `/catalogs/${id}/` }, name);
  const holds = ` holds ${exemplars} calls of ${types} types. Added now: ${added}.`;
  outcome.replaceChildren(element("p", { class: "notice good" }, link, holds));
  if (problems.length)
    outcome.append(element("div", { class: "notice warn" }, "These were left out:", listOf(problems)));
  if (notes.length) outcome.append(element("div", { class: "notice" }, "Also:", listOf(notes)));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  try {
    const data = filledForm();
    bar.hidden = false;
    outcome.textContent = "Uploading…";
    const job = await upload(form.action, data, (share) => (bar.value = share));
    // Screen readers have the bar, and would speak every change of the figure.
    const done = element("span", { "aria-hidden": "true" });
    outcome.replaceChildren(element("p", {}, "Importing… ", done, "This goes on if you leave the page."));
    /** @param {number} share */
    const advance = (share) => {
      bar.value = share;
      done.textContent = `${Math.floor(100 * share)}% done. `;
    };
    advance(0);
    report(await jobResult(job.id, advance));
  } catch (error) {
    outcome.replaceChildren(element("p", { class: "notice bad" }, error instanceof Error ? error.message : ""));
  } finally {
    bar.hidden = true;
    button.disabled = false;
  }
});
