/** The selected box's values for the lab's own fields. */

import { element, find } from "../../../toolkit/dom.js";
import { labFields, valuesOf } from "../../work/lab-fields.js";
import { bind } from "./details.js";

/** @import {Change, Outbox} from "../../../toolkit/outbox.js" */
/** @import {Annotator} from "../../annotator.js" */
/** @import {Annotation} from "../../../toolkit/types.js" */
/** @import {LabField} from "../../work/lab-fields.js" */

/** @param {Annotator} annotator @param {LabField} field @param {HTMLElement} holder */
function typedField(annotator, { key, name, kind }, holder) {
  holder.append(element("input", { id: `call-${key}`, autocomplete: "off", maxlength: 500 }));
  /** @param {string} typed */
  const read = (typed) => {
    const text = typed.trim();
    if (!text || kind === "text") return { [key]: text || null };
    const number = /,\d{3}$/.test(text) ? NaN : Number(text.replace(",", "."));
    return Number.isFinite(number) ? { [key]: number } : `${name} takes a number, such as 1200 or 2.5.`;
  };
  return bind(annotator, { id: key, name, read, show: (call) => String(valuesOf(call)[key] ?? "") });
}

/** @param {Annotator} annotator @param {LabField} field @param {HTMLElement} holder */
function choiceField(annotator, { key, name, choices }, holder) {
  const options = [{ id: "", name: "—" }, ...choices].map((each) => element("option", { value: each.id }, each.name));
  holder.append(element("select", { id: `call-${key}` }, ...options));
  const update = bind(annotator, {
    id: key,
    name,
    read: (id) => ({ [key]: Number(id) || null }),
    show: (call) => String(valuesOf(call)[key] ?? ""),
  });
  return (/** @type {Annotation} */ call) => {
    choices.forEach(({ id, retired }, index) => {
      options[index + 1].hidden = options[index + 1].disabled = retired && id !== valuesOf(call)[key];
    });
    update(call);
  };
}

/**
 * Sends refused fields again if the colleague's conflicting change was to other things.
 * @param {Outbox} outbox @param {Change} refused
 */
function merge(outbox, refused) {
  const theirs = refused.problem?.conflict && refused.problem.current;
  if (!theirs || theirs.id !== refused.target || theirs.deleted || theirs.version === refused.version) return;
  const waiting = outbox.changesTo(refused).map(({ fields }) => fields.was);
  if (!waiting.every(Boolean)) return;
  const seen = Object.entries(Object.assign({}, ...waiting.reverse()));
  if (seen.every(([key, value]) => (theirs[key] ?? null) === value)) outbox.retry(refused, {}, theirs.version);
}

/** @param {Annotator} annotator */
export function installLabFields(annotator) {
  const { panel, commands, labeller, outbox, may } = annotator;
  if (!labFields.length) return;
  const pods = find("#pods-field", HTMLElement);
  const updates = labFields.map((field) => {
    const holder = element("label", { class: field.kind === "text" && "long" }, `${field.name}${field.retired ? " (retired)" : ""} `);
    pods.before(holder);
    const update = (field.kind === "choice" ? choiceField : typedField)(annotator, field, holder);
    return (/** @type {Annotation} */ call) => {
      holder.hidden = field.retired && (valuesOf(call)[field.key] ?? null) === null;
      update(call);
    };
  });
  const section = find("#fields-section", HTMLElement);
  panel.add({ order: 30, element: section, update: (call) => updates.forEach((each) => each(call)) });
  outbox.refused.on((change) => merge(outbox, change));

  const first = labFields.find(({ retired }) => !retired);
  if (!may.annotate || !first) return;
  const run = () => labeller.editable() && find(`#call-${first.key}`, HTMLElement).focus();
  commands.add("Annotating", [{ id: "fields", keys: ["Shift+f"], does: "Fill in the lab's own fields", run }]);
}
