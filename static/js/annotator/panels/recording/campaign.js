/** A campaign's piece: what lies outside it is dimmed. */

import { page } from "../../picture.js";
import { INK } from "../../../toolkit/canvas/ink.js";

/**
 * @typedef {object} CampaignTerms
 * @property {import("../../../toolkit/types.js").Span & {recording: number}} piece
 * @property {boolean} suggestions
 * @property {boolean} proposals
 * @property {number[]} labels
 */

/** @param {import("../../annotator.js").Annotator} annotator */
export function installCampaign({ stage, overview, files }) {
  const piece = page.campaign?.piece;
  if (!piece) return;
  /** @type {import("../../../toolkit/canvas/surface.js").Layer} */
  const layer = {
    order: 10,
    draw(context, scale) {
      const file = files.all.find(({ recording }) => recording.id === piece.recording);
      const [left, right] = file ? [piece.start_s, piece.end_s].map((at) => scale.x(file.start_s + at)) : [0, 0];
      context.globalAlpha = 0.7;
      context.fillStyle = INK.edge;
      context.fillRect(0, 0, Math.max(left, 0), scale.height);
      context.fillRect(right, 0, Math.max(scale.width - right, 0), scale.height);
    },
  };
  for (const surface of [stage, overview]) surface.add(layer, files.changed, files.shifted);
}
