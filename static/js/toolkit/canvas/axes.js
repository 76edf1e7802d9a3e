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
 * Draws the time axis. Each of several adjoining files counts from its own start.
 * @param {HTMLCanvasElement} canvas @param {Scale} scale @param {number[]} starts_s
 */
export function drawTimeAxis(canvas, scale, starts_s = [0]) {
  const context = axisContext(canvas, scale.width, TIME_AXIS_PX);
  const ticks = starts_s.flatMap((start_s, place) =>
    timeTicks(scale.within({ start_s }).view, scale.width / 76)
      .map((tick) => ({ ...tick, x: scale.x(start_s + tick.value), room: scale.x(starts_s[place + 1] ?? Infinity) }))
      .filter(({ x, room }) => x < room - 1),
  );
  for (const { value, text, x, room } of ticks) {
    const width = context.measureText(text).width;
    context.fillRect(clamp(Math.floor(x), 0, scale.width - 1), 0, 1, text ? 6 : 3);
    if ((value === 0 && x < 1) || (x >= width / 2 && x + width / 2 <= Math.min(scale.width, room - width)))
      context.fillText(text, Math.max(x - width / 2, 0), 18);
  }
}

/** @param {HTMLCanvasElement} canvas @param {Scale} scale */
export function drawFrequencyAxis(canvas, scale) {
  const context = axisContext(canvas, FREQUENCY_AXIS_PX, scale.height);
  const { unit, ticks } = frequencyTicks(scale.view, scale.height / 34);
  context.textAlign = "right";
  context.fillText(unit, FREQUENCY_AXIS_PX - 8, 13);
  for (const { value, text } of ticks) {
    const y = scale.y(value);
    const length = text ? 5 : 2;
    context.fillRect(FREQUENCY_AXIS_PX - length, clamp(Math.floor(y), 0, scale.height - 1), length, 1);
    if (y > 22) context.fillText(text, FREQUENCY_AXIS_PX - 8, Math.min(y + 4, scale.height - 1), FREQUENCY_AXIS_PX - 9);
  }
}
