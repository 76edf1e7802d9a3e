/** Parts and their changes, in words. */

import { formatTime } from "../../toolkit/format.js";
import { spellSpeed, spellStart } from "./typing.js";

/** @import {Segment} from "./segments.js" */
/**
 * @typedef {Pick<Segment, "start_s" | "start" | "stations" | "speed" | "log_pods" | "log_notes">} StoredPart
 * @typedef {{change_id: string, action: string, editor: string | null, made_at: string, source: string,
 *   before: StoredPart[], after: StoredPart[]}} SegmentChange
 */

/** When and where a part was recorded, as far as that is known. @param {Segment} segment @param {number} channel */
export function describe({ shown, stations }, channel) {
  return [shown, stations[channel - 1]].filter(Boolean).join(" · ");
}

/** What people can fill in, each as its name and its value in words. @param {Partial<StoredPart>} part */
export function factsOf({ start, stations, speed, log_pods, log_notes }) {
  const facts = {
    start: start && spellStart(start),
    station: stations?.filter(Boolean).join(", "),
    speed: speed && (speed === 1 ? "" : spellSpeed(speed)),
    pods: log_pods,
    notes: log_notes,
  };
  return Object.entries(facts).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value: String(value) }],
  );
}

/** A line for each thing that a change did. @param {Pick<SegmentChange, "before" | "after">} change */
export function describeChange({ before, after }) {
  /** @param {StoredPart[]} parts @param {StoredPart} part */
  const twinIn = (parts, { start_s }) => parts.find((each) => each.start_s === start_s);
  const joins = before.filter((part) => !twinIn(after, part)).map((part) => `Joined at ${formatTime(part.start_s, 1)}`);
  const others = after.flatMap((part) => {
    const [old, at] = [twinIn(before, part), formatTime(part.start_s, 1)];
    const was = old ? factsOf(old) : [];
    const news = factsOf(part)
      .map(({ name, value }, place) => ({ name, value, former: was[place]?.value ?? "" }))
      .filter(({ value, former }) => value !== former)
      .map(({ name, value, former }) => `${name} ${value || "none"}${former && ` (was ${former})`}`);
    const what = old ? `From ${at}` : `Cut at ${at}`;
    return news.length ? `${what}: ${news.join("; ")}` : old ? [] : what;
  });
  return [...joins, ...others];
}
