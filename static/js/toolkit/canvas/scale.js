/** The arithmetic of looking at part of a recording. */

/** @import {Bounds, Span, View} from "../types.js" */
/**
 * @typedef {{duration_s: number, nyquist_hz: number, first_s?: number, last_s?: number}} Limits
 *   With adjoining files, sound runs from `first_s` to `last_s`.
 */

const SHORTEST_VIEW_S = 0.05;
/** The longest view where short files adjoin. Otherwise a view is no longer than the open file. */
const LONGEST_VIEW_OF_SHORT_FILES_S = 30;
const NARROWEST_SHARE_OF_BAND = 1 / 500;

/** @param {number} value @param {number} lowest @param {number} highest */
export function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

/** @param {Span} one @param {Span} other */
export function overlaps(one, other) {
  return one.start_s <= other.end_s && other.start_s <= one.end_s;
}

/** @template {Span} T @param {T} span @param {number} seconds @returns {T} */
export function shift(span, seconds) {
  return { ...span, start_s: span.start_s + seconds, end_s: span.end_s + seconds };
}

/** The first and the last time at which there is sound. @param {Limits} limits */
export function audioExtent({ duration_s, first_s = 0, last_s = duration_s }) {
  return [first_s, last_s];
}

/** Converts between a view's seconds and hertz and the pixels that show it. */
export class Scale {
  /** @param {View} view @param {number} width @param {number} height */
  constructor(view, width, height) {
    this.view = view;
    this.width = width;
    this.height = height;
    this.secondsPerPixel = (view.end_s - view.start_s) / width;
    this.hertzPerPixel = (view.high_hz - view.low_hz) / height;
  }

  /** @param {number} seconds */
  x(seconds) {
    return (seconds - this.view.start_s) / this.secondsPerPixel;
  }

  /** @param {number} hertz */
  y(hertz) {
    return (this.view.high_hz - hertz) / this.hertzPerPixel;
  }

  /** @param {number} x */
  seconds(x) {
    return this.view.start_s + x * this.secondsPerPixel;
  }

  /** @param {number} y */
  hertz(y) {
    return this.view.high_hz - y * this.hertzPerPixel;
  }

  /** The same pixels, in the time of a file that starts at `start_s`. @param {Pick<Span, "start_s">} file */
  within({ start_s }) {
    return new Scale(shift(this.view, -start_s), this.width, this.height);
  }

  /** Where a box lies. One without frequency bounds fills the height. @param {Bounds} box */
  edges(box) {
    return {
      left: this.x(box.start_s),
      right: this.x(box.end_s),
      top: box.high_hz === null ? 0 : this.y(box.high_hz),
      bottom: box.low_hz === null ? this.height : this.y(box.low_hz),
    };
  }
}

/**
 * An interval scaled about `anchor`, then kept between `shortest` and `longest` and inside `first` to `last`.
 * @param {number} from @param {number} to @param {number} factor @param {number} anchor
 * @param {number} shortest @param {number} longest
 */
function scaled(from, to, factor, anchor, shortest, longest, [first, last] = [0, longest]) {
  const length = clamp((to - from) * factor, shortest, longest);
  const start = clamp(anchor - ((anchor - from) / (to - from)) * length, first, last - length);
  return [start, Math.min(start + length, last)];
}

/**
 * The view with `factor` times as many seconds in it, and `anchor_s` where it was.
 * @param {View} view @param {Limits} limits @param {number} factor
 * @returns {View}
 */
export function zoomTime(view, limits, factor, anchor_s = (view.start_s + view.end_s) / 2) {
  const [first_s, last_s] = audioExtent(limits);
  const longest_s = Math.max(limits.duration_s, Math.min(last_s - first_s, LONGEST_VIEW_OF_SHORT_FILES_S));
  const [start_s, end_s] = scaled(view.start_s, view.end_s, factor, anchor_s, SHORTEST_VIEW_S, longest_s, [
    first_s,
    last_s,
  ]);
  return { ...view, start_s, end_s };
}

/**
 * The view with `factor` times as many hertz in it, and `anchor_hz` where it was.
 * @param {View} view @param {Limits} limits @param {number} factor
 * @returns {View}
 */
export function zoomFrequency(view, limits, factor, anchor_hz = (view.low_hz + view.high_hz) / 2) {
  const narrowest = limits.nyquist_hz * NARROWEST_SHARE_OF_BAND;
  const [low_hz, high_hz] = scaled(view.low_hz, view.high_hz, factor, anchor_hz, narrowest, limits.nyquist_hz);
  return { ...view, low_hz, high_hz };
}

