/**
 * The unbroken parts of a file, and their tape speed. Boxes, contours and views are in the file's seconds and hertz;
 * what people hear and read is corrected.
 */

import { clamp } from "./canvas/scale.js";

/** @import {Span} from "./types.js" */
/**
 * @typedef {[start_s: number, speed: number][]} Cuts Each part of a file, or none for an ordinary file.
 * @typedef {Span & {speed: number}} Part A file's own ends are no cuts, since it may run on, so they count as infinite.
 */

/** The part that holds a time. @param {{cuts: Cuts}} recording @param {number} seconds @returns {Part} */
export function partAt({ cuts }, seconds) {
  const place = Math.max(
    cuts.findLastIndex(([start_s]) => start_s <= seconds),
    0,
  );
  return {
    start_s: place ? cuts[place][0] : -Infinity,
    end_s: cuts[place + 1]?.[0] ?? Infinity,
    speed: cuts[place]?.[1] ?? 1,
  };
}

/** As much of a span as lies in a part. @template {Span} T @param {T} span @param {Span} part @returns {T} */
export function confine(span, { start_s, end_s }) {
  return { ...span, start_s: clamp(span.start_s, start_s, end_s), end_s: clamp(span.end_s, start_s, end_s) };
}

/**
 * Limits that stop at a part's cuts.
 * @param {import("./canvas/scale.js").Limits} limits @param {Span} part
 */
export function limitsWithin(limits, part) {
  const { start_s, end_s } = confine({ start_s: limits.first_s ?? 0, end_s: limits.last_s ?? limits.duration_s }, part);
  return {
    ...limits,
    duration_s: Math.min(limits.duration_s, part.end_s - part.start_s, end_s - start_s),
    first_s: start_s,
    last_s: end_s,
  };
}

/** What to add to a sound's address, so that a browser does not play what it kept of another speed. @param {number} speed */
export function speedParameter(speed) {
  return speed === 1 ? {} : { tape: speed };
}
