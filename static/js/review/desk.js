/** What the queue and the grid share: the filters, the messages, the state of saving and the list of keys. */

import { counted } from "../annotator/format.js";
import { Commands } from "../annotator/commands.js";
import { keyCap } from "../keys.js";
import { element, find, pageData } from "../dom.js";
import { Verdicts } from "./verdicts.js";

export const commands = new Commands();
export const verdicts = new Verdicts(pageData("username"));

/** Tells what was just done. @param {string} text */
export function say(text) {
  find("#said", HTMLElement).textContent = text;
}

/** Tells of a failure, until it is dismissed. @param {string} text @param {...HTMLElement} actions */
export function warn(text, ...actions) {
  const dismiss = element("button", { class: "small" }, "Dismiss");
  const buttons = element("span", { class: "row" }, ...actions, dismiss);
  const notice = element("div", { class: "notice bad row spread", role: "alert" }, element("span", {}, text), buttons);
  buttons.onclick = () => notice.remove();
  find("#warnings", HTMLElement).append(notice);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** The page's filters, as a query. @param {Record<string, string | number | null>} [more] */
export function filtered(more = {}) {
  const given = [...new URLSearchParams(location.search), ...Object.entries(more)].filter(([, value]) => value);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

function showSaving() {
  const { unsaved, obstacle } = verdicts;
  const held = find("#held-up", HTMLElement);
  find("#saving", HTMLElement).textContent = unsaved ? `Saving ${unsaved}…` : "All saved";
  held.hidden = !obstacle;
  if (!obstacle) return;
  const signIn = element("a", { href: "/accounts/login/", target: "_blank" }, "Sign in again in a new tab.");
  const kept = ` Keep this page open: it holds ${counted(unsaved, "unsaved verdict")}, and keeps trying.`;
  held.replaceChildren(obstacle.status === 401 ? signIn : obstacle.message, kept);
}

function showKeys() {
  const rows = [...commands.groups.values()].flat().filter(({ keys }) => keys.length);
  const entries = rows.flatMap(({ keys, does }) => [
    element("dt", {}, ...keys.map((key) => element("kbd", {}, keyCap(key)))),
    element("dd", {}, does),
  ]);
  find("#keys dl", HTMLElement).replaceChildren(...entries);
  find("#keys", HTMLDialogElement).showModal();
}

/** Call once the page has added its own commands. */
export function openDesk() {
  const filters = find("#filters", HTMLFormElement);
  filters.addEventListener("change", async () => {
    await verdicts.settled();
    filters.requestSubmit();
  });
  verdicts.changed.on(showSaving);
  commands.add("Help", [{ id: "keys", keys: ["?"], does: "List the keys", run: showKeys }]);
  commands.refresh();
  // A button that was clicked would otherwise take the next Space or Enter for itself.
  find("main", HTMLElement).addEventListener("click", ({ detail, target }) => {
    if (detail && target instanceof Element) target.closest("button")?.blur();
  });
}