/** The nearest view that the recording can show. @param {View} view @param {Limits} limits */
export function fit(view, limits) {
  return zoomFrequency(zoomTime(view, limits, 1), limits, 1);
}

/** @param {View} view @param {number} seconds @param {number} hertz @returns {View} */
export function pan(view, seconds, hertz = 0) {
  return {
    start_s: view.start_s + seconds,
    end_s: view.end_s + seconds,
    low_hz: view.low_hz + hertz,
    high_hz: view.high_hz + hertz,
  };
}

/** @param {View} view @param {number} seconds */
export function centreOn(view, seconds) {
  return pan(view, seconds - (view.start_s + view.end_s) / 2);
}

/** The view, widened in frequency if it would hide the box altogether. @param {View} view @param {Bounds} box */
function withBandOf(view, { low_hz, high_hz }) {
  if (low_hz === null || high_hz === null || (low_hz < view.high_hz && high_hz > view.low_hz)) return view;
  return { ...view, low_hz: Math.min(view.low_hz, low_hz * 0.9), high_hz: Math.max(view.high_hz, high_hz * 1.1) };
}

/** A view of one box with some context on each side. @param {View} view @param {Bounds} box @returns {View} */
export function frame(view, box) {
  const margin_s = box.end_s - box.start_s || 1;
  return { ...withBandOf(view, box), start_s: box.start_s - margin_s, end_s: box.end_s + margin_s };
}

/** The least disturbing view in which a box can be made out. @param {View} view @param {Bounds} box @returns {View} */
export function reveal(view, box) {
  const view_s = view.end_s - view.start_s;
  const box_s = box.end_s - box.start_s;
  const middle_s = (box.start_s + box.end_s) / 2;
  if (box_s > view_s) return frame(view, box);
  const comfortable_s = 12 * (box_s || 1);
  if (view_s > 6 * comfortable_s) {
    return { ...withBandOf(view, box), start_s: middle_s - comfortable_s / 2, end_s: middle_s + comfortable_s / 2 };
  }
  const inside = box.start_s >= view.start_s && box.end_s <= view.end_s;
  return withBandOf(inside ? view : centreOn(view, middle_s), box);
}

/**
 * A view on the way from one to another. Lengths change geometrically, so that a zoom looks even.
 * @param {View} from @param {View} to @param {number} progress 0 to 1
 * @returns {View}
 */
export function interpolateView(from, to, progress) {
  const growth = (to.end_s - to.start_s) / (from.end_s - from.start_s);
  const share = Math.abs(growth - 1) < 1e-6 ? progress : (growth ** progress - 1) / (growth - 1);
  return {
    start_s: from.start_s + (to.start_s - from.start_s) * share,
    end_s: from.end_s + (to.end_s - from.end_s) * share,
    low_hz: from.low_hz + (to.low_hz - from.low_hz) * progress,
    high_hz: from.high_hz + (to.high_hz - from.high_hz) * progress,
  };
}

/**
 * The view after two fingers have moved. Each axis zooms only if the fingers began well apart along it.
 * @param {Scale} scale when the fingers came down
 * @param {Limits} limits
 * @param {{x: number, y: number}[]} before
 * @param {{x: number, y: number}[]} after
 */
export function pinch(scale, limits, before, after) {
  const APART_PX = 60;
  /** @param {"x" | "y"} axis */
  const along = (axis) => {
    const [was, is] = [before, after].map(([one, other]) => Math.abs(one[axis] - other[axis]));
    const [from, to] = [before, after].map(([one, other]) => (one[axis] + other[axis]) / 2);
    return { was, from, moved: to - from, factor: Math.max(was, 10) / Math.max(is, 10) };
  };
  const [x, y] = [along("x"), along("y")];
  const upright = y.was > x.was;
  let view = scale.view;
  if (!upright || x.was >= APART_PX) view = zoomTime(view, limits, x.factor, scale.seconds(x.from));
  if (upright) view = zoomFrequency(view, limits, y.factor, scale.hertz(y.from));
  const zoomed = new Scale(view, scale.width, scale.height);
  return pan(view, -x.moved * zoomed.secondsPerPixel, upright ? y.moved * zoomed.hertzPerPixel : 0);
}
