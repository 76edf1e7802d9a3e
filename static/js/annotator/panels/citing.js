/** "Cite" in the annotator: the selected call, the moment at the cursor, and the segment that holds it. */

import { element, find } from "../../toolkit/dom.js";
import { showCitations } from "../../toolkit/page/citations.js";

/** @param {import("../annotator.js").Annotator} annotator */
export function installCiting({ files, selection, player, settings, viewport }) {
  const cite = () => {
    const { start_s, end_s } = viewport.target;
    // With the cursor out of view, it is the first moment in view of the part that the heading names.
    const first_s = Math.max(start_s, files.partAt((start_s + end_s) / 2).start_s);
    const seen_s = player.position_s >= start_s && player.position_s <= end_s ? player.position_s : first_s;
    const { recording, start_s: file_s } = files.at(seen_s);
    const at_s = Math.min(Math.max(seen_s - file_s, 0), recording.duration_s);
    const query = { recording: recording.id, at_s, channel: settings.values.channel };
    showCitations([
      ...(selection.id ? [{ title: "The selected call", query: { call: selection.id } }] : []),
      { title: "This moment", query },
      { title: "All of this part", query: { segment: "true", ...query } },
    ]);
  };
  find("#figure-menu", HTMLElement).after(element("button", { type: "button", class: "tool", onclick: cite }, "Cite"));
}
