/** Selecting rows of the table of recordings: one, a run with Shift, the page, or all that match. */

import { formatCount } from "../toolkit/format.js";

const form = /** @type {HTMLFormElement} */ (document.getElementById("recording-table"));
/** @param {string} selector */
const inputs = (selector) => [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll(selector))];
const rows = inputs("[name=ids]");
const [wholePage] = inputs("thead input");
const [matching] = inputs("[name=all]");
let last = -1;

function show() {
  const ticked = rows.filter((row) => row.checked).length;
  wholePage.checked = ticked === rows.length;
  wholePage.indeterminate = ticked > 0 && !wholePage.checked;
  matching.checked &&= wholePage.checked;
  const count = matching.checked ? Number(matching.dataset.count) : ticked;
  form.querySelector("[role=status]")?.replaceChildren(`${formatCount(count, "recording")} selected`);
  form.querySelector("button")?.toggleAttribute("disabled", !count);
}

rows.forEach((row, index) =>
  row.addEventListener("click", (event) => {
    if (event.shiftKey && last >= 0) {
      for (const each of rows.slice(Math.min(last, index), Math.max(last, index) + 1)) each.checked = row.checked;
    }
    last = index;
    show();
  }),
);
for (const box of [wholePage, matching]) {
  box.addEventListener("change", () => {
    for (const row of rows) row.checked = box.checked;
    show();
  });
}
addEventListener("pageshow", show);
show();
