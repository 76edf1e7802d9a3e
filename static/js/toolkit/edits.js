/** What a person can do to a call on any page, each with what takes it back, and what the API makes of it. */

import { formatTime } from "./format.js";
import { creates } from "./outbox.js";
import { uuid } from "./uuid.js";

/** @import {Change, Draft} from "./outbox.js" */
/** @import {Edit} from "./undo.js" */
/** @typedef {{id: string, recording: number, start_s?: number, version?: number, recording_name?: string}} Subject */

/**
 * @param {Subject} subject @param {Draft["method"]} method @param {Draft["fields"]} fields @param {Partial<Draft>} more
 * @returns {Draft}
 */
export function changeTo({ id, recording, version, start_s, recording_name }, method, fields, more = {}) {
  const place = start_s === undefined ? "a call" : `the call at ${formatTime(start_s)}`;
  const about = recording_name ? `${place} in ${recording_name}` : place;
  return { kind: "annotations", target: id, recording, version, method, fields, about, ...more };
}

/**
 * @param {Subject} box as the person saw it @param {object} fields
 * @param {object} how such as a comment, or the `call_status` that they saw
 * @returns {Edit}
 */
export function patch(box, fields, how = {}) {
  const before = Object.fromEntries(Object.entries(box).filter(([name]) => name in fields));
  const [make, undo, redo] = [{ ...fields, ...how }, before, fields].map((each) => [changeTo(box, "PATCH", each)]);
  return { make, undo, redo };
}

/**
 * @param {Omit<Subject, "id">} place @param {object} fields @param {string} [accepts] a proposal's id @returns {Edit}
 */
export function draw(place, fields, accepts) {
  const box = { ...place, id: uuid(), version: 0 };
  const [undo, redo] = [true, false].map((deleted) => [changeTo(box, "PATCH", { deleted })]);
  return { make: [changeTo(box, "POST", fields, { accepts })], undo, redo };
}

/** @param {Subject} proposal @returns {Edit} */
export function dismiss(proposal, comment = "") {
  return {
    make: [changeTo(proposal, "POST", { comment }, { kind: "proposals", action: "dismiss" })],
    undo: [changeTo(proposal, "POST", {}, { kind: "proposals", action: "reopen" })],
  };
}

/** @param {Subject} box @param {boolean} shown @param {Edit} [verdict] which must be saved first @returns {Edit} */
export function exemplar(box, shown, verdict = { make: [], undo: [] }) {
  const [make, undo] = [shown, !shown].map((put) => changeTo(box, put ? "PUT" : "DELETE", {}, { action: "exemplar" }));
  return { make: [...verdict.make, make], undo: [...verdict.undo, undo], redo: [...(verdict.redo ?? []), make] };
}

/** @param {Subject} box @param {string | null} into */
function regroup(box, into) {
  return changeTo(box, "POST", { into }, { action: "regroup" });
}

/** @param {Subject} box @param {string} from another box of its call @returns {Edit} */
export function part(box, from) {
  return { make: [regroup(box, null)], undo: [regroup(box, from)] };
}

/** Joins a box's whole call to another. @param {Subject} box @param {string} into a box of that @returns {Edit} */
export function join(box, into) {
  return { make: [regroup(box, into)], undo: [regroup(box, null)] };
}

/**
 * A box as it will be once its changes are saved.
 * @template T @param {T} saved @param {Change[]} changes @returns {T}
 */
export function withPendingChanges(saved, changes) {
  const fields = changes.filter(({ problem }) => !problem).map((change) => change.fields);
  return Object.assign({}, saved, ...fields);
}

/** The address and the body that send a change. @param {Change} change */
export function requestFor(change) {
  const { id, kind, method, target, action, accepts, recording, version, undoes, fields } = change;
  const body = { ...fields, ...(creates(change) ? { id: target, recording } : { version }), change_id: id, undoes };
  if (kind === "segments") {
    // An undo needs no version: the server sees for itself whether the change still stands.
    const basis = fields.action === "undo" ? { version: undefined, undoes: undoes ?? fields.undoes } : {};
    return { url: `/api/recordings/${recording}/segments/`, body: { ...body, ...basis } };
  }
  let path = creates(change) ? kind : [kind, target, action].filter(Boolean).join("/");
  if (accepts) path = `proposals/${accepts}/accept`;
  if (kind === "contours") path = ["annotations", target, "contour", action].filter(Boolean).join("/");
  return { url: `/api/${path}/`, body: method === "DELETE" ? undefined : body };
}
