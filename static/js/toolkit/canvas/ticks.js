/** Where an axis has its marks, and what they say. */

import { formatTime } from "../format.js";

/** @import {Band, Span} from "../types.js" */
/** @typedef {{value: number, text: string}} Tick A minor tick has no text. */

/** Steps that suit a clock, each with the number of parts that its minor ticks cut it into. */
const CLOCK_STEPS = [
  [10, 5],
  [15, 3],
  [30, 3],
  [60, 4],
  [120, 4],
  [300, 5],
  [600, 5],
  [900, 3],
  [1800, 3],
  [3600, 4],
];

/** The first of 1, 2, 5, 10, 20… that is at least `least`, and its number of parts. @param {number} least */
function decimalStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  const digit = [1, 2, 5].find((candidate) => candidate * power >= least) ?? 10;
  return [digit * power, digit === 2 ? 4 : 5];
}

/** @param {number} least_s */
function timeStep(least_s) {
  if (least_s <= 5) return decimalStep(least_s);
  const [hours, parts] = decimalStep(least_s / 3600);
  return CLOCK_STEPS.find(([step]) => step >= least_s) ?? [hours * 3600, parts];
}

/** @param {number} step */
function decimalsOf(step) {
  return Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
}

/**
 * @param {number} from @param {number} to @param {number} step @param {number} parts
 * @param {(value: number) => string} spell
 */
function ticks(from, to, step, parts, spell) {
  /** @type {Tick[]} */
  const found = [];
  const minor = step / parts;
  for (let index = Math.max(0, Math.ceil(from / minor - 1e-9)); index * minor <= to + minor * 1e-9; index++) {
    found.push({ value: index * minor, text: index % parts ? "" : spell(index * minor) });
  }
  return found;
}

/** @param {Span} span @param {number} most how many labels there is room for */
export function timeTicks({ start_s, end_s }, most) {
  const [step, parts] = timeStep((end_s - start_s) / most);
  return ticks(start_s, end_s, step, parts, (value) => formatTime(value, decimalsOf(step)));
}

/** @param {Band} band @param {number} most how many labels there is room for */
export function frequencyTicks({ low_hz, high_hz }, most) {
  const [step, parts] = decimalStep((high_hz - low_hz) / most);
  const [unit, size] = high_hz > 2000 ? ["kHz", 1000] : ["Hz", 1];
  const spell = (/** @type {number} */ value) => (value / size).toFixed(decimalsOf(step / size));
  return { unit, ticks: ticks(low_hz, high_hz, step, parts, spell) };
}
