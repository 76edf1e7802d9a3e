/** From the selected call to a search by its sound. */

import { find } from "../../../toolkit/dom.js";

/** @param {import("../../annotator.js").Annotator} annotator */
export function installSimilarCalls({ commands, selection, say }) {
  const link = find("#similar", HTMLAnchorElement);
  selection.changed.on(() => (link.href = `/search/?call=${selection.id}`));
  const run = () => (selection.annotation ? link.click() : say("Select or draw a call first."));
  commands.add("Annotating", [{ id: "similar", keys: ["/"], does: "Find more like this call, in a new tab", run }]);
}
