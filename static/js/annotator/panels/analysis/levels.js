/** The selected box's waveform, spectrum and levels, and figures of it or of the view to download. */

import { request } from "../../../toolkit/api.js";
import { find } from "../../../toolkit/dom.js";
import { formatDuration, formatFrequency } from "../../../toolkit/format.js";
import { confine, speedParameter } from "../../../toolkit/parts.js";
import { withQuery } from "../../../toolkit/urls.js";
import { titleOf } from "../../../toolkit/canvas/boxes.js";
import { FONT, INK } from "../../../toolkit/canvas/ink.js";
import { sharpContext } from "../../../toolkit/canvas/context.js";
import { shift } from "../../../toolkit/canvas/scale.js";
import { frequencyTicks } from "../../../toolkit/canvas/ticks.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Bounds} from "../../../toolkit/types.js" */
/**
 * @typedef {{unit: string, density_unit: string, rms_db: number, peak_db: number, waveform: number[][],
 *   waveform_unit: string, spectrum_db: number[], first_hz: number, step_hz: number}} Measured
 */

/** The pause before levels are asked for. Suggestions come first, and someone who holds down "next" wants neither. */
const ASK_AFTER_MS = 300;
const SHORTEST_MEASURED_S = 0.01;
const [LEFT_PX, TOP_PX, BOTTOM_PX] = [38, 20, 18];

/**
 * The address of something about part of the picture, from the file in which that part starts.
 * @param {Annotator} annotator @param {string} what @param {Bounds} part
 */
export function partUrl({ files, spectrogram }, what, part, more = {}) {
  const file = files.at(part.start_s);
  const { start_s, end_s, low_hz, high_hz } = shift(part, -file.start_s);
  const start = Math.max(Math.min(start_s, file.recording.duration_s - 1e-3), 0);
  const { channel, window_s } = spectrogram.rendering;
  const query = { start, end: Math.max(end_s, start + SHORTEST_MEASURED_S), low_hz, high_hz, channel, window_s };
  return withQuery(`/api/recordings/${file.recording.id}/${what}`, { ...query, ...more });
}

/**
 * Draws a chart's title and scales, and gives what turns shares of its two ranges into pixels.
 * @param {HTMLCanvasElement} canvas @param {string} title @param {string[]} upright its bottom and top
 * @param {{share: number, text: string}[]} along
 */
function chart(canvas, title, upright, along) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const context = sharpContext(canvas, width, height);
  /** @param {number} share */
  const x = (share) => LEFT_PX + share * (width - LEFT_PX - 8);
  /** @param {number} share */
  const y = (share) => height - BOTTOM_PX - share * (height - BOTTOM_PX - TOP_PX);
  context.font = FONT.replace("600", "450");
  context.fillStyle = INK.muted;
  context.fillText(title, LEFT_PX, 13);
  context.fillRect(x(0), y(0), x(1) - x(0), 1);
  for (const { share, text } of along) {
    const half = context.measureText(text).width / 2;
    context.fillRect(x(share), y(0), 1, 4);
    context.fillText(text, Math.min(x(share) - half, width - 2 * half - 3), height - 4);
  }
  context.textAlign = "right";
  upright.forEach((text, share) => context.fillText(text, LEFT_PX - 4, y(share) + 3 * share, LEFT_PX - 6));
  context.fillStyle = context.strokeStyle = INK.selected;
  return { context, x, y };
}

/** @param {HTMLCanvasElement} canvas @param {Measured} measured @param {number} length_s */
function drawWaveform(canvas, { waveform, waveform_unit }, length_s) {
  const most = Math.max(...waveform.flat().map(Math.abs), 1e-9);
  const ends = [-most, most].map((value) => String(Number(value.toPrecision(2))));
  const along = [0, 0.5, 1].map((share) => ({ share, text: share ? formatDuration(share * length_s) : "0" }));
  const unit = waveform_unit === "FS" ? "of full scale" : waveform_unit;
  const { context, x, y } = chart(canvas, `Waveform, ${unit}`, ends, along);
  const width = (x(1) - x(0)) / waveform.length;
  waveform.forEach((column, place) => {
    const [bottom, top] = column.map((value) => y(0.5 + value / most / 2));
    context.fillRect(x(place / waveform.length), top, Math.max(width, 1), Math.max(bottom - top, 1));
  });
}

