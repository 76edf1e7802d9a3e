import { Signal } from "../../toolkit/signal.js";
import { clamp } from "../../toolkit/canvas/scale.js";
import { endMoved, framesAlong, holds, multiplied, nearest, retraced } from "./edits.js";

/** @import {Annotation, Pair, Span} from "../../toolkit/types.js" */
/** @import {Draft} from "./draft.js" */
/** @import {Subunit, Voice} from "./types.js" */

const LOWEST_HZ = 10;

/** One call in the contour editor: the draft, the tool in hand, and the edits that need the server's help. */
export class EditorState {
  changed = new Signal();
  /** @type {Signal<string>} */
  said = new Signal();
  /** @type {Voice} */
  voice = "low";
  /** @type {"retrace" | "select" | "boundaries"} */
  tool = "retrace";
  snaps = true;
  harmonics = true;
  /** @type {Span | null} */
  selection = null;
  /** Where the keys act. @type {Pair} */
  cursor;
  /** The line that is being drawn. @type {Pair[]} */
  stroke = [];
  /** Where a boundary is being dragged to. @type {number | null} */
  dragged_s = null;
  #queue = Promise.resolve();
  /** The contour that `subunits` are of. */
  #cutFor;

  /** @param {Annotation} call @param {Draft} draft @param {Subunit[]} subunits @param {number} nyquist_hz */
  constructor(call, draft, subunits, nyquist_hz) {
    this.call = call;
    this.draft = draft;
    this.subunits = subunits;
    this.nyquist_hz = nyquist_hz;
    if (!draft.contour.low.length && draft.contour.high.length) this.voice = "high";
    this.cursor = this.points[0] ?? [call.start_s, 1000];
    this.#cutFor = draft.contour;
    draft.changed.on(() => this.changed.emit());
  }

  get points() {
    return this.draft.contour[this.voice];
  }

  /** What an edit applies to: the selection, or else the whole call. @returns {Span} */
  get span() {
    return this.selection ?? this.call;
  }

  /** The times between the voice's subunits, as a person or else the rules have set them. */
  get cuts() {
    const own = this.subunits.filter(({ voice }) => voice === this.voice);
    return own.slice(1).map(({ start_s }) => start_s);
  }

  /** @param {Partial<EditorState>} state */
  set(state) {
    Object.assign(this, state);
    this.changed.emit();
  }

  /** The nearest place that a contour can be. @param {number} seconds @param {number} hertz @returns {Pair} */
  inside(seconds, hertz) {
    return [clamp(seconds, this.call.start_s, this.call.end_s), clamp(hertz, LOWEST_HZ, this.nyquist_hz)];
  }

  /**
   * Does one thing after another, so that none builds on a line or on subunits still to come.
   * @param {() => unknown} work
   */
  enqueue(work) {
    this.#queue = this.#queue
      .then(work)
      .then(() => this.#cut())
      .catch((error) => this.said.emit(error.message));
  }

  /** @param {(points: Pair[], span: Span) => Pair[]} edit */
  apply(edit) {
    this.draft.change({ [this.voice]: edit(this.points, this.span) });
  }

  /** @param {number} factor */
  multiply(factor) {
    const points = multiplied(this.points, this.span, factor);
    const beyond = points.some(([at_s, hz]) => holds(this.span, at_s) && (hz > this.nyquist_hz || hz < LOWEST_HZ));
    if (beyond) this.said.emit("That would take the voice outside the recording's frequencies.");
    else this.apply(() => points);
  }

  /** @param {Pair[]} stroke */
  async retrace(stroke) {
    const line = await this.#snapped(framesAlong(stroke));
    this.apply((points) => retraced(points, line));
    if (this.stroke === stroke) this.set({ stroke: [] });
  }

  /** @param {"start" | "end"} which @param {number} to_s */
  async moveEnd(which, to_s) {
    if (!this.points.length) return this.said.emit(`There is no ${this.voice} voice. Draw one with Retrace.`);
    const { kept, line } = endMoved(this.points, which, to_s);
    const added = await this.#snapped(line);
    this.apply(() => retraced(kept, added));
  }

  /** Takes away the boundary that is within reach, or else adds one. @param {number} at_s @param {number} reach_s */
  toggleCut(at_s, reach_s) {
    const index = nearest(this.cuts, at_s, reach_s);
    if (index >= 0) this.#setCuts(this.cuts.toSpliced(index, 1));
    else if (this.#splits(at_s)) this.#setCuts([...this.cuts, at_s]);
  }

  /** Moves the boundary that is nearest to `from_s`. @param {number} from_s @param {number} to_s */
  moveCut(from_s, to_s) {
    const index = nearest(this.cuts, from_s);
    if (index < 0) this.said.emit("This voice has no boundary between subunits to move.");
    else if (this.#splits(to_s)) this.#setCuts(this.cuts.with(index, to_s));
  }

  cutByRules() {
    const others = Object.entries(this.draft.contour.cuts).filter(([voice]) => voice !== this.voice);
    this.draft.change({ cuts: Object.fromEntries(others) });
  }

  /** @param {number} at_s */
  #splits(at_s) {
    const before = this.points.filter(([seconds]) => seconds < at_s).length;
    const splits = before > 1 && before < this.points.length - 1;
    if (!splits) this.said.emit(`A boundary must lie within the ${this.voice} voice.`);
    return splits;
  }

  /** @param {number[]} times_s */
  #setCuts(times_s) {
    this.draft.change({ cuts: { ...this.draft.contour.cuts, [this.voice]: times_s } });
  }

  /** @param {Pair[]} points @returns {Promise<Pair[]>} */
  async #snapped(points) {
    if (!this.snaps || points.length < 2) return points;
    try {
      return (await this.draft.post("snap/", { voice: this.voice, points })).points;
    } catch (error) {
      this.said.emit(`The line stays as it was drawn. ${/** @type {Error} */ (error).message}`);
      return points;
    }
  }

  async #cut() {
    const { contour } = this.draft;
    if (contour === this.#cutFor) return;
    this.subunits = await this.draft.post("subunits/", contour);
    this.#cutFor = contour;
    this.changed.emit();
  }
}
