/** A recording's scanned pages, beside the spectrogram. */

import { request } from "../../toolkit/api.js";
import { element, find } from "../../toolkit/dom.js";
import { formatTime } from "../../toolkit/format.js";
import { PageViewer } from "../../toolkit/page/scanned-page-viewer.js";

/** @typedef {{id: number, name: string, url: string, image: string, at_s: number | null}} AttachedPage */

/** @param {import("../annotator.js").Annotator} annotator */
export function installScannedPages({ files, recording, viewport, firstPicture }) {
  const viewer = new PageViewer();
  /** @type {AttachedPage[]} */
  let pages = [];
  const choice = element("select", { "aria-label": "Scanned page", onchange: () => show() });
  const link = element("a", { class: "button small quiet", title: "Open this page by itself" }, "Open");
  const panel = element(
    "section",
    { class: "page-viewer", "aria-label": "Scanned pages", hidden: true },
    element("div", { class: "row" }, choice, ...viewer.buttons, link),
    viewer.sheet,
  );
  const about = { type: "button", class: "tool", title: "Show the scanned pages", hidden: true };
  const button = element("button", { ...about, onclick: () => open(panel.hidden === true) }, "Logbook");
  find(".scope", HTMLElement).after(panel);
  find("#figure-menu", HTMLElement).before(button);

  const show = () => {
    const page = pages[choice.selectedIndex];
    viewer.show(page.image, page.name);
    link.href = page.url;
  };
  /** The page of the latest segment that starts by the middle of the view, or else the first. */
  const likeliest = () => {
    const middle_s = (viewport.target.start_s + viewport.target.end_s) / 2;
    const begun = pages.filter(({ at_s }) => at_s !== null && at_s <= middle_s);
    return begun.sort((a, b) => Number(b.at_s) - Number(a.at_s))[0] ?? pages[0];
  };
  /** @param {boolean} isOpen @param {AttachedPage} [page] */
  const open = (isOpen, page = likeliest()) => {
    panel.hidden = !isOpen;
    button.ariaPressed = String(isOpen);
    find("#annotator", HTMLElement).classList.toggle("with-page", isOpen);
    if (!isOpen) return;
    choice.selectedIndex = pages.indexOf(page);
    show();
  };
  /** @param {string} [wanted] the end of an address that names a page */
  const load = async (wanted) => {
    const { id } = recording;
    const found = await request("GET", `/api/recordings/${id}/pages/`).catch(() => []);
    if (id !== recording.id) return;
    pages = found;
    /** @param {AttachedPage} page */
    const title = ({ name, at_s }) => (at_s === null ? name : `${name} (at ${formatTime(at_s, 0)})`);
    choice.replaceChildren(...pages.map((page) => element("option", {}, title(page))));
    button.hidden = !pages.length;
    const named = pages.find((page) => `#page-${page.id}` === wanted);
    open(pages.length > 0 && (Boolean(named) || !panel.hidden), named);
  };
  const { hash } = location;
  void firstPicture.then(() => load(hash));
  files.shifted.on(() => load());
}
