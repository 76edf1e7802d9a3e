/** Quantities as people read and type them. */

/** The look of each status that a boxed call can have. */
export const STATUS_BADGES = { unverified: "", verified: "good", uncertain: "warn", rejected: "bad" };

/** A position such as 44:07.25, with hours only where there are some. @param {number} seconds */
export function formatTime(seconds, decimals = 2) {
  const unit = 10 ** decimals;
  const steps = Math.round(seconds * unit);
  const minutes = Math.floor(steps / (60 * unit));
  const rest = ((steps % (60 * unit)) / unit).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** Seconds from "83.5", "1:23.5" or "1:01:23,5", or null for anything else. @param {string} text */
export function parseTime(text) {
  const plain = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(plain)) return null;
  return plain.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds === 0) return "instant";
  if (seconds < 0.1) return `${Number((seconds * 1000).toPrecision(2))} ms`;
  return seconds < 60 ? `${seconds.toFixed(2)} s` : formatTime(seconds, 0);
}

/** @param {number} hertz */
export function formatFrequency(hertz) {
  return hertz < 10000 ? `${Math.round(hertz)} Hz` : `${(hertz / 1000).toFixed(2)} kHz`;
}

/** @param {number} count @param {string} noun */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A probability, never shown as nil or as certain. @param {number} share */
export function formatPercent(share) {
  return share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** A moment in the reader's own time zone. @param {string} iso */
export function formatMoment(iso) {
  return new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/** A moment on a station's clock, such as 2020-07-01 02:03:00 PDT. @param {string} iso @param {string} timeZone */
export function formatStationMoment(iso, timeZone) {
  const moment = new Date(iso);
  const named = new Intl.DateTimeFormat("en-CA", { timeZone, timeZoneName: "short" }).formatToParts(moment);
  return `${moment.toLocaleString("sv-SE", { timeZone })} ${named.find(({ type }) => type === "timeZoneName")?.value}`;
}

/**
 * Turns positions in a recording into the time on the station's clock.
 * @param {string} startsAt @param {string} timeZone
 * @returns {(seconds: number) => string}
 */
export function stationClock(startsAt, timeZone) {
  const clock = new Intl.DateTimeFormat("en-CA", {
    timeZone,
    hourCycle: "h23",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 1,
    timeZoneName: "short",
  });
  return (seconds) => clock.format(Date.parse(startsAt) + seconds * 1000);
}
