/** The selected call's exact bounds, its pods and its note. */

import { find } from "../../../toolkit/dom.js";
import { formatDuration, formatTime, parseTime } from "../../../toolkit/format.js";
import { limitsWithin } from "../../../toolkit/parts.js";
import { audioExtent } from "../../../toolkit/canvas/scale.js";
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

/** Half of the last digit that a time is shown with, so that a limit can be typed as it is shown. */
const ROUNDING_S = 0.0005;

/** @param {"start_s" | "end_s"} edge @returns {Field} */
function timeField(edge) {
  return {
    id: edge,
    name: "resize",
    show: (call) => formatTime(call[edge], 3),
    read(text, call, limits) {
      const seconds = parseTime(text);
      if (seconds === null) return "Type a time such as 1:23.5 or 83.5.";
      const [first_s, last_s] = audioExtent(limits);
      if (seconds < first_s - ROUNDING_S || seconds > last_s + ROUNDING_S)
        return `The box must lie between ${formatTime(Math.max(first_s, 0), 3)} and ${formatTime(last_s, 3)}.`;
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
      if (Number(text) > Math.ceil(limits.nyquist_hz))
        return `This recording reaches only ${Math.ceil(limits.nyquist_hz)} Hz.`;
      const band = { low_hz: call.low_hz ?? 0, high_hz: call.high_hz ?? limits.nyquist_hz, [edge]: Number(text) };
      return band.low_hz >= band.high_hz
        ? "The low frequency must be below the high one."
        : normaliseBox({ ...call, ...band }, limits);
    },
  };
}

/** @type {Field[]} */
const BOUNDS = [timeField("start_s"), timeField("end_s"), frequencyField("low_hz"), frequencyField("high_hz")];

/** @type {Field[]} */
const FIELDS = [
  { id: "pods", name: "pods", show: (call) => call.pods.join(", "), read: (text) => ({ pods: parsePods(text) }) },
  { id: "note", name: "note", show: (call) => call.note, read: (text) => ({ note: text.trim() }) },
];

/** Where a field's section says why it refused a value. @param {HTMLElement} input */
function troubleOf(input) {
  return find(".refusal", HTMLElement, input.closest(".call-sections > *") ?? document);
}

/**
 * Reports a choice that is picked from a select's open list. Keys on a closed one pass through other choices on their
 * way: "faint" is "fair" until its fourth letter.
 * @param {HTMLSelectElement} select @param {() => void} picked
 */
function onPick(select, picked) {
  let keyed = false;
  select.addEventListener("keydown", ({ key, altKey }) => (keyed ||= key !== " " && !altKey));
  for (const fresh of ["blur", "pointerdown"]) select.addEventListener(fresh, () => (keyed = false));
  select.addEventListener("change", () => keyed || picked());
}

/**
 * Saves a field as it is left, unless by Escape, and returns what keeps it up to date. A choice that is picked from its
 * open list is saved at once.
 * @param {Annotator} annotator @param {Field} field
 */
export function bind({ editor, selection, stage, viewport, segments }, field) {
  const input = /** @type {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} */ (
    find(`#call-${field.id}`, HTMLElement)
  );
  /** The call as it was when typing began. @type {Annotation | null} */
  let seen = null;
  /** The call as the field last showed it. @type {Annotation | null} */
  let shown = null;
  const save = () => {
    const call = seen;
    seen = null;
    const limits = limitsWithin(viewport.limits, segments.between(call ? (call.start_s + call.end_s) / 2 : 0));
    const fields = call && input.value !== field.show(call) ? field.read(input.value, call, limits) : {};
    if (typeof fields === "string") troubleOf(input).textContent = `Not changed. ${fields}`;
    else if (call) editor.change(field.name, call, fields);
    if (selection.record) input.value = field.show(selection.record);
  };
  input.addEventListener("input", () => {
    seen ??= shown;
    troubleOf(input).textContent = "";
  });
  if (input instanceof HTMLSelectElement) onPick(input, save);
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
    if (call.id !== shown?.id) troubleOf(input).textContent = "";
    shown = call;
    input.toggleAttribute(input instanceof HTMLSelectElement ? "disabled" : "readonly", !call.can_edit);
    input.value = field.show(call);
  };
}

/** @param {Annotator} annotator */
export function installDetails(annotator) {
  const { panel, commands, labeller, may, files } = annotator;
  const [bounds, fields] = [BOUNDS, FIELDS].map((list) => list.map((field) => bind(annotator, field)));
  const section = find("#fields-section", HTMLElement);
  panel.add({ order: 30, element: section, update: (call) => fields.forEach((each) => each(call)) });
  const length = find("#call-length", HTMLElement);
  /** @param {Annotation} call */
  const update = (call) => {
    bounds.forEach((each) => each(call));
    length.textContent = formatDuration(files.trueLength(call));
    find("#call-in-file", HTMLElement).hidden = files.partAt(call.start_s).speed === 1;
  };
  panel.add({ order: 70, element: find("#details-section", HTMLElement), update }, files.changed);

  if (!may.annotate) return;
  /** @param {string} id */
  const enter = (id) => () => labeller.editable() && find(id, HTMLElement).focus();
  commands.add("Annotating", [
    { id: "pods", keys: ["Shift+p"], does: "Type the pods", run: enter("#call-pods") },
    { id: "note", keys: ["e"], does: "Write a note on the call", run: enter("#call-note") },
  ]);
}
