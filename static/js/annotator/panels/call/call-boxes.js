/** Everybody's box round the selected call, and an expert's joining and parting. */

import { element, find, refiller } from "../../../toolkit/dom.js";
import { join, part } from "../../../toolkit/edits.js";
import { formatTime } from "../../../toolkit/format.js";
import { titleOf } from "../../../toolkit/canvas/boxes.js";

/** @import {Annotation} from "../../../toolkit/types.js" */

/** The furthest that a call may be, to be offered for joining. */
const NEAR_S = 1;

/** @param {import("../../annotator.js").Annotator} annotator */
export function installCallBoxes({ panel, store, selection, editor, may, say }) {
  const section = find("#boxes-section", HTMLElement);
  const show = refiller(section);
  /** @param {string} words @param {() => unknown} onclick @param {boolean} [pressed] */
  const button = (words, onclick, pressed) =>
    element("button", { class: "small", "aria-pressed": pressed?.toString(), onclick }, words);

  /** @param {Annotation} box */
  const update = (box) => {
    const { lead, boxes } = store.callOf(box);
    const others = boxes.filter(({ id }) => id !== box.id);
    const near = (may.verify ? store.calls : []).filter(
      ({ lead: { call, channel, start_s, end_s } }) =>
        call !== box.call && channel === box.channel && start_s < lead.end_s + NEAR_S && end_s > lead.start_s - NEAR_S,
    );
    const people = boxes.map((each) => {
      const title = titleOf({ ...each, status: each === lead ? lead.status : "unverified" });
      return button(`${each.author || "imported"}: ${title}`, () => selection.select(each.id), each.id === box.id);
    });
    const parting = button("Part this box from the call", () => {
      editor.make("part", part(box, others[0].id));
      say("This box is now a call of its own.");
    });
    const joinings = near.map(({ lead: other }) =>
      button(`Join to ${titleOf(other, "the call")} at ${formatTime(other.start_s)}`, () => {
        editor.make("join", join(box, other.id));
        say("These are now one call.");
      }),
    );
    show([box.id, boxes, near], () => [
      others.length > 0 && element("div", { class: "row" }, ...people),
      may.verify &&
        others.length + near.length > 0 &&
        element("div", { class: "row regrouping" }, others.length > 0 && parting, ...joinings),
    ]);
  };
  panel.add({ order: 5, element: section, update }, store.changed);
}
