/** The dialog behind every "Cite". */

import { request } from "../api.js";
import { element } from "../dom.js";
import { withQuery } from "../urls.js";

/** @typedef {{title: string, query: Record<string, string | number>}} Citable */

/** @param {Citable} citable */
function section({ title, query }) {
  const text = element("p", { class: "citation" }, element("span", { class: "spinner" }));
  const status = element("span", { class: "muted small", role: "status" });
  const buttons = element("div", { class: "row" }, status);
  /** @param {string} name @param {string} words */
  const copier = (name, words) => {
    const onclick = async () => {
      try {
        await navigator.clipboard.writeText(words);
        status.textContent = "Copied.";
      } catch {
        // Only a site with HTTPS may write to the clipboard.
        getSelection()?.selectAllChildren(text);
        status.textContent = "It is selected: copy it with the keyboard or the menu.";
      }
    };
    return element("button", { type: "button", class: "small", onclick }, name);
  };
  request("GET", withQuery("/api/citation/", query)).then(
    (citation) => {
      text.textContent = citation.text;
      buttons.prepend(copier("Copy", citation.text), copier("Copy the address", citation.url));
      if (citation.private) status.textContent = "The address opens only for members while the collection is private.";
    },
    (error) => (text.textContent = error.status === 404 ? "It is not saved yet, or is no longer there." : error.message),
  );
  return element("section", {}, element("h3", {}, title), text, buttons);
}

/** @param {Citable[]} citables */
export function showCitations(citables) {
  const close = element("form", { method: "dialog" }, element("button", { class: "small" }, "Close"));
  const heading = element("div", { class: "row spread" }, element("h2", {}, "Cite"), close);
  const body = element("div", { class: "stack" }, heading, ...citables.map(section));
  const dialog = element("dialog", { class: "citations", "aria-label": "Cite" }, body);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
