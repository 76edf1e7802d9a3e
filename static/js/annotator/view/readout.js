/** What the stage says about itself: where the pointer is, and whether the picture is still coming. */

import { find } from "../../dom.js";
import { formatFrequency, formatTime, stationClock } from "../../toolkit/format.js";
import { clamp } from "./scale.js";

/** @param {import("../annotator.js").Annotator} annotator */
export function installReadout({ stage, recording, spectrogram }) {
  const readout = find("#readout", HTMLElement);
  const trouble = find("#picture-trouble", HTMLElement);
  const clock = recording.starts_at && stationClock(recording.starts_at, recording.collection.time_zone);
  /** @type {import("../work/bounds.js").Point | null} */
  let pointer = null;

  const show = () => {
    readout.toggleAttribute("hidden", !pointer);
    if (!pointer) return;
    const { scale } = stage;
    const seconds = scale.seconds(clamp(pointer.x, 0, scale.width));
    const hertz = scale.hertz(clamp(pointer.y, 0, scale.height));
    const decimals = clamp(Math.ceil(-Math.log10(scale.secondsPerPixel)), 1, 4);
    const parts = [formatTime(seconds, decimals), clock && clock(seconds), formatFrequency(hertz)];
    readout.textContent = parts.filter(Boolean).join("  ·  ");
  };
  /** @param {PointerEvent} event */
  const track = (event) => {
    pointer = stage.pointOf(event);
    show();
  };
  stage.canvas.addEventListener("pointerdown", track);
  stage.canvas.addEventListener("pointermove", track);
  stage.canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") pointer = null;
    show();
  });

  stage.painted.on(() => {
    show();
    const busy = String(!spectrogram.complete);
    if (stage.canvas.ariaBusy !== busy) stage.canvas.ariaBusy = busy;
    const cause = spectrogram.complete ? "" : spectrogram.tiles.trouble;
    const message = cause && `Part of the picture could not be loaded. ${cause} Trying again…`;
    if (trouble.textContent !== message) trouble.textContent = message;
  });
}
