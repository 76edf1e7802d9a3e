/** The selected box's values for the lab's own fields. */

import { element, find } from "../../../toolkit/dom.js";
import { labFields, formatLabValue, valuesOf } from "../../work/lab-fields.js";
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
function choiceField({ editor, selection, stage, say }, { key, name, choices }, holder) {
  const options = [{ id: "", name: "—" }, ...choices].map((each) => element("option", { value: each.id }, each.name));
  const select = element("select", { id: `call-${key}` }, ...options);
  holder.append(select);
  select.addEventListener("change", () => {
    const value = Number(select.value) || null;
    if (selection.annotation) editor.change(name, selection.annotation, { [key]: value });
    say(`Set: ${formatLabValue(key, value)}.`);
  });
  select.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    stage.canvas.focus({ preventScroll: true });
  });
  return (/** @type {Annotation} */ call) => {
    const value = valuesOf(call)[key];
    choices.forEach(({ id, retired }, index) => {
      options[index + 1].hidden = options[index + 1].disabled = retired && id !== value;
    });
    select.value = String(value ?? "");
    select.disabled = !call.can_edit;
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
  const section = find("#fields-section", HTMLElement);
  const updates = labFields.map((field) => {
    const holder = element("label", { class: "long" }, `${field.name}${field.retired ? " (retired)" : ""} `);
    find(".details", HTMLElement, section).append(holder);
    const update = (field.kind === "choice" ? choiceField : typedField)(annotator, field, holder);
    return (/** @type {Annotation} */ call) => {
      holder.hidden = field.retired && (valuesOf(call)[field.key] ?? null) === null;
      update(call);
    };
  });
  /** @param {Annotation} call */
  const update = (call) => {
    updates.forEach((each) => each(call));
    section.hidden = !section.querySelector("label:not([hidden])");
  };
  panel.add({ order: 55, element: section, update });
  outbox.refused.on((change) => merge(outbox, change));

  const first = labFields.find(({ retired }) => !retired);
  if (!may.annotate || !first) return;
  const run = () => labeller.editable() && find(`#call-${first.key}`, HTMLElement).focus();
  commands.add("Annotating", [{ id: "fields", keys: ["Shift+f"], does: "Fill in the lab's own fields", run }]);
}
