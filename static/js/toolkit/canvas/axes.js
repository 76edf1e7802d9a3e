/** The time and frequency axes of a spectrogram. */

import { FONT, INK } from "./ink.js";
import { sharpContext } from "./context.js";
import { clamp } from "./scale.js";
import { frequencyTicks, timeTicks } from "./ticks.js";

/** @import {Scale} from "./scale.js" */

/** The same lengths as the stylesheet gives the axes. */
const FREQUENCY_AXIS_PX = 40;
const TIME_AXIS_PX = 24;

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function axisContext(canvas, width, height) {
  const context = sharpContext(canvas, width, height);
  context.font = FONT.replace("600", "450");
  context.fillStyle = INK.muted;
  return context;
}

/**
 * Draws the time axis, in runs that each count from their own `zero_s`, as adjoining files do. A run whose tape speed
 * is corrected shows the true time since then, with a plus.
 * @param {HTMLCanvasElement} canvas @param {Scale} scale @param {{from_s: number, zero_s: number, speed: number}[]} runs
 */
export function drawTimeAxis(canvas, scale, runs = [{ from_s: 0, zero_s: 0, speed: 1 }]) {
  const context = axisContext(canvas, scale.width, TIME_AXIS_PX);
  const ticks = runs.flatMap(({ from_s, zero_s, speed }, place) => {
    const [from, room] = [scale.x(from_s), scale.x(runs[place + 1]?.from_s ?? Infinity)];
    if (room < 0 || from > scale.width) return [];
    const { start_s, end_s } = scale.within({ start_s: zero_s }).view;
    return timeTicks({ start_s: start_s * speed, end_s: end_s * speed }, scale.width / 76)
      .map(({ value, text }) => ({
        value,
        text: text && (speed === 1 ? text : `+${text}`),
        x: scale.x(zero_s + value / speed),
        room,
      }))
      .filter(({ x }) => x >= from - 0.01 && x < room - 1);
  });
  for (const { value, text, x, room } of ticks) {
    const width = context.measureText(text).width;
    context.fillRect(clamp(Math.floor(x), 0, scale.width - 1), 0, 1, text ? 6 : 3);
    if ((value === 0 && x < 1) || (x >= width / 2 && x + width / 2 <= Math.min(scale.width, room - width)))
      context.fillText(text, Math.max(x - width / 2, 0), 18);
  }
}

/**
 * The runs of a time axis that stays within one part of a file.
 * @param {import("../parts.js").Part} part
 */
export function runsOf({ start_s, speed }) {
  const from_s = Math.max(start_s, 0);
  return [{ from_s, zero_s: speed === 1 ? 0 : from_s, speed }];
}

/** Draws the frequency axis, corrected for a tape speed. @param {HTMLCanvasElement} canvas @param {Scale} scale */
export function drawFrequencyAxis(canvas, scale, speed = 1) {
  const context = axisContext(canvas, FREQUENCY_AXIS_PX, scale.height);
  const band = { low_hz: scale.view.low_hz / speed, high_hz: scale.view.high_hz / speed };
  const { unit, ticks } = frequencyTicks(band, scale.height / 34);
  context.textAlign = "right";
  context.fillText(unit, FREQUENCY_AXIS_PX - 8, 13);
  for (const { value, text } of ticks) {
    const y = scale.y(value * speed);
    const length = text ? 5 : 2;
    context.fillRect(FREQUENCY_AXIS_PX - length, clamp(Math.floor(y), 0, scale.height - 1), length, 1);
    if (y > 22) context.fillText(text, FREQUENCY_AXIS_PX - 8, Math.min(y + 4, scale.height - 1), FREQUENCY_AXIS_PX - 9);
  }
}
