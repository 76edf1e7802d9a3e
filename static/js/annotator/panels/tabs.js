/** The tabs beside the catalog. */

import { find } from "../../toolkit/dom.js";
import { keyName } from "../../toolkit/page/keys.js";

export function installTabs() {
  const tabs = [...document.querySelectorAll("[role=tab]")].filter((tab) => tab instanceof HTMLElement);
  /** @param {HTMLElement} chosen */
  const choose = (chosen) => {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      find(`#${tab.getAttribute("aria-controls")}`, HTMLElement).hidden = tab !== chosen;
    }
  };
  tabs.forEach((tab) => {
    if (location.hash === `#${tab.getAttribute("aria-controls")}`) choose(tab);
    tab.addEventListener("click", () => choose(tab));
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[keyName(event) ?? ""];
      if (!step) return;
      event.preventDefault();
      const shown = tabs.filter(({ hidden }) => !hidden);
      const next = shown[(shown.indexOf(tab) + step + shown.length) % shown.length];
      choose(next);
      next.focus();
    });
  });
}
