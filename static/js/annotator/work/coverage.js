/** How many seconds some spans cover, counting overlaps once. @param {import("../../toolkit/types.js").Span[]} spans */
export function coveredSeconds(spans) {
  let [total_s, reached_s] = [0, 0];
  for (const { start_s, end_s } of spans.toSorted((one, other) => one.start_s - other.start_s)) {
    total_s += Math.max(end_s - Math.max(start_s, reached_s), 0);
    reached_s = Math.max(reached_s, end_s);
  }
  return total_s;
}
