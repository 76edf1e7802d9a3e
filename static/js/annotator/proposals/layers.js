/** How proposals look: bare corners, so that nobody takes one for a person's box. */

import { drawMarks, drawTags } from "../../toolkit/canvas/boxes.js";
import { INK, strokeWithEdge } from "../../toolkit/canvas/ink.js";
import { overlaps } from "../../toolkit/canvas/scale.js";

/** @import {Scale} from "../../toolkit/canvas/scale.js" */
/** @import {Proposal} from "../../toolkit/types.js" */

const PROPOSED = "#8fb8ff";
const OTHER = "#c9ccd4";
/** The score from which a box counts as an orca's call. */
const LIKELY = 0.5;
const CORNER_PX = 12;
const NARROWEST_PX = 7;
const NARROWEST_TAGGED_PX = 50;
const MARK_PX = 5;

/** @param {Proposal} proposal */
export const isOtherSound = ({ score }) => score < LIKELY;
/** @param {Proposal} proposal */
const colourOf = (proposal) => (isOtherSound(proposal) ? OTHER : PROPOSED);

/**
 * @param {CanvasRenderingContext2D} context @param {Scale} scale
 * @param {Proposal[]} proposals in order of time
 * @param {string | undefined} focused the id of the one that the keys act on
 * @param {(proposal: Proposal) => string} title
 */
export function drawProposals(context, scale, proposals, focused, title) {
  const visible = proposals.filter((proposal) => overlaps(proposal, scale.view));
  /** @param {Proposal} proposal */
  const narrow = ({ id, start_s, end_s }) => id !== focused && (end_s - start_s) / scale.secondsPerPixel < NARROWEST_PX;
  drawMarks(context, scale, visible.filter(narrow), scale.height - MARK_PX, MARK_PX, colourOf);
  /** @param {Proposal} proposal @param {string} colour */
  const tagsOf = (proposal, colour) => [{ text: title(proposal), colour, comments: proposal.comments }];
  /** @type {import("../../toolkit/canvas/boxes.js").TagRoom[]} */
  const taken = [];
  for (const proposal of visible.filter((each) => !narrow(each))) {
    const { left, right, ...edges } = scale.edges(proposal);
    const [top, bottom] = [Math.max(edges.top, 1), Math.min(edges.bottom, scale.height - 1)];
    const arm = Math.min(CORNER_PX, (right - left) / 3, (bottom - top) / 3);
    context.beginPath();
    for (const x of [left, right]) {
      for (const y of [top, bottom]) {
        context.moveTo(x + (x === left ? arm : -arm), y);
        context.lineTo(x, y);
        context.lineTo(x, y + (y === top ? arm : -arm));
      }
    }
    const colour = proposal.id === focused ? INK.selected : colourOf(proposal);
    strokeWithEdge(context, colour, proposal.id === focused ? 3 : 1.5);
    if (proposal.id === focused || (right - left <= NARROWEST_TAGGED_PX && !proposal.comments)) continue;
    drawTags(context, scale, [proposal], tagsOf(proposal, colour), taken);
  }
  for (const proposal of visible.filter(({ id }) => id === focused)) {
    drawTags(context, scale, [proposal], tagsOf(proposal, INK.selected));
  }
}

/**
 * Bars along the foot of the overview, as high as the share of each part that calls fill.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {number[]} activity from 0 to 255
 */
export function drawActivity(context, { width, height }, activity) {
  const step = width / activity.length;
  context.fillStyle = `${PROPOSED}c0`;
  activity.forEach((share, part) => {
    const bar = share && 2 + (0.2 * height * share) / 255;
    context.fillRect(part * step, height - bar, Math.max(step - 1, 1), bar);
  });
}
