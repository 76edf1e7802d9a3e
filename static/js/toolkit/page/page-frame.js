/** The frame of a page of calls: its filters, messages, undo and list of keys. */

import { element, find } from "../dom.js";
import { Commands, keyList } from "./commands.js";
import { outbox, steps } from "../saving.js";
import { undoReporter } from "../undo.js";

export const commands = new Commands();

/** Tells what was just done. @param {string} text */
export function say(text) {
  find("#said", HTMLElement).textContent = text;
}

/**
 * Ends the wait for calls or, given an error, says why none came.
 * @param {unknown} [error] @param {() => void} [retry]
 */
export function finishLoading(error, retry) {
  const loading = find("#loading", HTMLElement);
  loading.hidden = !error;
  const again = element("button", { class: "small", onclick: retry }, "Try again");
  if (error instanceof Error) loading.replaceChildren(`The calls could not be loaded. ${error.message} `, again);
}

/** The page's filters, as a query. @param {Record<string, string | number | null>} [more] */
export function filterQuery(more = {}) {
  const given = [...new URLSearchParams(location.search), ...Object.entries(more)].filter(([, value]) => value);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

function showKeys() {
  find("#keys dl", HTMLElement).replaceChildren(...keyList([...commands.groups.values()].flat()));
  find("#keys", HTMLDialogElement).showModal();
}

/** Sets up the filters, undo and the list of keys. Call it once the page has added its own commands. */
export function installPageFrame() {
  const filters = find("#filters", HTMLFormElement);
  filters.addEventListener("change", ({ target }) => {
    if (target instanceof Element && !target.closest("dialog")) filters.requestSubmit();
  });
  outbox.refused.on(() => say(""));
  const undo = () => steps.undo(undoReporter("undo", say));
  steps.changed.on(() => commands.refresh());
  commands.add("Help", [
    { id: "undo", keys: ["z", "Ctrl+z"], does: "Undo", run: undo, enabled: () => steps.done.length > 0 },
    { id: "keys", keys: ["?"], does: "List the keys", run: showKeys },
  ]);
  commands.refresh();
  // A button that was clicked would otherwise take the next Space or Enter for itself.
  find("main", HTMLElement).addEventListener("click", ({ detail, target }) => {
    if (detail && target instanceof Element) target.closest("button")?.blur();
  });
}