/** @param {HTMLCanvasElement} canvas @param {Measured} measured */
function drawSpectrum(canvas, { spectrum_db, first_hz, step_hz, density_unit }) {
  const top_db = 10 * Math.ceil(Math.max(...spectrum_db) / 10);
  const range_db = Math.min(Math.max(top_db - 10 * Math.floor(Math.min(...spectrum_db) / 10), 10), 80);
  const steps = Math.max(spectrum_db.length - 1, 1);
  const { unit, ticks } = frequencyTicks({ low_hz: first_hz, high_hz: first_hz + steps * step_hz }, 6);
  const along = ticks
    .filter(({ text }) => text)
    .map(({ value, text }) => ({ share: (value - first_hz) / (steps * step_hz), text }));
  const ends = [top_db - range_db, top_db].map(String);
  const { context, x, y } = chart(canvas, `Spectrum, ${density_unit}, by ${unit}`, ends, along);
  context.beginPath();
  spectrum_db.forEach((db, place) => context.lineTo(x(place / steps), y(Math.max(1 + (db - top_db) / range_db, 0))));
  context.stroke();
}

/** @param {Annotator} annotator @param {HTMLElement} holder @param {Bounds} part */
function linkFigures(annotator, holder, part, more = {}) {
  const { colour_map } = annotator.settings.values;
  for (const link of holder.querySelectorAll("a")) {
    const { figure, ...own } = link.dataset;
    link.href = partUrl(annotator, `figure.${figure}`, part, { colour_map, ...more, ...own });
  }
}

/** @param {Annotator} annotator */
export function installLevels(annotator) {
  const { panel, settings, viewport, files } = annotator;
  const section = find("#levels-section", HTMLDetailsElement);
  const [waveform, spectrum] = ["#waveform", "#spectrum"].map((id) => find(id, HTMLCanvasElement));
  const summary = find("#levels", HTMLElement);
  let [wanted, timer, draw] = ["", 0, () => {}];
  new ResizeObserver(() => draw()).observe(waveform);

  /** @param {string} url @param {number} length_s */
  const ask = async (url, length_s) => {
    try {
      /** @type {Measured} */
      const measured = await request("GET", url);
      if (url !== wanted) return;
      const { rms_db, peak_db, unit, spectrum_db, first_hz, step_hz } = measured;
      const strongest = formatFrequency(first_hz + step_hz * spectrum_db.indexOf(Math.max(...spectrum_db)));
      summary.textContent = `RMS ${rms_db.toFixed(1)} and peak ${peak_db.toFixed(1)} ${unit}. Strongest at ${strongest}.`;
      draw = () => {
        drawWaveform(waveform, measured, length_s);
        drawSpectrum(spectrum, measured);
      };
      draw();
    } catch (error) {
      if (url !== wanted) return;
      wanted = "";
      summary.textContent = `There are no levels. ${/** @type {Error} */ (error).message}`;
    }
  };
  /** @param {import("../../../toolkit/types.js").Annotation} call */
  const update = (call) => {
    if (!section.open) return;
    const { channel, start_s, end_s } = call;
    const margin_s = (end_s - start_s) / 10 || 0.5;
    const { low_hz, high_hz } = annotator.usualBand();
    const band = { low_hz: Math.min(low_hz, call.low_hz ?? low_hz), high_hz: Math.max(high_hz, call.high_hz ?? 0) };
    const framed = { ...band, start_s: Math.max(start_s - margin_s, 0), end_s: end_s + margin_s };
    const part = files.partAt(start_s);
    linkFigures(annotator, section, confine(framed, part), {
      channel,
      title: titleOf({ ...call, status: "unverified" }, ""),
    });
    const url = partUrl(annotator, "levels/", confine(call, part), { channel, ...speedParameter(part.speed) });
    if (url === wanted) return;
    [wanted, draw] = [url, () => {}];
    for (const canvas of [waveform, spectrum]) canvas.width = 0;
    summary.textContent = "Measuring…";
    clearTimeout(timer);
    timer = setTimeout(
      () => ask(url, Math.max(files.trueLength(confine(call, part)), SHORTEST_MEASURED_S)),
      ASK_AFTER_MS,
    );
  };
  panel.add({ order: 60, element: section, update }, settings.changed, files.changed);

  const menu = find("#figure-menu", HTMLDetailsElement);
  const linkView = () => menu.open && linkFigures(annotator, menu, viewport.target);
  menu.addEventListener("toggle", linkView);
  for (const { changed } of [viewport, settings]) changed.on(linkView);
}
