/** A call's measurements, its subunits and a study's opinion, as the panel shows them. */

import { element } from "../../toolkit/dom.js";
import { formatDuration, formatFrequency, formatTime } from "../../toolkit/format.js";
import { VOICES } from "./edits.js";

/** @import {Opinion, StoredContour, Subunit} from "./types.js" */

const EXTREMES = { start_hz: "Start", end_hz: "End", lowest_hz: "Lowest", highest_hz: "Highest" };

/** @param {StoredContour["measurements"]} measured */
export function voicesTable(measured) {
  const sounding = VOICES.filter((voice) => measured[`${voice}_voice_start_hz`]);
  if (!sounding.length) return element("p", { class: "muted" }, "No voice is traced in this box.");
  const rows = sounding.map((voice) => {
    const values = Object.keys(EXTREMES).map((name) => Math.round(measured[`${voice}_voice_${name}`] ?? 0));
    const heading = element("th", { scope: "row" }, element("span", { class: `voice-line ${voice}` }), voice);
    return element("tr", {}, heading, ...values.map((hertz) => element("td", {}, String(hertz))));
  });
  const headings = ["Voice, Hz", ...Object.values(EXTREMES)].map((name) => element("th", { scope: "col" }, name));
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
}

/** @param {StoredContour} standing @param {(Subunit & {unit?: string | null})[]} subunits @param {number} speed of the tape */
export function facts({ measurements: measured }, subunits, speed) {
  /** @param {string[]} names @param {(value: number) => string} format */
  const shown = (names, format) =>
    names
      .flatMap((name) => measured[name] ?? [])
      .map(format)
      .join(" to ");
  /** @param {string} voice */
  const spelled = (voice) =>
    subunits
      .filter((part) => part.voice === voice)
      .map(({ unit, start_s, end_s }) => `${unit ?? ""} ${formatDuration((end_s - start_s) * speed)}`.trim())
      .join(" · ");
  const rows = {
    Duration: shown(["call_duration_s"], formatDuration),
    "Peak frequency": shown(["peak_hz"], formatFrequency),
    "5–95% of energy": shown(["frequency_5_hz", "frequency_95_hz"], formatFrequency),
    "5–95% in time": shown(["time_5_s", "time_95_s"], (seconds) => formatTime(seconds)),
    "Signal to noise": shown(["snr_db"], (decibels) => `${decibels.toFixed(1)} dB`),
    "Low subunits": spelled("low"),
    "High subunits": spelled("high"),
  };
  const known = Object.entries(rows).filter(([, value]) => value);
  return element("dl", {}, ...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** @param {Opinion} opinion @param {string | undefined} type the call's own, without its subtype */
export function secondOpinion({ study, page, error, label, is_typical, runners_up, learned_from, types }, type) {
  const remarks = [
    ` knows only ${types.length} types, and names ${Math.round(100 * (1 - error))}% of their held-out calls rightly.`,
    type && !types.includes(type) && `It does not know ${type}.`,
    learned_from && "It learned from this call.",
  ];
  return element(
    "p",
    { class: "second-opinion" },
    "Second opinion: ",
    ...(is_typical ? [element("strong", {}, label)] : ["no typical match; nearest is ", element("strong", {}, label)]),
    runners_up.length > 0 && `, then ${runners_up.join(", ")}`,
    element("span", { class: "muted" }, element("a", { href: page }, study), remarks.filter(Boolean).join(" ")),
  );
}
