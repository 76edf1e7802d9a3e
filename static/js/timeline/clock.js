/** Spans of clock time in seconds since 1970, and their axis in a station's zone. */

/** @typedef {{from: number, to: number}} Span */

const [HOUR, DAY] = [3600, 86400];
const MONTH = 30.44 * DAY;
const STEPS = [
  ...[5, 15, 30, 60, 120, 300, 600, 900, 1800],
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14].map((days) => days * DAY),
  ...[1, 2, 3, 6, 12].map((months) => months * MONTH),
];

/** `span` scaled round the moment that lies at `share` of it. @param {Span} span @param {number} factor */
export function zoomed({ from, to }, factor, share = 0.5) {
  const fixed = from + share * (to - from);
  return { from: fixed - (fixed - from) * factor, to: fixed + (to - fixed) * factor };
}

/** A span moved by `share` of its length. @param {Span} span @param {number} share */
export function panned({ from, to }, share) {
  return { from: from + share * (to - from), to: to + share * (to - from) };
}

/**
 * The nearest span that has a length within limits, and touches `whole`.
 * @param {Span} span @param {Span} whole @param {number[]} limits
 */
export function clampSpan(span, whole, [shortest, longest]) {
  const length = Math.min(Math.max(span.to - span.from, shortest), longest);
  const middle = Math.min(Math.max((span.from + span.to) / 2, whole.from - length / 2), whole.to + length / 2);
  return { from: middle - length / 2, to: middle + length / 2 };
}

/** @param {number} time */
export const iso = (time) => new Date(Math.round(time * 1000)).toISOString();

/**
 * Round times on the station's clock, at most about `most` of them.
 * @param {Span} span @param {number} most @param {string} timeZone
 */
export function ticks({ from, to }, most, timeZone) {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  /** What the station's clock shows, as if that were UTC. @param {number} time */
  const wall = (time) => Date.parse(`${format.format(time * 1000).replace(" ", "T")}Z`) / 1000;
  const step = STEPS.find((each) => (to - from) / each <= most) ?? 12 * MONTH;
  const shown = [];
  if (step >= MONTH) {
    const [months, year] = [Math.round(step / MONTH), new Date(wall(from) * 1000).getUTCFullYear()];
    for (let month = 0; month < 12 + (to - from) / MONTH + 1; month += months) shown.push(Date.UTC(year, month) / 1000);
  } else {
    const slack = step < HOUR ? 0 : HOUR;
    const [first, last] = [wall(from) - slack, wall(from) + to - from + slack];
    for (let clock = Math.ceil(first / step) * step; clock <= last; clock += step) shown.push(clock);
  }
  const offset = wall(from) - Math.floor(from);
  // Under an hour, ticks keep their spacing through a change of summer time. Above, they keep to round clock times.
  const times = shown.map((clock) => {
    const guess = clock - offset;
    return step < HOUR ? guess : guess + clock - wall(guess);
  });
  return [...new Set(times)]
    .filter((time) => time >= from && time <= to)
    .map((time) => ({ time, label: label(wall(time), step) }));
}

/** @param {number} clock @param {number} step */
function label(clock, step) {
  const date = new Date(clock * 1000);
  if (step < DAY && clock % DAY) return date.toISOString().slice(11, step < 60 ? 19 : 16);
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = step < MONTH ? { day: "numeric", month: "short" } : { month: "short", year: "numeric" };
  return date.toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
}
