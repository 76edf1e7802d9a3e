/**
 * A part's start and speed, as people type them. They are read here so that the form works offline, by the same rules
 * as a logbook's: tests/typed_starts.json holds the cases for both.
 */

/** @typedef {{iso: string, words: string, precision: "second" | "day" | "month" | "year" | ""}} TypedStart */

const MONTHS = "January February March April May June July August September October November December".split(" ");
const TIME =
  /(?:T|\s)(\d{1,2})(?:[:h](\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap])?|\s*([ap]))(?:\.?m\.?)?\s*(Z|UTC|GMT|[+-]\d\d:?\d\d)?$/i;
const EXAMPLES = "Type it as 12 Aug 1987 14:05, 12 Aug 1987, Aug 1987 or 1987.";

/** A time after a year, written as logs write it: 1405, or 14.05 hrs. */
const LOG_TIME = /(?<=\d{4}\b.*\s)(\d\d?)\.?(\d\d)\s*(?:h|hrs?)?$/i;

/** @param {number} number */
const twoFigures = (number) => String(number).padStart(2, "0");

const ROMAN_MONTHS = "i ii iii iv v vi vii viii ix x xi xii".split(" ");
const NOT_KNOWN = /^([-–—?]*|unknown|undated|no date|illegible|n\.?d\.?)$/i;
const ILLEGIBLE = /^([?x_]{2}|\?)[-/. ]+|([-/.]([?x_]{2}|00))+$/g;
const LONGEST_RANGE_MIN = 180;

/** The place among a date's figures of its year, or -1. @param {string} text @param {string[]} figures */
function placeOfYear(text, figures, hasMonthName = false) {
  const sure = figures.findIndex((each) => each.length === 4);
  if (sure >= 0) return sure;
  if (figures.length < (hasMonthName ? 1 : 3)) return -1;
  const noDay = figures.findIndex((each) => Number(each) > 31 || new RegExp(`['’]${each}`).test(text));
  if (noDay >= 0) return noDay;
  // Such as 05-06-07, or the two days of Aug 12-13.
  const isUnclear = /\d ?[-&] ?\d/.test(text) || (hasMonthName && (figures.length < 2 || /\d ?\/ ?\d/.test(text)));
  return isUnclear ? -1 : figures.length - 1;
}

/**
 * The year, and then the month and the day as far as they are given, or what is wrong.
 * @param {string} typed @param {number} thisYear two figures are the latest such year that has begun
 * @returns {number[] | string}
 */
function readDate(typed, thisYear) {
  const text = typed
    .toLowerCase()
    .replace(/(?<=\d)(st|nd|rd|th)\b|\b(of|at|the)\b/g, "")
    .replace(ILLEGIBLE, "")
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  if (text.includes("?")) return "Type as much as is sure, such as Aug 1987, and the rest in the notes.";
  const words = text.match(/[a-z]+|\d+/g) ?? [];
  const names = words.filter((word) => /[a-z]/.test(word) && !/^(mon|tue|wed|thu|fri|sat|sun)/.test(word));
  const figures = words.filter((word) => /\d/.test(word));
  const place = placeOfYear(text, figures, names.length > 0);
  if (![2, 4].includes(figures[place]?.length)) return figures.length > 1 ? "Give the year in four figures." : EXAMPLES;
  const given = Number(figures[place]);
  const year = figures[place].length === 4 ? given : thisYear - ((thisYear - given) % 100);
  const rest = figures.toSpliced(place, 1).map(Number);
  if (names.length) {
    const named = MONTHS.findIndex((name) => names[0].length > 2 && name.toLowerCase().startsWith(names[0]));
    const month = 1 + Math.max(named, ROMAN_MONTHS.indexOf(names[0]));
    return month && names.length === 1 && rest.length < 2 ? [year, month, ...rest] : EXAMPLES;
  }
  if (rest.length > 2) return EXAMPLES;
  if (!place || rest.length < 2 || rest[0] === rest[1]) return [year, ...rest];
  if (rest[0] > 12 || text.includes(".")) return [year, rest[1], rest[0]];
  if (rest[1] > 12) return [year, ...rest];
  const [one, other] = [rest, rest.toReversed()].map(([day, month]) => `${day} ${MONTHS[month - 1]?.slice(0, 3)}`);
  return rest.includes(0) ? EXAMPLES : `That may be ${one} or ${other}. Spell the month.`;
}

