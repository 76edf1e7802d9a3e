/** A cell of the matrix shows its examples, and plays them one after another. */

import { playInSequence } from "../toolkit/calls/playlist.js";
import { stopCards } from "../toolkit/calls/cards.js";

/** @param {HTMLAnchorElement} cell */
async function playExamples(cell) {
  stopCards();
  for (const other of document.querySelectorAll(".transitions [aria-current]")) other.ariaCurrent = null;
  cell.ariaCurrent = "true";
  const page = await fetch(cell.href)
    .then((reply) => (reply.ok ? reply.text() : ""))
    .catch(() => "");
  if (!cell.ariaCurrent) return;
  const fresh = new DOMParser().parseFromString(page, "text/html").getElementById("examples");
  const shown = document.getElementById("examples");
  // The page itself says why there are none.
  if (!fresh || !shown) return location.assign(cell.href);
  shown.replaceChildren(...fresh.children);
  history.replaceState(null, "", cell.href);
  shown.scrollIntoView({ block: "nearest" });
  playInSequence([...shown.querySelectorAll(".playable")].filter((each) => each instanceof HTMLElement));
}

for (const cell of document.querySelectorAll(".transitions a")) {
  if (!(cell instanceof HTMLAnchorElement)) continue;
  cell.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void playExamples(cell);
  });
}
