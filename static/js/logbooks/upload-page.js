/** Sends scanned files one at a time, so that there can be any number and a refused one costs no other. */

import { upload } from "../toolkit/api.js";
import { element, find } from "../toolkit/dom.js";
import { followJobs } from "../toolkit/live-parts.js";

const form = find("#page-upload", HTMLFormElement);
const input = find("input", HTMLInputElement, form);
const progress = find("progress", HTMLProgressElement, form);
const status = find("[role=status]", HTMLElement, form);
const largest = Number(form.dataset.largest);

/** @param {File} file @param {(share: number) => void} onProgress */
async function send(file, onProgress) {
  if (file.size > largest) throw new Error(`it is larger than ${largest / 2 ** 20} MB; split it`);
  const body = new FormData();
  body.append("file", file);
  await upload(form.action, body, onProgress);
}

input.addEventListener("change", async () => {
  const files = [...(input.files ?? [])];
  const summary = element("p");
  let sent = 0;
  status.replaceChildren(summary);
  [input.disabled, progress.hidden] = [true, false];
  for (const [done, file] of files.entries()) {
    summary.textContent = `Sending ${file.name}, ${done + 1} of ${files.length}. Keep this page open.`;
    try {
      await send(file, (share) => (progress.value = (done + share) / files.length));
      sent += 1;
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      status.append(element("p", { class: "notice bad" }, message.startsWith(file.name) ? message : `${file.name}: ${message}`));
    }
  }
  summary.textContent = `${sent} of ${files.length} sent.`;
  [input.disabled, progress.hidden, input.value] = [false, true, ""];
  find("#scanned-pages", HTMLElement).toggleAttribute("data-busy", true);
  followJobs();
});
addEventListener("beforeunload", (event) => input.disabled && event.preventDefault());
