/** A verdict on a call, as the edit that gives it. */

import { dismiss, draw, exemplar, patch } from "../edits.js";

/** @import {Call, Content} from "../types.js" */
/** @import {Subject} from "../edits.js" */

/**
 * The edit that gives a verdict. It is refused if the call has had another verdict since it was shown.
 * @param {{annotation: Call | null, proposal?: Subject | null}} subject @param {Partial<Content>} fields
 * @param {{comment?: string, suggestion_shown?: boolean, call_status?: string}} how @param {boolean} [shown] whether
 * it is to be an exemplar
 */
export function verdictEdit({ annotation, proposal }, fields, how = {}, shown = undefined) {
  const subject = /** @type {Subject} */ (annotation ?? proposal);
  if (!annotation && fields.status === "rejected") return dismiss(subject, how.comment);
  const verdict = annotation
    ? patch(annotation, fields, { ...how, call_status: annotation.call_status })
    : draw(subject, { ...fields, ...how, call_status: how.call_status ?? "proposed" }, subject.id);
  const [{ target: id, version }] = verdict.make;
  return shown === undefined ? verdict : exemplar({ ...subject, id, version }, shown, verdict);
}
