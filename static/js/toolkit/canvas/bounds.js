/** The geometry of drawing, grabbing and dragging boxes. None can leave the open file and those that adjoin it. */

import { clamp, audioExtent } from "./scale.js";

/** @import {Bounds} from "../types.js" */
/** @import {Limits, Scale} from "./scale.js" */
/** @typedef {{x: number, y: number}} Point */
/**
 * @typedef {{time: "start_s" | "end_s" | null, frequency: "low_hz" | "high_hz" | null}} Grip
 *   No edge means the whole box.
 */

/** @param {Bounds} box @returns {Bounds} */
export function boundsOf({ start_s, end_s, low_hz, high_hz }) {
  return { start_s, end_s, low_hz, high_hz };
}

/** @param {Bounds & {channel: number}} one @param {Bounds & {channel: number}} other */
export function sameBounds(one, other) {
  const edges = /** @type {const} */ (["channel", "start_s", "end_s", "low_hz", "high_hz"]);
  return edges.every((edge) => Math.abs((one[edge] ?? -1) - (other[edge] ?? -1)) < 1e-6);
}

/**
 * A box with its edges in order, inside the sound, and rounded to 0.01 ms and 0.1 Hz.
 * @param {Bounds} box @param {Limits} limits
 * @returns {Bounds}
 */
export function normaliseBox(box, limits) {
  /** @param {number} one @param {number} other @param {number[]} range @param {number} decimals */
  const ordered = (one, other, [least, most], decimals) =>
    [Math.min(one, other), Math.max(one, other)].map((edge) => clamp(Number(edge.toFixed(decimals)), least, most));
  const [start_s, end_s] = ordered(box.start_s, box.end_s, audioExtent(limits), 5);
  if (box.low_hz === null || box.high_hz === null) return { start_s, end_s, low_hz: null, high_hz: null };
  const [low_hz, high_hz] = ordered(box.low_hz, box.high_hz, [0, limits.nyquist_hz], 1);
  return { start_s, end_s, low_hz, high_hz };
}

/**
 * The box that a drag draws. A level drag marks a stretch of time, with no frequency bounds.
 * @param {Point} from @param {Point} to @param {Scale} scale @param {Limits} limits
 */
export function boxFromDrag(from, to, scale, limits) {
  const LEVEL_PX = 6;
  const [start_s, end_s] = [from.x, clamp(to.x, 0, scale.width)].map((x) => scale.seconds(x));
  const [low_hz, high_hz] = [from.y, clamp(to.y, 0, scale.height)].map((y) => scale.hertz(y));
  const band = Math.abs(to.y - from.y) < LEVEL_PX ? { low_hz: null, high_hz: null } : { low_hz, high_hz };
  return normaliseBox({ start_s, end_s, ...band }, limits);
}

/**
 * The box after its grip has moved.
 * @param {Bounds} box @param {Grip} grip @param {number} seconds @param {number} hertz @param {Limits} limits
 */
export function draggedBox(box, grip, seconds, hertz, limits) {
  const moved = boundsOf(box);
  if (grip.time) moved[grip.time] += seconds;
  if (grip.frequency) moved[grip.frequency] = (box[grip.frequency] ?? 0) + hertz;
  if (!grip.time && !grip.frequency) {
    const [first_s, last_s] = audioExtent(limits);
    const later_s = clamp(seconds, first_s - box.start_s, last_s - box.end_s);
    moved.start_s += later_s;
    moved.end_s += later_s;
    if (box.low_hz !== null && box.high_hz !== null) {
      const higher_hz = clamp(hertz, -box.low_hz, limits.nyquist_hz - box.high_hz);
      moved.low_hz = box.low_hz + higher_hz;
      moved.high_hz = box.high_hz + higher_hz;
    }
  }
  return normaliseBox(moved, limits);
}

/**
 * What a pointer would take hold of, or null if it is not on the box.
 * @param {Bounds} box @param {Point} point @param {Scale} scale @param {number} reach in pixels
 * @returns {Grip | null}
 */
export function gripAt(box, { x, y }, scale, reach) {
  const { left, right, top, bottom } = scale.edges(box);
  if (x < left - reach || x > right + reach || y < top - reach || y > bottom + reach) return null;
  // The middle third of even a small box is left for moving it.
  const inX = Math.min(reach, (right - left) / 3);
  const inY = Math.min(reach, (bottom - top) / 3);
  const time = x < left + inX ? "start_s" : x > right - inX ? "end_s" : null;
  const frequency = y < top + inY ? "high_hz" : y > bottom - inY ? "low_hz" : null;
  return { time: box.start_s === box.end_s ? null : time, frequency: box.low_hz === null ? null : frequency };
}

/**
 * The boxes under a pointer, smallest first, so that one inside another can be picked.
 * @template {Bounds} T
 * @param {T[]} boxes @param {Point} point @param {Scale} scale @param {number} reach in pixels
 */
export function boxesAt(boxes, point, scale, reach) {
  /** @param {T} box */
  const area = (box) => {
    const { left, right, top, bottom } = scale.edges(box);
    return (right - left + 1) * (bottom - top + 1);
  };
  return boxes.filter((box) => gripAt(box, point, scale, reach)).sort((one, other) => area(one) - area(other));
}

/** @param {Grip} grip */
export function cursorFor({ time, frequency }) {
  const compass =
    (frequency ? { high_hz: "n", low_hz: "s" }[frequency] : "") + (time ? { start_s: "w", end_s: "e" }[time] : "");
  return compass ? `${compass}-resize` : "move";
}
