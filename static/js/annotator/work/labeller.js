/** Keys and buttons that change the selected call. */

import { steps } from "../../toolkit/saving.js";
import { undoReporter } from "../../toolkit/undo.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation, Label} from "../../toolkit/types.js" */

/** Giving labels, from wherever they are chosen. */
export class Labeller {
  /** The label given last. @type {Pick<Label, "id" | "name"> | null} */
  last = null;
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
  }

  /** The selected call if the person may change it. Otherwise they are told why not. */
  editable() {
    const { selection, may, say } = this.#annotator;
    const call = selection.annotation;
    if (call?.can_edit) return call;
    if (!may.annotate) say("You can look and listen here, but not change anything.");
    else if (!call) say("Select or draw a call first.");
    else say(lockReason(call));
    return null;
  }

  /**
   * @param {Pick<Label, "id" | "name"> | null} label
   * @param {{source?: "typed" | "suggestion", unsure?: boolean, seen?: Annotation}} how
   */
  give(label, { source = "typed", unsure, seen } = {}) {
    const call = seen ?? this.editable();
    if (!call) return;
    this.last = label ?? this.last;
    // Doubt goes with the label that it was about. Doubt marked before any label is about the first one.
    unsure = label !== null && (unsure || (call.unsure && call.label === null));
    const doubt = unsure === call.unsure ? {} : { unsure };
    const fields = { label: label?.id ?? null, label_name: label?.name ?? null, ...doubt };
    this.#annotator.editor.change("label", call, fields, { source });
    this.#annotator.say(label ? `Labelled ${label.name}${unsure ? ", unsure" : ""}.` : "Label removed.");
  }
}

/** Why an annotator cannot change a call. @param {Annotation} call */
export function lockReason(call) {
  if (call.status === "verified") return "Only an expert can change a verified call.";
  return `Only ${call.author || "its author"} or an expert can change this call.`;
}

/** @param {Annotator} annotator */
export function installLabelling(annotator) {
  const { commands, editor, labeller, selection, store, may, say } = annotator;
  if (!may.annotate) return;
  const enabled = () => Boolean(selection.annotation?.can_edit);
  /** @param {(call: Annotation) => void} change */
  const onCall = (change) => () => {
    const call = labeller.editable();
    if (call) change(call);
  };
  /** @param {"undo" | "redo"} direction */
  const travel = (direction) => () =>
    steps[direction](undoReporter(direction, say)) ?? say(`There is nothing to ${direction}.`);

  steps.changed.on(() => commands.refresh());
  editor.revisited.on((id) => {
    const call = store.get(id);
    if (call && !call.deleted) annotator.goTo(call);
  });
  commands.add("Annotating", [
    {
      id: "repeat",
      keys: ["r"],
      does: "Repeat the last label",
      run: () => (labeller.last ? labeller.give(labeller.last) : say("You have not given a label here yet.")),
    },
    {
      id: "unsure",
      keys: ["u"],
      does: "Mark the label as unsure",
      enabled,
      pressed: () => Boolean(selection.annotation?.unsure),
      run: onCall((call) => editor.change("unsure", call, { unsure: !call.unsure })),
    },
    {
      id: "delete",
      keys: ["Delete", "Backspace"],
      does: "Delete the call",
      enabled,
      run: onCall((call) => editor.change("delete", call, { deleted: true })),
    },
    {
      id: "undo",
      keys: ["Ctrl+z"],
      does: "Undo",
      enabled: () => steps.done.length > 0,
      run: travel("undo"),
    },
    {
      id: "redo",
      keys: ["Ctrl+Shift+z", "Ctrl+y"],
      does: "Redo",
      enabled: () => steps.undone.length > 0,
      run: travel("redo"),
    },
  ]);
}
