/** What every page does: play cards, mark where you are, and close menus. */

import "./cards.js";

for (const link of document.querySelectorAll(".site-nav a")) {
  if (location.pathname.startsWith(link.getAttribute("href") ?? "")) link.setAttribute("aria-current", "page");
}

/** @param {EventTarget | null} [except] */
function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(except instanceof Node && menu.contains(except))) menu.removeAttribute("open");
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());
