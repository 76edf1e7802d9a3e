/** The view and the selected call as a query string, so that any moment can be linked. */

/** @import {Band, Span, View} from "../../toolkit/types.js" */

/** @param {View} view @param {number} channel @param {string | null} call */
export function writeAddress(view, channel, call) {
  const query = new URLSearchParams({
    start: String(Number(view.start_s.toFixed(4))),
    end: String(Number(view.end_s.toFixed(4))),
    low: String(Number(view.low_hz.toFixed(1))),
    high: String(Number(view.high_hz.toFixed(1))),
    channel: String(channel),
  });
  if (call) query.set("call", call);
  return `?${query}`;
}

/**
 * What a query string asks for. Parts that make no sense are left out.
 * @param {string} search
 * @returns {{span: Span | null, band: Band | null, channel: number | null, call: string | null}}
 */
export function readAddress(search) {
  const query = new URLSearchParams(search);
  const [start_s, end_s, low_hz, high_hz, channel] = ["start", "end", "low", "high", "channel"].map((name) =>
    Number(query.get(name) || NaN),
  );
  /** @param {number} from @param {number} to */
  const rising = (from, to) => Number.isFinite(to - from) && from < to;
  return {
    span: rising(start_s, end_s) ? { start_s, end_s } : null,
    band: rising(low_hz, high_hz) ? { low_hz, high_hz } : null,
    channel: Number.isInteger(channel) && channel >= 1 ? channel : null,
    call: query.get("call")?.toLowerCase() || null,
  };
}
