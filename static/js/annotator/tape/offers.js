/** Where a tape may have been stopped: its announcements, and the breaks in its background. */

/** @import {Span} from "../../toolkit/types.js" */
/**
 * @typedef {object} Offer
 * @property {number} at_s where to cut
 * @property {Span | null} voice
 * @property {boolean} isBreak whether the background changes there
 * @property {boolean} isCut whether a part begins there already
 */

/** The longest pause within one announcement. */
const PAUSE_S = 8;
/** The detector takes the odd squeak for a word, but not a second of them. */
const LEAST_HEARD_S = 1;
/** How long after the recorder is started somebody may begin to speak. */
const NEAR_S = 15;
const LEAD_S = 0.3;

/** @param {(Span & {sure: boolean})[]} voices people's boxes are `sure` */
function announcementsIn(voices) {
  /** @type {(Span & {heard_s: number})[]} */
  const joined = [];
  for (const { start_s, end_s, sure } of voices.toSorted((one, other) => one.start_s - other.start_s)) {
    const [last, heard_s] = [joined.at(-1), sure ? Infinity : end_s - start_s];
    if (!last || start_s > last.end_s + PAUSE_S) joined.push({ start_s, end_s, heard_s });
    else Object.assign(last, { end_s: Math.max(last.end_s, end_s), heard_s: last.heard_s + heard_s });
  }
  return joined.filter(({ heard_s }) => heard_s >= LEAST_HEARD_S).map(({ start_s, end_s }) => ({ start_s, end_s }));
}

/**
 * One offer for each announcement, and for each break that has none, in order of time.
 * @param {(Span & {sure: boolean})[]} voices @param {number[]} breaks_s @param {number[]} starts_s of the parts
 * @returns {Offer[]}
 */
export function offersFrom(voices, breaks_s, starts_s) {
  const unclaimed = new Set(breaks_s);
  /** @param {number[]} times_s @param {Span} span */
  const near = (times_s, { start_s, end_s }) =>
    times_s.filter((at_s) => at_s >= start_s - NEAR_S && at_s <= end_s + PAUSE_S);
  /** @type {Offer[]} */
  const spoken = announcementsIn(voices).map((voice) => {
    const [cut_s] = near(starts_s, voice);
    const changes_s = near([...unclaimed], voice);
    for (const each of changes_s) unclaimed.delete(each);
    // A voice hides the background, so only a change before it tells where the recorder was started.
    const at_s = cut_s ?? Math.min(Math.max(Number((voice.start_s - LEAD_S).toFixed(2)), 0), ...changes_s);
    return { at_s, voice, isBreak: changes_s.length > 0, isCut: cut_s !== undefined };
  });
  const silent = [...unclaimed].filter((at_s) => !starts_s.some((start_s) => Math.abs(start_s - at_s) < PAUSE_S));
  const offers = [...spoken, ...silent.map((at_s) => ({ at_s, voice: null, isBreak: true, isCut: false }))];
  return offers.sort((one, other) => one.at_s - other.at_s);
}
