/** How two versions of an annotation differ, as fields and in words. */

import { formatFrequency, formatTime } from "../../toolkit/format.js";
import { formatLabValue, valuesOf, withBlanks } from "./lab-fields.js";

/** @import {Content} from "../../toolkit/types.js" */

/** @type {{fields: (keyof Content)[], tell: (call: Content) => string}[]} */
const ASPECTS = [
  { fields: ["deleted"], tell: (call) => (call.deleted ? "deleted" : "not deleted") },
  { fields: ["label", "unsure"], tell: (call) => `${call.label_name || "no label"}${call.unsure ? ", unsure" : ""}` },
  { fields: ["status"], tell: (call) => call.status },
  { fields: ["start_s", "end_s"], tell: (call) => `${formatTime(call.start_s)} to ${formatTime(call.end_s)}` },
  {
    fields: ["low_hz", "high_hz"],
    tell: ({ low_hz, high_hz }) =>
      low_hz === null || high_hz === null
        ? "all frequencies"
        : `${formatFrequency(low_hz)} to ${formatFrequency(high_hz)}`,
  },
  { fields: ["channel"], tell: (call) => `channel ${call.channel}` },
  { fields: ["pods"], tell: (call) => (call.pods.length ? `pods ${call.pods.join(", ")}` : "no pods") },
  { fields: ["note"], tell: (call) => (call.note ? `note “${call.note}”` : "no note") },
];

export const CONTENT = ASPECTS.flatMap(({ fields }) => fields);

/**
 * The fields in which `fields` differs from an annotation.
 * @param {Content} content @param {Partial<Content>} fields
 */
export function differences(content, fields) {
  const had = valuesOf(content);
  const own = Object.entries(valuesOf(fields)).filter(([key, value]) => value !== (had[key] ?? null));
  return [
    ...CONTENT.filter((name) => name in fields && JSON.stringify(content[name]) !== JSON.stringify(fields[name])),
    ...own.map(([key]) => key),
  ];
}

/**
 * What `call` has in the respects in which `other` differs, such as "N04 · 0:01.20 to 0:02.50".
 * @param {Content} call @param {Content} other
 */
export function describeDifferences(call, other) {
  const different = differences(call, withBlanks(other, call));
  const values = Object.entries(valuesOf(withBlanks(call, other))).filter(([key]) => different.includes(key));
  return ASPECTS.filter(({ fields }) => fields.some((field) => different.includes(field)))
    .map(({ tell }) => tell(call))
    .concat(values.map(([key, value]) => formatLabValue(key, value)))
    .join(" · ");
}
