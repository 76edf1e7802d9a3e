/** The selected call's thread. It is fetched only while its section is open, since reading it clears the inbox. */

import { find } from "../../../toolkit/dom.js";
import { formatCount } from "../../../toolkit/format.js";
import { draftedBoxes, draftsChanged, readDraft } from "../../../toolkit/calls/comment-drafts.js";
import { Thread } from "../../../toolkit/calls/thread.js";

/** @import {Annotator} from "../../annotator.js" */

/**
 * Counts the file's drafts beside its saving status, on a button that opens the first.
 * @param {Annotator} annotator @param {() => void} write
 */
function showDrafts(annotator, write) {
  const { store } = annotator;
  const button = find("#comment-drafts", HTMLButtonElement);
  const drafted = () => draftedBoxes().flatMap((id) => store.get(id) ?? []);
  const update = () => {
    const { length } = drafted();
    button.hidden = !length;
    button.textContent = `${formatCount(length, "comment")} not posted yet`;
  };
  for (const changed of [store.changed, draftsChanged]) changed.on(update);
  button.addEventListener("click", () => {
    annotator.goTo(drafted()[0]);
    write();
  });
}

/** @param {Annotator} annotator */
export function installDiscussion(annotator) {
  const { panel, selection, commands } = annotator;
  const section = find("#discussion", HTMLDetailsElement);
  const thread = new Thread();
  const count = find("#discussion-count", HTMLElement);
  let selected = selection.id;
  const update = () => {
    if (selection.id && selection.id !== selected && readDraft({ call: selection.id })) section.open = true;
    selected = selection.id;
    count.textContent = String(selection.call?.comments || "");
    const box = section.open ? selection.record : null;
    thread.open(box ? { on: { call: box.id }, recording: box.recording, stored: box.version > 0 } : null);
  };
  section.addEventListener("toggle", update);
  selection.changed.on(update);
  panel.add({ order: 35, element: section, evenDeleted: true, update });
  const read = () => {
    section.open = true;
    update();
    section.scrollIntoView({ block: "start" });
  };
  const write = () => {
    read();
    section.querySelector("textarea")?.focus();
  };
  showDrafts(annotator, write);
  commands.add("Seeing", [
    { id: "discuss", keys: ["@"], does: "Discuss the call", run: write },
    { id: "read-comments", keys: [], does: "Read the comments", run: read },
  ]);
}
