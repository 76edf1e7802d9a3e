import { draw, patch } from "../../toolkit/edits.js";
import { Signal } from "../../toolkit/signal.js";
import { uuid } from "../../toolkit/uuid.js";
import { CONTENT, differences } from "./differences.js";
import { valuesOf, withBlanks } from "./lab-fields.js";

/** @import {Draft} from "../../toolkit/outbox.js" */
/** @import {Edit, Step, UndoStack} from "../../toolkit/undo.js" */
/** @import {Annotation, Bounds, Content, Note, Stretch} from "../../toolkit/types.js" */
/** @import {Store} from "./store.js" */

/** The changes that a person can make in the annotator. Each is queued for saving at once, and can be undone. */
export class Editor {
  /** Undo or redo has changed the annotation with this id. @type {Signal<string>} */
  revisited = new Signal();
  /**
   * Whether suggestions are on show for an annotation; the part that shows them fills this in.
   * @type {(id: string) => boolean}
   */
  suggestionsShown = () => false;
  #files;
  #store;
  #steps;

  /** @param {import("../view/files.js").Files} files @param {Store} store @param {UndoStack} steps */
  constructor(files, store, steps) {
    this.#files = files;
    this.#store = store;
    this.#steps = steps;
  }

  /**
   * Makes an edit as a step that can be undone, and returns the id of the box that it changes.
   * @param {string} name @param {Edit} edit @param {Step["show"]} [show]
   */
  make(name, edit, show) {
    const [{ target, recording }] = edit.make;
    this.#steps.make(name, [edit], (undone) => {
      this.#files.open(recording);
      this.revisited.emit(target);
      show?.(undone);
    });
    return target;
  }

  /** Adds an annotation and returns its id. @param {Bounds & {channel: number}} box */
  draw(box) {
    return this.make("draw", draw({ ...box, recording: this.#files.recording.id }, box));
  }

  /**
   * Replaces a box with one in the open file that takes over its history, contour and thread, and returns its id.
   * @param {string} name @param {Annotation} seen @param {Bounds} box
   */
  redraw(name, seen, box) {
    const { channel, label, label_name, unsure, pods, note } = seen;
    const fields = { ...box, channel, label, label_name, unsure, pods, note, ...valuesOf(seen) };
    const fresh = draw({ ...box, recording: this.#files.recording.id }, { ...fields, moved_from: seen.id });
    const old = patch(seen, { deleted: true });
    const [{ target, recording }] = fresh.make;
    /** @param {Draft[]} restoring @param {string} moved_from */
    const takingOver = ([draft], moved_from) => ({ ...draft, fields: { ...draft.fields, moved_from } });
    // Each change in a list needs the one before it, so the old box goes only once the new one is saved.
    const make = [...fresh.make, ...old.make];
    const undo = [...fresh.undo, takingOver(old.undo, target)];
    const redo = [takingOver(fresh.redo ?? [], seen.id), ...old.make];
    this.#steps.make(name, [{ make, undo, redo }], (undone) => {
      this.#files.open(undone ? seen.recording : recording);
      this.revisited.emit(undone ? seen.id : target);
    });
    return target;
  }

  /**
   * @param {string} name what to call the step, such as "move"
   * @param {Annotation} seen the annotation as it was when the person began
   * @param {Partial<Content>} fields
   * @param {{source?: "typed" | "suggestion", comment?: string, call_status?: string}} how
   */
  change(name, seen, fields, how = {}) {
    const current = this.#store.get(seen.id);
    // A verdict is about the call, so it may be news though this box has had it before.
    if (!current || !(fields.status || differences(seen, fields).length)) return;
    const shown = "label" in fields ? { suggestion_shown: this.suggestionsShown(seen.id) } : {};
    const before = valuesOf(withBlanks(seen, fields));
    // A change of the lab's own fields alone says what they were, so that it can be merged with a colleague's.
    const names = Object.keys(fields);
    const was = names.every((key) => key in before) && Object.fromEntries(names.map((key) => [key, before[key]]));
    const edit = patch(withBlanks(current, fields), fields, { ...shown, ...how, ...(was && { was }) });
    // News may have arrived since the person looked. Deleting and judging concern the whole annotation;
    // other changes concern their own fields, and that it is still there.
    const concerned = fields.deleted || fields.status ? CONTENT : [...names, "deleted"];
    const conflicts = differences(current, withBlanks(seen, current)).some((field) => concerned.includes(field));
    if (conflicts) edit.make[0].problem = { conflict: true, message: "" };
    this.make(name, edit);
  }

  /** @param {"notes" | "stretches"} kind @param {object} fields @param {Edit[]} [more] of the same step */
  add(kind, fields, more = []) {
    const [make, undo] = this.#addAndRemove(kind, uuid(), fields);
    const name = kind === "notes" ? "add note" : "mark stretch";
    this.#steps.make(name, [...more, { make, undo }], () => this.#files.open(make[0].recording));
  }

  /** @param {Note | Stretch} thing */
  remove(thing) {
    const [undo, make] = this.#addAndRemove("text" in thing ? "notes" : "stretches", thing.id, {
      ...thing,
      id: undefined,
    });
    this.make("text" in thing ? "delete note" : "unmark stretch", { make, undo });
  }

  /** @param {Draft["kind"]} kind @param {string} target @param {object} fields @returns {Draft[][]} */
  #addAndRemove(kind, target, fields) {
    const thing = { kind, target, recording: this.#files.recording.id };
    return [[{ ...thing, method: "POST", fields }], [{ ...thing, method: "DELETE", fields: {} }]];
  }
}
