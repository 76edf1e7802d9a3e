import { playable } from "../../../toolkit/calls/cards.js";
import { element } from "../../../toolkit/dom.js";
import { confine, speedParameter } from "../../../toolkit/parts.js";
import { audioUrl, levelsUrl } from "../../../toolkit/urls.js";
import { drawContour, INK } from "../../../toolkit/canvas/ink.js";
import { Levels } from "../../view/levels.js";
import { Surface } from "../../../toolkit/canvas/surface.js";

/** @import {Annotation, Contour, Pair, View} from "../../../toolkit/types.js" */
/** @import {Spectrogram} from "../../view/spectrogram.js" */

const PICTURE = { width: 480, height: 320 };
const SHORTEST_SHOWN_S = 0.1;
const NO_PICTURE = "The picture could not be loaded.";

/**
 * What a picture of one call spans, given the true frequency of its top.
 * @param {Annotation} call @param {number} high_hz @param {import("../../../toolkit/parts.js").Part} part @returns {View}
 */
export function viewOf({ start_s, end_s }, high_hz, part) {
  return confine(
    { start_s, end_s: Math.max(end_s, start_s + SHORTEST_SHOWN_S), low_hz: 0, high_hz: high_hz * part.speed },
    part,
  );
}

/** The part of its file that a reference shows. @param {import("../../../toolkit/types.js").Call} reference */
export function partShownBy({ picture, tape_speed }) {
  const end_s = Number(new URL(picture, location.href).searchParams.get("end"));
  return { start_s: 0, end_s, speed: tape_speed };
}

/**
 * A call as a picture that plays, in the person's own colours and with its contour.
 * @param {Spectrogram} spectrogram
 * @param {{call: Annotation, name: string, view: View, contour: Contour | null | undefined, matched?: Pair,
 *   speed: number}} subject What lies outside `matched` is dimmed.
 */
export function excerpt(spectrogram, { call, name, view, contour, matched, speed }) {
  const canvas = element("canvas", { "aria-busy": "true" });
  const sound = audioUrl(call.recording, {
    channel: call.channel,
    start: call.start_s,
    end: call.end_s,
    ...speedParameter(speed),
  });
  const button = playable({ sound, picture: "", label_name: name }, name, canvas);
  button.classList.add("excerpt");
  const surface = new Surface(canvas, () => view);
  const { window_s } = spectrogram.rendering;
  const url = levelsUrl(call.recording, { ...view, ...PICTURE }, { channel: call.channel, window_s, flatten: true });

  /** @param {Levels} levels */
  const show = (levels) =>
    surface.add({
      order: 0,
      draw(context, scale) {
        context.drawImage(levels.coloured(spectrogram.palette), 0, 0, scale.width, scale.height);
        if (contour) drawContour(context, scale, contour);
        if (!matched) return;
        const [left, right] = matched.map((seconds) => scale.x(seconds));
        context.fillStyle = INK.edge;
        context.fillRect(0, 0, left, scale.height);
        context.fillRect(right, 0, scale.width - right, scale.height);
        context.fillStyle = INK.selected;
        context.fillRect(left, 0, right - left, 3);
      },
    });
  const fail = () => {
    button.append(element("span", { class: "no-picture" }, NO_PICTURE));
    button.ariaLabel += `. ${NO_PICTURE}`;
  };
  Levels.load(url)
    .then(show, fail)
    .finally(() => (canvas.ariaBusy = "false"));
  return { button, surface };
}
