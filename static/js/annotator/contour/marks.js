/** Subunits and harmonics, drawn over a spectrogram. */

import { drawTag, INK, strokeWithEdge, TAG_HEIGHT } from "../../toolkit/canvas/ink.js";
import { holds, runs } from "./edits.js";

/** @import {Contour, Pair} from "../../toolkit/types.js" */
/** @import {Scale} from "../../toolkit/canvas/scale.js" */
/** @import {Subunit} from "./types.js" */

export const VOICE_INK = { low: INK.lowVoice, high: INK.highVoice };
const TICK_PX = 6;
const NARROWEST_PX = 8;
const NARROWEST_NAMED_PX = 30;
const MOST_HARMONICS = 40;
const CLOSEST_HARMONICS_PX = 7;

/** @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Pair[]} points */
export function lineThrough(context, scale, points, factor = 1) {
  points.forEach(([seconds, hertz], index) =>
    context[index ? "lineTo" : "moveTo"](scale.x(seconds), scale.y(hertz * factor)),
  );
}

/**
 * A tick at both ends of each subunit, and its name where there is room.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Contour} contour
 * @param {(Subunit & {unit?: string | null})[]} subunits
 */
export function drawSubunits(context, scale, contour, subunits) {
  for (const part of subunits) {
    const points = contour[part.voice].filter(([seconds]) => holds(part, seconds));
    const width = (part.end_s - part.start_s) / scale.secondsPerPixel;
    if (!points.length || width < NARROWEST_PX) continue;
    context.beginPath();
    for (const [seconds, hertz] of [points[0], points[points.length - 1]]) {
      context.moveTo(scale.x(seconds), scale.y(hertz) - TICK_PX);
      context.lineTo(scale.x(seconds), scale.y(hertz) + TICK_PX);
    }
    strokeWithEdge(context, VOICE_INK[part.voice], 1.5);
    if (!part.unit || width < NARROWEST_NAMED_PX) continue;
    const [seconds, hertz] = points[points.length >> 1];
    drawTag(context, part.unit, scale.x(seconds) - 12, scale.y(hertz) - TAG_HEIGHT - TICK_PX, VOICE_INK[part.voice]);
  }
}

/**
 * Draws the multiples of a contour. If it is right, each lies on a ridge and no ridge lies between them.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Pair[]} points
 */
export function drawHarmonics(context, scale, points) {
  context.beginPath();
  for (const run of runs(points)) {
    const hertz = run[run.length >> 1][1];
    const count = hertz / scale.hertzPerPixel < CLOSEST_HARMONICS_PX ? 4 : MOST_HARMONICS;
    for (let harmonic = 2; harmonic <= count; harmonic++) lineThrough(context, scale, run, harmonic);
  }
  context.setLineDash([5, 7]);
  strokeWithEdge(context, INK.plain, 1.5);
  context.setLineDash([]);
}
