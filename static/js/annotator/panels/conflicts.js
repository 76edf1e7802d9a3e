/** A change of the person's that conflicts with a colleague's: both versions, and the choice between them. */

import { showSaving } from "../../toolkit/alerts.js";
import { formatTime } from "../../toolkit/format.js";
import { drawOutline } from "../../toolkit/canvas/boxes.js";
import { INK } from "../../toolkit/canvas/ink.js";
import { sameBounds } from "../../toolkit/canvas/bounds.js";
import { factsOf } from "../tape/words.js";
import { describeDifferences } from "../work/differences.js";

/** @import {Advice} from "../../toolkit/alerts.js" */
/** @import {Change} from "../../toolkit/outbox.js" */
/** @import {Annotator} from "../annotator.js" */

/** @param {Annotator} annotator @param {Change} change @returns {Advice} */
function adviseOnParts({ outbox, segments }, change) {
  const { problem, fields } = change;
  const typed = factsOf(fields)
    .map(({ name, value }) => `${name} ${value || "none"}`)
    .join("; ");
  const yours = { cut: "a cut", join: "a join", fill: typed }[/** @type {"cut"} */ (fields.action)];
  if (!problem?.conflict || !yours)
    return { lines: [problem?.message, typed && `Yours: ${typed}`], choices: { "Open it": undefined } };
  // With its cut gone, the same fields would land on the part before.
  const stands = fields.action !== "fill" || segments.at(fields.at_s).start_s === fields.at_s;
  return {
    title: "Someone else changed this tape's parts first.",
    lines: [`Theirs are on show. Yours, at ${formatTime(fields.at_s, 0)}: ${yours}.`],
    choices: {
      Discard: undefined,
      "Open it": undefined,
      "Keep theirs": () => outbox.discard(change),
      "Add mine": stands && (() => outbox.retry(change, {}, segments.version)),
    },
  };
}

/** @param {Annotator} annotator @param {Change} change @returns {Advice | undefined} */
function advise(annotator, change) {
  const { store, outbox } = annotator;
  const { target, method, accepts, undoes, problem, fields } = change;
  if (change.recording !== annotator.recording.id) return;
  if (change.kind === "segments") return adviseOnParts(annotator, change);
  const [mine, theirs] = [store.get(target), store.saved(target)];
  const here = { "Open it": undefined, Show: mine && (() => annotator.goTo(mine)) };
  const status = problem?.current?.call_status;
  const decided = problem?.conflict && !undoes && fields.call_status && status && status !== fields.call_status;
  if (decided && (accepts ? status !== "unverified" : theirs?.version === change.version)) {
    const insist = () => outbox.retry(change, { call_status: status });
    return { choices: { [accepts ? "Accept it anyway" : "Use mine"]: insist, ...here } };
  }
  if (!problem?.conflict || undoes || method !== "PATCH" || !mine || !theirs) return { choices: here };

  const deleted = outbox.changesTo(change).findLast((each) => "deleted" in each.fields)?.fields.deleted ?? false;
  const wanted = { ...mine, deleted };
  const yours = describeDifferences(wanted, theirs);
  const revived = theirs.deleted && !("deleted" in fields) && { deleted: false };
  const insist = () => outbox.retry(change, { ...revived, call_status: undefined }, store.saved(target)?.version);
  return {
    title: `Someone else ${theirs.deleted ? "deleted" : "changed"} the call at ${formatTime(mine.start_s)} first.`,
    lines: [
      yours ? `Theirs: ${describeDifferences(theirs, wanted)}` : "They made the same change as you.",
      yours && `Yours: ${yours}`,
      fields.comment && `You wrote: “${fields.comment}”`,
      problem.message,
    ],
    choices: {
      Discard: undefined,
      "Keep theirs": () => outbox.discard(change),
      "Use mine": Boolean(yours) && theirs.can_edit && insist,
      ...here,
    },
  };
}

/** @param {Annotator} annotator */
export function installConflicts(annotator) {
  const { outbox, store, feed, stage, settings } = annotator;
  const update = showSaving(
    (change) => advise(annotator, change),
    () => feed.trouble,
  );
  for (const { changed } of [store, feed, annotator.segments]) changed.on(update);

  stage.add({
    order: 45,
    draw(context, scale) {
      for (const { target, problem } of outbox.changes) {
        const [mine, theirs] = [store.get(target), store.saved(target)];
        if (!problem?.conflict || !mine || theirs?.channel !== settings.values.channel) continue;
        if (mine.deleted !== theirs.deleted ? mine.deleted : !sameBounds(mine, theirs))
          drawOutline(context, scale, theirs, { colour: INK.other, tag: "theirs", dashed: true });
      }
    },
  });
}
