/** The selected call's thread. It is fetched only while its section is open, since reading it clears the inbox. */

import { find } from "../../../toolkit/dom.js";
import { Thread } from "../../../toolkit/calls/thread.js";

/** @param {import("../../annotator.js").Annotator} annotator */
export function installDiscussion({ panel, selection, commands }) {
  const section = find("#discussion", HTMLDetailsElement);
  const thread = new Thread();
  const update = () => {
    const box = section.open ? selection.record : null;
    thread.open(box ? { on: { call: box.id }, recording: box.recording, stored: box.version > 0 } : null);
  };
  section.addEventListener("toggle", update);
  selection.changed.on(update);
  panel.add({ order: 85, element: section, evenDeleted: true, update });
  const write = () => {
    section.open = true;
    update();
    section.scrollIntoView({ block: "nearest" });
    section.querySelector("textarea")?.focus();
  };
  commands.add("Seeing", [{ id: "discuss", keys: ["@"], does: "Discuss the call", run: write }]);
}
