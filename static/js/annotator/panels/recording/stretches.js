/** Stretches in which every call has been annotated. */

import { element, find, refiller } from "../../../toolkit/dom.js";
import { dismiss } from "../../../toolkit/edits.js";
import { formatCount, formatTime } from "../../../toolkit/format.js";
import { drawMarks } from "../../../toolkit/canvas/boxes.js";
import { INK } from "../../../toolkit/canvas/ink.js";
import { normaliseBox } from "../../../toolkit/canvas/bounds.js";
import { coveredSeconds } from "../../work/coverage.js";
import { remarkItem } from "./notes.js";

/** @import {Proposal, Span, Stretch} from "../../../toolkit/types.js" */

const BAND_PX = 4;
/** The least score of a likely proposal. */
const LIKELY = 0.5;

/** @param {Span} outer @param {Span} inner */
function holdsHalf(outer, { start_s, end_s }) {
  const middle_s = (start_s + end_s) / 2;
  return outer.start_s <= middle_s && middle_s <= outer.end_s;
}

/** @param {Span} span */
function spell({ start_s, end_s }) {
  return `${formatTime(start_s, 1)} to ${formatTime(end_s, 1)}`;
}

/** @param {import("../../annotator.js").Annotator} annotator */
export function installStretches(annotator) {
  const { store, settings, stage, overview, viewport, editor, commands, recording, outbox, feed, may, say } = annotator;
  const stretches = () =>
    store.stretches
      .filter(({ channel }) => channel === settings.values.channel)
      .sort((one, other) => one.start_s - other.start_s);

  /** @type {import("../../../toolkit/canvas/surface.js").Layer} */
  const layer = {
    order: 20,
    draw: (context, scale) =>
      drawMarks(context, scale, stretches(), scale.height - BAND_PX, BAND_PX, () => INK.verified),
  };
  for (const surface of [stage, overview]) surface.add(layer, store.changed);

  const show = refiller(find("#stretches", HTMLElement));
  /** @param {Stretch} stretch */
  const item = (stretch) => {
    const go = () => viewport.glide({ ...viewport.target, start_s: stretch.start_s, end_s: stretch.end_s });
    return remarkItem(
      annotator,
      stretch,
      element("button", { class: "small quiet", onclick: go }, spell(stretch)),
      stretch.author,
    );
  };
  const update = () => {
    const marked = stretches();
    const share = Math.floor((100 * coveredSeconds(marked)) / recording.duration_s + 0.01);
    const summary = marked.length
      ? `${share}% of this channel is fully annotated.`
      : "No stretch is marked as fully annotated.";
    find("#stretches-share", HTMLElement).textContent = `${share}%`;
    show([marked, outbox.overdue], () => [
      element("p", { class: "muted" }, summary),
      marked.length > 0 && element("ul", { class: "remarks" }, ...marked.map(item)),
    ]);
  };
  for (const { changed } of [store, settings, feed]) changed.on(update);
  update();

  if (!may.annotate) return;
  const question = find("#open-proposals", HTMLDialogElement);
  const mark = () => {
    const inFile = { ...viewport.limits, first_s: 0, last_s: recording.duration_s };
    const { start_s, end_s } = normaliseBox(viewport.target, inFile);
    if (start_s === end_s) return;
    if (stretches().some((stretch) => stretch.start_s <= start_s && stretch.end_s >= end_s))
      return say("This is already marked.");
    const { channel, proposal_threshold } = settings.values;
    /** @param {Proposal[]} dismissed */
    const save = (dismissed) => {
      const dismissals = dismissed.map((each) => dismiss(each));
      editor.add("stretches", { channel, start_s, end_s }, dismissals);
      const caution = feed.scan?.stage === "finding" ? " The scan is not done, and may yet propose calls in it." : "";
      say(`${spell({ start_s, end_s })} is marked as fully annotated.${caution}`);
    };
    // The likely ones count even while they are not on show.
    const least = Math.min(proposal_threshold, LIKELY);
    const open = store.proposals.filter(
      (each) => each.channel === channel && each.score >= least && holdsHalf({ start_s, end_s }, each),
    );
    if (!open.length) return save([]);
    find("h2", HTMLElement, question).textContent = `${formatCount(open.length, "proposal")} in view, still open`;
    find("form", HTMLFormElement, question).onsubmit = ({ submitter }) => {
      const answer = submitter?.getAttribute("value");
      if (answer === "dismiss") save(open);
      if (answer !== "look") return;
      settings.show({ proposal_threshold: least });
      commands.run("next-proposal");
    };
    question.showModal();
  };
  commands.add("Annotating", [
    { id: "complete", keys: ["Shift+m"], does: "Mark the view as fully annotated", run: mark },
  ]);
}
