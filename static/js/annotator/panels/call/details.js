/** The selected call's exact bounds, its pods and its note. */

import { find } from "../../../toolkit/dom.js";
import { formatDuration, formatTime, parseTime } from "../../../toolkit/format.js";
import { limitsWithin } from "../../../toolkit/parts.js";
import { boundsOf, normaliseBox } from "../../../toolkit/canvas/bounds.js";
import { parsePods } from "../../../toolkit/calls/label-search.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Annotation, Content} from "../../../toolkit/types.js" */
/** @import {Limits} from "../../../toolkit/canvas/scale.js" */

/**
 * @typedef {object} Field
 * @property {string} id
 * @property {string} name
 * @property {(call: Annotation) => string} show
 * @property {(text: string, call: Annotation, limits: Limits) => Partial<Content> | string} read
 *   A string says what is wrong.
 */

/** @param {"start_s" | "end_s"} edge @returns {Field} */
function timeField(edge) {
  return {
    id: edge,
    name: "resize",
    show: (call) => formatTime(call[edge], 3),
    read(text, call, limits) {
      const seconds = parseTime(text);
      if (seconds === null) return "Type a time such as 1:23.5 or 83.5.";
      const box = { ...boundsOf(call), [edge]: seconds };
      return box.start_s > box.end_s ? "A call cannot end before it starts." : normaliseBox(box, limits);
    },
  };
}

/** @param {"low_hz" | "high_hz"} edge @returns {Field} */
function frequencyField(edge) {
  return {
    id: edge,
    name: "resize",
    show: (call) => call[edge]?.toFixed(0) ?? "",
    read(text, call, limits) {
      if (!text.trim()) return { low_hz: null, high_hz: null };
      if (!/^\s*\d+(\.\d*)?\s*$/.test(text))
        return "Type a frequency in hertz, such as 1200, or nothing for no bounds.";
      const band = { low_hz: call.low_hz ?? 0, high_hz: call.high_hz ?? limits.nyquist_hz, [edge]: Number(text) };
      return band.low_hz >= band.high_hz
        ? "The low frequency must be below the high one."
        : normaliseBox({ ...call, ...band }, limits);
    },
  };
}

/** @type {Field[]} */
const FIELDS = [
  timeField("start_s"),
  timeField("end_s"),
  frequencyField("low_hz"),
  frequencyField("high_hz"),
  { id: "pods", name: "pods", show: (call) => call.pods.join(", "), read: (text) => ({ pods: parsePods(text) }) },
  { id: "note", name: "note", show: (call) => call.note, read: (text) => ({ note: text.trim() }) },
];

/**
 * Saves a field as it is left, unless by Escape, and returns what keeps it up to date.
 * @param {Annotator} annotator @param {Field} field
 */
export function bind({ editor, selection, stage, viewport, segments, say }, field) {
  const id = `#call-${field.id}`;
  const input = field.id === "note" ? find(id, HTMLTextAreaElement) : find(id, HTMLInputElement);
  /** The call as it was when typing began. @type {Annotation | null} */
  let seen = null;
  /** The call as the field last showed it. @type {Annotation | null} */
  let shown = null;
  const save = () => {
    const call = seen;
    seen = null;
    const limits = limitsWithin(viewport.limits, segments.between(call ? (call.start_s + call.end_s) / 2 : 0));
    const fields = call && input.value !== field.show(call) ? field.read(input.value, call, limits) : {};
    if (typeof fields === "string") say(fields);
    else if (call) editor.change(field.name, call, fields);
    if (selection.record) input.value = field.show(selection.record);
  };
  input.addEventListener("input", () => (seen ??= shown));
  input.addEventListener("blur", save);
  addEventListener("pagehide", save);
  /** @type {HTMLElement} */ (input).addEventListener("keydown", (event) => {
    if (event.key === "Escape") seen = null;
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    stage.canvas.focus({ preventScroll: true });
  });
  return (/** @type {Annotation} */ call) => {
    if (seen) return;
    shown = call;
    input.readOnly = !call.can_edit;
    input.value = field.show(call);
  };
}

/** @param {Annotator} annotator */
export function installDetails(annotator) {
  const { panel, commands, labeller, may, files } = annotator;
  const updates = FIELDS.map((field) => bind(annotator, field));
  const length = find("#call-length", HTMLElement);
  /** @param {Annotation} call */
  const update = (call) => {
    updates.forEach((each) => each(call));
    length.textContent = formatDuration(files.trueLength(call));
    find("#call-in-file", HTMLElement).hidden = files.partAt(call.start_s).speed === 1;
  };
  panel.add({ order: 60, element: find("#details-section", HTMLElement), update }, files.changed);

  if (!may.annotate) return;
  /** @param {string} id */
  const enter = (id) => () => labeller.editable() && find(id, HTMLElement).focus();
  commands.add("Annotating", [
    { id: "pods", keys: ["Shift+p"], does: "Type the pods", run: enter("#call-pods") },
    { id: "note", keys: ["e"], does: "Write a note on the call", run: enter("#call-note") },
  ]);
}
