/** What every page does: play cards, ignore double clicks, and close menus. */

import "./toolkit/page/double-clicks.js";
import "./toolkit/page/readiness.js";
import "./toolkit/calls/cards.js";

/** @param {EventTarget | null} [except] */
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(except instanceof Node && menu.contains(except))) menu.removeAttribute("open");
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape" || !document.querySelector("details.menu[open]")) return;
    // That is all that this press does.
    event.preventDefault();
    document.activeElement?.closest("details.menu")?.querySelector("summary")?.focus();
    closeMenus();
  },
  true,
);
