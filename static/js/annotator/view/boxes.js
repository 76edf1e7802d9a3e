/** How annotations look on a spectrogram. */

import { drawTag, INK, strokeWithEdge, TAG_HEIGHT } from "./ink.js";
import { clamp, overlaps } from "./scale.js";

/** @import {Annotation, Bounds, Span} from "../types.js" */
/** @import {Scale} from "./scale.js" */

/** A narrower box would hide its own call, and becomes a mark on the top edge. */
const NARROWEST_BOX_PX = 7;
const NARROWEST_TAGGED_PX = 16;
const MARK_HEIGHT = 7;

const STATUS_SIGNS = { unverified: "", verified: "✓ ", uncertain: "~ ", rejected: "✕ " };

/**
 * A label with its signs, such as "✓ N04" or "N04?".
 * @param {Pick<Annotation, "status" | "label_name" | "unsure">} call
 */
export function titleOf({ status, label_name, unsure }, unlabelled = "Unlabelled") {
  return `${STATUS_SIGNS[status]}${label_name || unlabelled}${unsure ? "?" : ""}`;
}

/** @param {Annotation} call @param {boolean} overdue whether unsaved work is worth pointing out */
export function colourOf(call, overdue) {
  if (call.unsaved && overdue) return INK.unsaved;
  return call.status === "verified" ? INK.verified : call.status === "rejected" ? INK.muted : INK.plain;
}

/**
 * A box's edges, cut off just outside the canvas: dashing a line miles long is slow.
 * @param {Scale} scale @param {Bounds} box
 */
function visibleEdges(scale, box) {
  const { left, right, top, bottom } = scale.edges(box);
  const [x, toX] = [left, right].map((edge) => Math.round(clamp(edge, -20, scale.width + 20)));
  const [y, toY] = [top, bottom].map((edge) => Math.round(clamp(edge, -20, scale.height + 20)));
  return { x, y, width: toX - x, height: toY - y };
}

/** Where a box's tag goes: on top of it, or inside if there is no room. @param {{x: number, y: number}} corner */
function tagPlace({ x, y }) {
  return [Math.max(x, 0), y >= TAG_HEIGHT ? y - TAG_HEIGHT : Math.max(y, 0)];
}

/**
 * Marks spans on a horizontal line, skipping those that the last mark already covers.
 * @template {Span} T
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {T[]} spans in order of time
 * @param {number} y @param {number} height @param {(span: T) => string} colour
 */
export function drawMarks(context, scale, spans, y, height, colour) {
  let covered = -Infinity;
  for (const span of spans) {
    const left = Math.floor(Math.max(scale.x(span.start_s), -1));
    const right = Math.max(Math.round(Math.min(scale.x(span.end_s), scale.width)), left + 2);
    if (right <= covered) continue;
    context.fillStyle = colour(span);
    context.fillRect(left, y, right - left, height);
    covered = right;
  }
}

/**
 * Draws any number of calls. Those without a label are dashed.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale
 * @param {Annotation[]} calls in order of time
 * @param {boolean} overdue
 */
export function drawBoxes(context, scale, calls, overdue) {
  const visible = calls.filter((call) => overlaps(call, scale.view));
  const crowded = visible.length > scale.width / NARROWEST_BOX_PX;
  /** @param {Annotation} call */
  const narrow = ({ start_s, end_s }) =>
    (end_s - start_s) / scale.secondsPerPixel < NARROWEST_BOX_PX && (crowded || start_s < end_s);

  const marks = visible.filter(narrow);
  drawMarks(context, scale, marks, 0, MARK_HEIGHT + 1, () => INK.edge);
  drawMarks(context, scale, marks, 0, MARK_HEIGHT, (call) => colourOf(call, overdue));

  const boxes = visible.filter((call) => !narrow(call)).map((call) => ({ call, ...visibleEdges(scale, call) }));
  for (const { call, x, y, width, height } of boxes) {
    context.setLineDash(call.label === null && !crowded ? [5, 4] : []);
    context.strokeStyle = INK.edge;
    if (!crowded) context.strokeRect(x + 1.5, y + 1.5, width - 2, height - 2);
    context.strokeStyle = colourOf(call, overdue);
    context.strokeRect(x + 0.5, y + 0.5, width, height);
  }
  let lastTag = { right: -Infinity, y: 0 };
  for (const box of crowded ? [] : boxes) {
    const text = tagOf(box.call, overdue);
    const [x, y] = tagPlace(box);
    const hidden = x < lastTag.right && Math.abs(y - lastTag.y) < TAG_HEIGHT;
    if (!text || hidden || (box.width && box.width < NARROWEST_TAGGED_PX)) continue;
    lastTag = { right: x + drawTag(context, text, x, y, colourOf(box.call, overdue)), y };
  }
}

/** @param {Annotation} call @param {boolean} overdue */
export function tagOf(call, overdue) {
  return [titleOf(call, "").trim(), call.unsaved && overdue ? "unsaved" : ""].filter(Boolean).join(" · ");
}

/**
 * Draws one box so that it stands out.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Bounds} box
 * @param {{colour: string, tag: string, handles?: boolean, dashed?: boolean}} look
 */
export function drawOutline(context, scale, box, { colour, tag, handles = false, dashed = false }) {
  if (!overlaps(box, scale.view)) return;
  const edges = visibleEdges(scale, box);
  const { x, y, width, height } = edges;
  context.setLineDash(dashed ? [6, 5] : []);
  context.beginPath();
  context.rect(x, y, width, height);
  strokeWithEdge(context, colour, 2);
  context.setLineDash([]);
  const [tagX, tagY] = tagPlace(edges);
  if (tag) drawTag(context, tag, tagX - 1, tagY, colour);
  if (!handles || width < NARROWEST_TAGGED_PX) return;
  for (const across of [0, 0.5, 1]) {
    for (const down of box.low_hz === null ? [0.5] : [0, 0.5, 1]) {
      if ((across === 0.5 && down === 0.5) || (tag && !across && !down)) continue;
      context.beginPath();
      context.arc(x + across * width, y + down * height, 3.5, 0, 2 * Math.PI);
      strokeWithEdge(context, colour, 1);
      context.fillStyle = colour;
      context.fill();
    }
  }
}
