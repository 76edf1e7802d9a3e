/** Labelling many of the calls that a search found at once. */

import { find } from "../toolkit/dom.js";
import { draw, patch } from "../toolkit/edits.js";
import { outbox, steps } from "../toolkit/saving.js";

/** @import {CallTile} from "../toolkit/calls/call-tile.js" */

/**
 * The edit that labels a found call. It is refused if the call has had a verdict since it was shown.
 * @param {CallTile} tile @param {object} label
 */
function labelling({ annotation, found }, label) {
  if (annotation) return patch(annotation, label, { call_status: annotation.call_status });
  const { channel, start_s, end_s, low_hz, high_hz } = found;
  return draw(found, { channel, start_s, end_s, low_hz, high_hz, ...label, call_status: "proposed" }, found.id);
}

/** @returns {(tiles: CallTile[]) => void} gives the bar the calls to work on */
export function installLabellingBar() {
  const bar = document.querySelector("#labelling");
  if (!(bar instanceof HTMLFormElement)) return (tiles) => tiles.forEach(({ tick }) => (tick.hidden = true));
  const [apply, undo, all] = ["#apply", "#undo", "#choose-all"].map((id) => find(id, HTMLButtonElement));
  const note = find("#labelled", HTMLElement);
  /** @type {CallTile[]} */
  let tiles = [];
  const ticked = () => tiles.filter(({ tick }) => tick.checked);
  const update = () => {
    const verified = ticked().filter(({ state }) => state === "verified").length;
    apply.textContent = `Label ${ticked().length} ticked${verified ? `, ${verified} of them verified` : ""}`;
    apply.disabled = !ticked().length;
    all.textContent = ticked().length ? "Tick none" : "Tick all";
    undo.hidden = !steps.done.length;
  };

  document.addEventListener("change", update);
  steps.changed.on(update);
  outbox.refused.on(() => (note.textContent = ""));
  all.addEventListener("click", () => {
    const checked = !ticked().length;
    for (const tile of tiles) tile.tick.checked = checked && tile.waiting;
    const left = checked ? tiles.filter((tile) => !tile.waiting && !tile.tick.disabled).length : 0;
    note.textContent = left ? `Left out: ${left} with a verdict. Tick any that you mean to relabel.` : "";
    update();
  });
  bar.addEventListener("submit", (event) => {
    event.preventDefault();
    const [{ value, text }] = find("#label", HTMLSelectElement).selectedOptions;
    const edits = ticked().map((tile) => labelling(tile, { label: Number(value), label_name: text }));
    for (const { tick } of tiles) tick.checked = false;
    if (edits.length) steps.make("label", edits);
    note.textContent = `${edits.length} labelled.`;
  });
  undo.addEventListener("click", () =>
    steps.undo((outcome, { edits }) => {
      const words = { waiting: "Undoing…", done: `${edits.length} taken back.`, refused: "Not all were taken back." };
      note.textContent = words[outcome];
    }),
  );
  return (found) => {
    tiles = found;
    bar.hidden = !tiles.length;
    update();
  };
}
