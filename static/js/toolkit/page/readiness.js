/**
 * Marks the page as `data-ready` once its scripts have run. Until then site.css dims and disarms each control that
 * needs one. A form that only a script can send has `method="dialog"`, so that the browser itself sends it nowhere.
 */

import { element } from "../dom.js";

let failed = false;

addEventListener("error", ({ target }) => (failed ||= target instanceof HTMLScriptElement), true);
// Every module of the page has run by then.
addEventListener("DOMContentLoaded", () => {
  if (!failed) return void (document.documentElement.dataset.ready = "");
  const again = element("a", { href: location.pathname + location.search }, "Load it again");
  const words = "Part of this page did not arrive, so some buttons do not work. ";
  document.querySelector("main")?.prepend(element("p", { class: "notice bad", role: "alert" }, words, again));
});
