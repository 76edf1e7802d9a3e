/** From the selected call to a search by its sound. */

import { element } from "../../../toolkit/dom.js";

/** @param {import("../../annotator.js").Annotator} annotator */
export function installSimilarCalls({ panel, commands, selection, say }) {
  const link = element("a", { target: "_blank" }, "Find more like this");
  const section = element(
    "section",
    { class: "row spread small", "aria-label": "Search" },
    link,
    element("kbd", {}, "/"),
  );
  panel.add({ order: 45, element: section, update: ({ id }) => (link.href = `/search/?call=${id}`) });
  const run = () => (selection.annotation ? link.click() : say("Select or draw a call first."));
  commands.add("Annotating", [{ id: "similar", keys: ["/"], does: "Find more like this call, in a new tab", run }]);
}