/**
 * Whether what looks like an offset from UTC may be when the recording ended, as in 9:15-10:00.
 * @param {number} minutes since midnight @param {string} zone
 */
function mayBeRange(minutes, zone) {
  const end = 60 * Number(zone.slice(1, 3)) + Number(zone.slice(-2));
  return zone.startsWith("-") && (end - minutes + 1440) % 1440 <= LONGEST_RANGE_MIN;
}

/**
 * A start, no more exact than it was typed, or a sentence that says what is wrong. Nothing means undated.
 * @param {string} typed @returns {TypedStart | string}
 */
export function readStart(typed, now = new Date()) {
  const text = typed.trim().replace(LOG_TIME, "$1:$2");
  if (NOT_KNOWN.test(text)) return { iso: "", words: "Undated", precision: "" };
  const time = TIME.exec(text);
  const date = readDate(time ? text.slice(0, time.index) : text, now.getFullYear());
  if (typeof date === "string") return date;
  const [year, month = 1, day = 1] = date;
  const first = new Date(Date.UTC(year, month - 1, day));
  if (year < 1900 || first.getUTCMonth() !== month - 1 || first.getUTCDate() !== day) return "There is no such date.";
  if (first.getTime() > now.getTime() + 86_400_000) return "That is in the future.";
  const iso = date.map(twoFigures).join("-");
  const words = [day, MONTHS[month - 1].slice(0, 3), year].slice(3 - date.length).join(" ");
  if (!time) return { iso, words, precision: /** @type {const} */ (["year", "month", "day"])[date.length - 1] };
  if (date.length < 3) return "A time needs its day.";
  const [, hours, minutes = "00", seconds = "00", share = "", half = time[6], , zone = ""] = time;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return "There is no such time.";
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  if (!time[3] && mayBeRange(60 * hour + Number(minutes), zone))
    return "Type only when it started or, before an offset from UTC, its seconds too.";
  const clock = `${twoFigures(hour)}:${minutes}:${seconds}`;
  const offset = /^[a-z]/i.test(zone) ? "Z" : zone;
  const zoneWords = offset && (offset === "Z" ? " UTC" : ` ${offset}`);
  return { iso: `${iso}T${clock}${share}${offset}`, words: `${words}, ${clock}${zoneWords}`, precision: "second" };
}

/** What to put in the field for a stored start. @param {string} iso as far as it is known, on the station's clock */
export function spellStart(iso) {
  const start = readStart(iso.slice(0, 19), new Date(8e15));
  return typeof start === "string" ? iso : iso && start.words;
}

/** A speed from "1.03", "+3%" or "3% fast", or a sentence that says what is wrong. @param {string} typed */
export function readSpeed(typed) {
  const text = typed.trim().toLowerCase().replace(",", ".").replace("−", "-") || "1";
  const [, factor] = /^(\d*\.?\d+)\s*[x×]?$/.exec(text) ?? [];
  const [, sign, percent, way] = /^([+-]?)(\d*\.?\d+)\s*%\s*(?:too\s*)?(fast|slow)?$/.exec(text) ?? [];
  const share = (sign === "-" || way === "slow" ? -1 : 1) * (Number(percent) / 100);
  const speed = factor ? Number(factor) : sign || way ? Number((1 + share).toFixed(6)) : NaN;
  return speed >= 0.25 && speed <= 4 ? speed : "Type a factor from 0.25 to 4, such as 1.03, or “3% fast”.";
}

/** A speed in words, such as "3% fast". @param {number} speed */
export function spellSpeed(speed) {
  return `${Number((100 * Math.abs(speed - 1)).toFixed(2))}% ${speed > 1 ? "fast" : "slow"}`;
}
