/** Notes on the recording as a whole. */

import { element, find, refiller } from "../../../toolkit/dom.js";
import { formatMoment } from "../../../toolkit/format.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Note, Stretch} from "../../../toolkit/types.js" */

/**
 * A note or a stretch in a list.
 * @param {Annotator} annotator @param {Note | Stretch} thing @param {Node} content @param {string} detail
 */
export function remarkItem({ editor, outbox }, thing, content, detail) {
  return element(
    "li",
    {},
    element("div", {}, content, element("div", { class: "muted" }, detail)),
    thing.unsaved && outbox.overdue && element("span", { class: "badge warn" }, "unsaved"),
    thing.can_edit && element("button", { class: "small quiet", onclick: () => editor.remove(thing) }, "Remove"),
  );
}

/** @param {Annotator} annotator */
export function installNotes(annotator) {
  const { store, editor, feed, outbox, may } = annotator;
  const show = refiller(find("#notes", HTMLElement));
  /** @param {Note} note */
  const item = (note) =>
    remarkItem(
      annotator,
      note,
      element("p", { class: "note" }, note.text),
      `${note.author}, ${formatMoment(note.created_at)}`,
    );
  const update = () => {
    const { notes } = store;
    find("#notes-count", HTMLElement).textContent = String(notes.length);
    show([notes.map((note) => [note.id, note.unsaved]), outbox.overdue], () => [
      notes.length
        ? element("ul", { class: "remarks" }, ...notes.map(item))
        : element("p", { class: "muted" }, "No notes on this recording yet."),
    ]);
  };
  for (const { changed } of [store, feed]) changed.on(update);
  update();

  if (!may.annotate) return;
  const text = find("#new-note", HTMLTextAreaElement);
  const form = find("#note-form", HTMLFormElement);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (text.value.trim()) editor.add("notes", { text: text.value.trim() });
    form.reset();
  });
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}
