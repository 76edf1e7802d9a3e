/** What the stage says about itself: where the pointer is, and whether the picture is still coming. */

import { request } from "../../toolkit/api.js";
import { find } from "../../toolkit/dom.js";
import { formatFrequency, formatTime, stationClock } from "../../toolkit/format.js";
import { partUrl } from "../panels/analysis/levels.js";
import { clamp } from "../../toolkit/canvas/scale.js";

const MEASURE_AFTER_MS = 300;

/** @param {import("../annotator.js").Annotator} annotator */
export function installReadout(annotator) {
  const { stage, files, spectrogram, segments } = annotator;
  const readout = find("#readout", HTMLElement);
  const trouble = find("#picture-trouble", HTMLElement);
  /**
   * The station clocks made so far, kept because making a formatter is slow.
   * @type {Map<string, (seconds: number) => string>}
   */
  const clocks = new Map();
  /** @param {string} startsAt @param {string} timeZone */
  const clockFrom = (startsAt, timeZone) => {
    const key = startsAt + timeZone;
    const clock = clocks.get(key) ?? stationClock(startsAt, timeZone);
    clocks.set(key, clock);
    return clock;
  };
  /** The clock at a time, or only the date where no more is known. @param {number} seconds */
  const when = (seconds) => {
    const { start_s, recording } = files.at(seconds);
    if (recording.id !== files.recording.id || segments.areUntouched)
      return (
        !recording.cuts.length &&
        recording.starts_at &&
        clockFrom(recording.starts_at, files.timeZone)(seconds - start_s)
      );
    const part = segments.at(seconds);
    if (!part.starts_at) return part.start.length <= "yyyy-mm-dd".length && part.start && part.shown;
    return clockFrom(part.starts_at, part.time_zone)((seconds - part.start_s) * part.speed);
  };
  /**
   * The level under the resting pointer. The server measures it, since tiles hold clipped levels above the background.
   */
  let level = { url: "", text: "", timer: 0 };
  /** @param {number} seconds @param {number} hertz */
  const measure = (seconds, hertz) => {
    const half_s = spectrogram.rendering.window_s / 4;
    const low_hz = Math.max(Math.round(hertz) - 1, 0);
    const part = { start_s: seconds - half_s, end_s: seconds + half_s, low_hz, high_hz: low_hz + 1 };
    const url = partUrl(annotator, "levels/", part);
    if (url === level.url) return;
    clearTimeout(level.timer);
    const ask = async () => {
      /** @type {import("../panels/analysis/levels.js").Measured | null} */
      const found = pointer && (await request("GET", url).catch(() => null));
      if (!found || url !== level.url) return;
      const nearest = clamp(
        Math.round((hertz / files.partAt(seconds).speed - found.first_hz) / found.step_hz),
        0,
        found.spectrum_db.length - 1,
      );
      level.text = `${found.spectrum_db[nearest].toFixed(0)} ${found.density_unit}`;
      show();
    };
    level = { url, text: "", timer: setTimeout(ask, MEASURE_AFTER_MS) };
  };
  /** @type {import("../../toolkit/canvas/bounds.js").Point | null} */
  let pointer = null;

  const show = () => {
    readout.toggleAttribute("hidden", !pointer);
    if (!pointer) return;
    const { scale } = stage;
    const seconds = scale.seconds(clamp(pointer.x, 0, scale.width));
    const hertz = scale.hertz(clamp(pointer.y, 0, scale.height));
    const decimals = clamp(Math.ceil(-Math.log10(scale.secondsPerPixel)), 1, 4);
    const [{ start_s }, { speed }] = [files.at(seconds), files.partAt(seconds)];
    measure(seconds, hertz);
    const parts = [level.text, formatTime(seconds - start_s, decimals), when(seconds), formatFrequency(hertz / speed)];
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
