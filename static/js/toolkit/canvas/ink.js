/**
 * What is drawn over spectrograms, which stay dark in both themes. Marks have a dark edge, to show on any colour map.
 */

/** @import {Contour} from "../types.js" */
/** @import {Scale} from "./scale.js" */

export const INK = {
  plain: "#f2f7fa",
  muted: "#9fb1bf",
  selected: "#6fe3ff",
  verified: "#7be8a9",
  unsaved: "#ffd166",
  other: "#cdb4ff",
  lowVoice: "#5dfdea",
  highVoice: "#c4ff70",
  edge: "#050810b0",
  deep: "#070b14",
};

export const FONT = "600 11px Inter, system-ui, sans-serif";
export const TAG_HEIGHT = 17;

/** The longest pause between two points of a contour that is not a silence. */
const CONTOUR_GAP_S = 0.04;

/** Strokes the current path. @param {CanvasRenderingContext2D} context @param {string} colour @param {number} width */
export function strokeWithEdge(context, colour, width) {
  context.strokeStyle = INK.edge;
  context.lineWidth = width + 2;
  context.stroke();
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

/**
 * Writes on a coloured tab whose top left corner is given, and returns the tab's width.
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} y @param {string} colour
 */
export function drawTag(context, text, x, y, colour) {
  const width = tagWidth(context, text);
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(x, y, width, TAG_HEIGHT, [4, 4, 4, 0]);
  context.fill();
  context.fillStyle = INK.deep;
  context.fillText(text, x + 5, y + 12.5);
  return width;
}

/** Sets the tags' font, and measures a tag in it. @param {CanvasRenderingContext2D} context @param {string} text */
export function tagWidth(context, text) {
  context.font = FONT;
  return Math.ceil(context.measureText(text).width) + 10;
}

/**
 * Draws a speech bubble that holds a count of comments.
 * @param {CanvasRenderingContext2D} context @param {number} count @param {number} x @param {number} y
 */
export function drawBubble(context, count, x, y) {
  const width = tagWidth(context, String(count)) + 4;
  const foot = y + TAG_HEIGHT - 2;
  context.beginPath();
  context.roundRect(x, y, width, TAG_HEIGHT - 2, 6);
  context.moveTo(x + 11, foot - 1);
  context.lineTo(x + 4, foot + 5);
  context.lineTo(x + 4, foot - 1);
  context.fillStyle = INK.plain;
  context.fill();
  context.fillStyle = INK.deep;
  context.fillText(String(count), x + 7, y + 11.5);
}

/**
 * Draws a contour: the low voice as a solid line, and the high voice as a dotted one.
 * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Contour} contour
 */
export function drawContour(context, scale, contour) {
  context.lineJoin = context.lineCap = "round";
  for (const voice of /** @type {const} */ (["low", "high"])) {
    context.beginPath();
    let last_s = -Infinity;
    for (const [seconds, hertz] of contour[voice]) {
      if (seconds - last_s > CONTOUR_GAP_S) context.moveTo(scale.x(seconds), scale.y(hertz));
      context.lineTo(scale.x(seconds), scale.y(hertz));
      last_s = seconds;
    }
    context.setLineDash(voice === "low" ? [] : [1, 4]);
    strokeWithEdge(context, voice === "low" ? INK.lowVoice : INK.highVoice, 2);
  }
  context.setLineDash([]);
}
