import { Signal } from "../signal.js";

/** @typedef {{name: string, undo: () => void, redo: () => void}} Step */

/** What the person has done on this page, so that it can be taken back and done again. */
export class UndoStack {
  changed = new Signal();
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];

  /** @param {Step} step */
  record(step) {
    this.done.push(step);
    this.undone = [];
    this.changed.emit();
  }

  /** The step that was taken back, if there was one. */
  undo() {
    return this.#move(this.done, this.undone, "undo");
  }

  /** The step that was done again, if there was one. */
  redo() {
    return this.#move(this.undone, this.done, "redo");
  }

  /** @param {Step[]} from @param {Step[]} to @param {"undo" | "redo"} action */
  #move(from, to, action) {
    const step = from.pop();
    if (!step) return null;
    step[action]();
    to.push(step);
    this.changed.emit();
    return step;
  }
}
