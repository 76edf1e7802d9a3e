/** The calls that boxes make up. The server decides that; changes that it has not seen yet are anticipated here. */

/** @import {Annotation, Status} from "../types.js" */
/**
 * @typedef {{lead: Annotation, boxes: Annotation[], status: Status, comments?: number}} BoxedCall
 *   The lead stands for the call.
 */

/** @param {Annotation[]} boxes in order of time @returns {BoxedCall[]} likewise */
export function callsOf(boxes) {
  /** @type {Map<number | string, Annotation[]>} */
  const groups = new Map();
  for (const box of boxes) groups.set(box.call, [...(groups.get(box.call) ?? []), box]);
  const calls = [...groups.values()].map((group) => {
    const named = group.reduce((one, other) => (other.cursor > one.cursor ? other : one)).lead;
    const judged = group.filter(({ status }) => status !== "unverified");
    const latest = group.reduce((one, other) => ((other.judged ?? 0) > (one.judged ?? 0) ? other : one));
    const candidates = judged.length ? judged : group;
    const lead = latest.judged ? latest : (candidates.find(({ id }) => id === named) ?? candidates[0]);
    return { lead, boxes: [lead, ...group.filter((box) => box !== lead)], status: lead.status };
  });
  return calls.sort((one, other) => one.lead.start_s - other.lead.start_s);
}

/** One box for each label that people have given a call, the standing one first. @param {BoxedCall} call */
export function opinionsOf({ lead, boxes }) {
  const labelled = boxes.filter((box) => box === lead || box.label !== null);
  return labelled.filter((box) => box === labelled.find(({ label }) => label === box.label));
}
