import { element } from "../../../toolkit/dom.js";
import { INK, strokeWithEdge } from "../../../toolkit/canvas/ink.js";
import { Levels } from "../../view/levels.js";
import { gradient } from "../../view/palette.js";
import { Surface } from "../../../toolkit/canvas/surface.js";

/** The cost matrix's colours, from alike (bright) to unlike (dark). The stylesheet's legend has the same. */
const LIKENESS = [0xf4fbff, 0x58b7d3, 0x14496b, 0x070b14];

/**
 * The warping path over its cost matrix. The call runs to the right and the reference upwards.
 * @param {import("../../../toolkit/types.js").Alignment} alignment @param {string} name the reference's
 */
export function warpingPicture({ rows, columns, cost, path }, name) {
  const label = `The path along which this call was matched to ${name}, over the likeness of each pair of moments`;
  const canvas = element("canvas", { class: "warping", role: "img", "aria-label": label });
  const costs = Uint8Array.from(atob(cost), (character) => character.charCodeAt(0));
  const sorted = costs.toSorted();
  const palette = gradient(LIKENESS, sorted[0], Math.max(sorted[Math.floor(sorted.length * 0.98)], sorted[0] + 1));
  const matrix = new Levels(costs, columns, rows).coloured(palette);
  new Surface(canvas, () => ({ start_s: 0, end_s: columns, low_hz: 0, high_hz: rows })).add({
    order: 0,
    draw(context, scale) {
      context.transform(1, 0, 0, -1, 0, scale.height);
      context.imageSmoothingEnabled = false;
      context.drawImage(matrix, 0, 0, scale.width, scale.height);
      context.beginPath();
      context.lineJoin = "round";
      for (const [row, column] of path) context.lineTo(scale.x(column + 0.5), ((row + 0.5) * scale.height) / rows);
      strokeWithEdge(context, INK.unsaved, 2.5);
    },
  });
  return canvas;
}
