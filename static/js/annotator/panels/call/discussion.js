/** The selected call's thread. It is fetched only while its section is open, since reading it clears the inbox. */

import { find } from "../../../toolkit/dom.js";
import { readDraft } from "../../../toolkit/calls/comment-drafts.js";
import { Thread } from "../../../toolkit/calls/thread.js";

/** @param {import("../../annotator.js").Annotator} annotator */
export function installDiscussion({ panel, selection, commands }) {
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
  commands.add("Seeing", [
    { id: "discuss", keys: ["@"], does: "Discuss the call", run: write },
    { id: "read-comments", keys: [], does: "Read the comments", run: read },
  ]);
}
