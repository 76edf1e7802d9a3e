/** Changes to one voice of a contour. Each returns new points, in time order. */

/** @import {Pair, Span} from "../../toolkit/types.js" */

export const VOICES = /** @type {const} */ (["low", "high"]);
export const FRAME_S = 0.005;
/** The longest pause between two points that is not a silence. */
const GAP_S = 0.04;
const SMOOTHING_FRAMES = 4;

/** A point, rounded as the server stores it. @param {number} seconds @param {number} hertz @returns {Pair} */
function point(seconds, hertz) {
  return [Number(seconds.toFixed(4)), Number(hertz.toFixed(1))];
}

/** @param {Span} span @param {number} seconds */
export function holds({ start_s, end_s }, seconds) {
  return seconds >= start_s - 1e-4 && seconds <= end_s + 1e-4;
}

/** The stretches between silences. @param {Pair[]} points */
export function runs(points) {
  /** @type {Pair[][]} */
  const found = [];
  points.forEach((each, index) => {
    if (!index || each[0] - points[index - 1][0] > GAP_S) found.push([]);
    found[found.length - 1].push(each);
  });
  return found;
}

/** A point for each frame that a stroke passes. Where it doubles back, the later pass stands. @param {Pair[]} stroke */
export function framesAlong(stroke) {
  /** @type {Map<number, number>} */
  const frames = new Map();
  stroke.slice(1).forEach(([to_s, to_hz], index) => {
    const [from_s, from_hz] = stroke[index];
    if (from_s === to_s) return;
    for (let frame = Math.ceil(Math.min(from_s, to_s) / FRAME_S); frame * FRAME_S <= Math.max(from_s, to_s); frame++) {
      frames.set(frame, from_hz + ((to_hz - from_hz) * (frame * FRAME_S - from_s)) / (to_s - from_s));
    }
  });
  return [...frames].sort(([one], [other]) => one - other).map(([frame, hertz]) => point(frame * FRAME_S, hertz));
}

/** @param {Pair[]} points @param {Span} span */
export function erased(points, span) {
  return points.filter(([seconds]) => !holds(span, seconds));
}

/** @param {Pair[]} points @param {Pair[]} line what replaces the stretch that it covers */
export function retraced(points, line) {
  if (!line.length) return points;
  const span = { start_s: line[0][0] - FRAME_S / 2, end_s: line[line.length - 1][0] + FRAME_S / 2 };
  return [...erased(points, span), ...line].sort(([one], [other]) => one - other);
}

/** @param {Pair[]} points @param {Span} span @param {number} factor */
export function multiplied(points, span, factor) {
  return points.map((each) => (holds(span, each[0]) ? point(each[0], each[1] * factor) : each));
}

/**
 * The points smoothed by a median, which removes spikes, and then a mean. Windows are centred within a run, so a sweep
 * keeps its ends.
 * @param {Pair[]} points @param {Span} span
 */
export function smoothed(points, span) {
  /** @param {number[]} values @param {(window: number[]) => number} summary */
  const slide = (values, summary) =>
    values.map((_, index) => {
      const reach = Math.min(SMOOTHING_FRAMES, index, values.length - 1 - index);
      return summary(values.slice(index - reach, index + reach + 1));
    });
  const inside = runs(points.filter(([seconds]) => holds(span, seconds))).flatMap((run) => {
    const hertz = run.map((each) => each[1]);
    const medians = slide(hertz, (window) => window.sort((one, other) => one - other)[window.length >> 1]);
    const means = slide(medians, (window) => window.reduce((sum, each) => sum + each) / window.length);
    return run.map(([seconds], index) => point(seconds, means[index]));
  });
  return retraced(points, inside);
}

/**
 * What is left when a voice's start or end moves inwards, or the level line that carries it outwards.
 * @param {Pair[]} points @param {"start" | "end"} which @param {number} to_s
 * @returns {{kept: Pair[], line: Pair[]}}
 */
export function endMoved(points, which, to_s) {
  const [end_s, hertz] = which === "start" ? points[0] : points[points.length - 1];
  const outwards = which === "start" ? -1 : 1;
  const line = framesAlong([
    [end_s, hertz],
    [to_s, hertz],
  ]);
  return {
    kept: points.filter(([seconds]) => (seconds - to_s) * outwards <= 0),
    line: (to_s - end_s) * outwards > 0 ? line : [],
  };
}

/** The place in `times_s` of the nearest to `seconds`, or -1. @param {number[]} times_s @param {number} seconds */
export function nearest(times_s, seconds, within_s = Infinity) {
  const distances = times_s.map((each) => Math.abs(each - seconds));
  const least = Math.min(...distances);
  return least <= within_s ? distances.indexOf(least) : -1;
}
