/** How annotations look on a spectrogram. */

import { opinionsOf } from "../calls/boxed-calls.js";
import { drawBubble, drawTag, INK, strokeWithEdge, TAG_HEIGHT, tagWidth } from "./ink.js";
import { clamp, overlaps } from "./scale.js";

/** @import {Annotation, Bounds, Span} from "../types.js" */
/** @import {BoxedCall} from "../calls/boxed-calls.js" */
/** @import {Scale} from "./scale.js" */
/** @typedef {{text: string, colour: string, comments?: number}} Tag */
/** @typedef {{left: number, right: number, y: number}} TagRoom */

/** The narrowest box that is outlined. A narrower one would hide its own call, and becomes a mark on the top edge. */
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

/** The step in hue from one label's id to the next: the golden angle, which keeps a catalog's hues far apart. */
const HUE_STEP = 137.508;

/** A light colour, to carry dark text and show on a dark picture. @param {number | null} label */
function labelColour(label) {
  return label === null ? INK.plain : `hsl(${Math.round(label * HUE_STEP) % 360} 90% ${68 + 9 * (label % 3)}%)`;
}

/** @param {BoxedCall} call @param {boolean} overdue whether unsaved work is worth pointing out */
export function colourOf({ status, lead, boxes }, overdue) {
  if (overdue && boxes.some((box) => box.unsaved)) return INK.unsaved;
  return status === "rejected" ? INK.muted : labelColour(lead.label);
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
 * A call's tags, to go side by side: one for each label, with whose it is if people differ. A verdict marks the first,
 * which also carries the count of comments.
 * @param {BoxedCall} call @param {boolean} overdue
 */
export function tagsOf(call, overdue) {
  const opinions = opinionsOf(call);
  const unsaved = overdue && call.boxes.some((box) => box.unsaved);
  return opinions.map((box, place) => {
    const title = titleOf({ ...box, status: place ? "unverified" : call.status }, "").trim();
    const text = [title, opinions.length > 1 && box.author, !place && unsaved && "unsaved"].filter(Boolean).join(" · ");
    const comments = place ? 0 : call.comments;
    return { text, comments, label: box.label, colour: place ? labelColour(box.label) : colourOf(call, overdue) };
  });
}

/**
 * The room that a call's tags take above all its boxes. At the picture's right edge they move left, to be read whole.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Bounds[]} boxes @param {Tag[]} tags
 * @returns {TagRoom & {corner: number}} with the boxes' own left edge
 */
function roomFor(context, scale, boxes, tags) {
  const edges = boxes.map((box) => visibleEdges(scale, box));
  const [corner, y] = tagPlace({ x: Math.min(...edges.map(({ x }) => x)), y: Math.min(...edges.map(({ y }) => y)) });
  const width = tags.reduce((sum, { text }) => sum + (text ? tagWidth(context, text) + 2 : 0), -2);
  const left = Math.max(Math.min(corner, scale.width - width), 0);
  return { left, right: left + width, y, corner };
}

/**
 * Draws a call's tags, unless their room is `taken`, and adds it to that. The count of comments hangs under them, in
 * the box's corner, and is always drawn.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Bounds[]} boxes @param {Tag[]} tags
 * @param {TagRoom[]} [taken]
 */
export function drawTags(context, scale, boxes, tags, taken = []) {
  const { left, right, y, corner } = roomFor(context, scale, boxes, tags);
  for (const { comments } of tags) if (comments) drawBubble(context, comments, corner + 4, y + TAG_HEIGHT + 4);
  if (right < left) return;
  if (taken.some((room) => left < room.right && room.left < right && Math.abs(y - room.y) < TAG_HEIGHT)) return;
  taken.push({ left, right, y });
  let x = left;
  for (const { text, colour } of tags) if (text) x += drawTag(context, text, x, y, colour) + 2;
}

/**
 * Draws any number of calls. A box without a label is dashed.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale
 * @param {BoxedCall[]} calls in order of time
 * @param {boolean} overdue @param {Annotation | null} selected which is left out, with its call's tags
 */
export function drawCalls(context, scale, calls, overdue, selected) {
  const visible = calls.filter((call) => call.boxes.some((box) => overlaps(box, scale.view)));
  const crowded = visible.length > scale.width / NARROWEST_BOX_PX;
  /** @param {BoxedCall} call */
  const widthOf = ({ lead }) => (lead.end_s - lead.start_s) / scale.secondsPerPixel;
  /** @param {BoxedCall} call */
  const narrow = (call) => widthOf(call) < NARROWEST_BOX_PX && (crowded || widthOf(call) > 0);

  drawCallMarks(context, scale, visible.filter(narrow), MARK_HEIGHT, overdue);
  const wide = visible.filter((call) => !narrow(call));
  for (const call of wide) {
    for (const box of call.boxes.filter(({ id }) => id !== selected?.id).reverse()) {
      const { x, y, width, height } = visibleEdges(scale, box);
      context.setLineDash(box.label === null && !crowded ? [5, 4] : []);
      context.strokeStyle = INK.edge;
      if (!crowded) context.strokeRect(x + 1.5, y + 1.5, width - 2, height - 2);
      const agrees = box.label === null || box.label === call.lead.label;
      context.strokeStyle = agrees ? colourOf(call, overdue) : labelColour(box.label);
      context.strokeRect(x + 0.5, y + 0.5, width, height);
    }
  }
  // The selected call's tags are drawn afterwards, and must cover no other's.
  const chosen = visible.find(({ lead }) => lead.call === selected?.call);
  const taken = chosen ? [roomFor(context, scale, chosen.boxes, tagsOf(chosen, overdue))] : [];
  for (const call of crowded ? [] : wide) {
    const tagged = !widthOf(call) || widthOf(call) >= NARROWEST_TAGGED_PX;
    if (call === chosen || !(tagged || call.comments)) continue;
    const tags = tagsOf(call, overdue).map((tag) => (tagged ? tag : { ...tag, text: "" }));
    drawTags(context, scale, call.boxes, tags, taken);
  }
}

/**
 * Marks calls on the top edge.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {BoxedCall[]} calls
 * @param {number} height @param {boolean} overdue
 */
export function drawCallMarks(context, scale, calls, height, overdue) {
  const spans = calls.map((call) => ({ start_s: call.lead.start_s, end_s: call.lead.end_s, call }));
  drawMarks(context, scale, spans, 0, height + 1, () => INK.edge);
  drawMarks(context, scale, spans, 0, height, ({ call }) => colourOf(call, overdue));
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
