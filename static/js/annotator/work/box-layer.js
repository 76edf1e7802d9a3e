/** The annotations' layer: picking, drawing, moving and resizing boxes. */

import { overlaps, shift } from "../../toolkit/canvas/scale.js";
import { limitsWithin } from "../../toolkit/parts.js";
import { formatDuration } from "../../toolkit/format.js";
import { drawCallMarks, drawCalls, drawOutline, drawTags, tagsOf } from "../../toolkit/canvas/boxes.js";
import { INK } from "../../toolkit/canvas/ink.js";
import { boxesAt, cursorFor, draggedBox, boxFromDrag, gripAt, normaliseBox } from "../../toolkit/canvas/bounds.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation, Bounds} from "../../toolkit/types.js" */
/** @import {Drag, Layer} from "../../toolkit/canvas/surface.js" */
/** @import {Grip, Point} from "../../toolkit/canvas/bounds.js" */

/** The narrowest drag that draws a box. Less is a slip of the hand. */
const NARROWEST_DRAWN_PX = 3;

/** @implements {Layer} */
class AnnotationLayer {
  order = 50;
  /** Whether a drag draws a box. Fingers expect to pan. */
  drawing = !matchMedia("(pointer: coarse)").matches;
  /** Where the keyboard has begun a box. @type {number | null} */
  begun_s = null;
  /**
   * The box under the pointer while it is drawn, or while the selected call is dragged.
   * @type {{box: Bounds, fresh: boolean} | null}
   */
  #draft = null;
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
  }

  get calls() {
    const { store, settings } = this.#annotator;
    return store.calls.filter(({ lead }) => lead.channel === settings.values.channel);
  }

  get #selected() {
    const { selection, settings } = this.#annotator;
    return selection.annotation?.channel === settings.values.channel ? selection.annotation : null;
  }

  /** @type {Layer["draw"]} */
  draw(context, scale) {
    const { overdue } = this.#annotator.outbox;
    const [selected, draft] = [this.#selected, this.#draft];
    drawCalls(context, scale, this.calls, overdue, selected);
    if (selected) {
      const call = this.#annotator.store.callOf(selected);
      const colour = selected.unsaved && overdue ? INK.unsaved : INK.selected;
      const box = draft && !draft.fresh ? draft.box : selected;
      drawOutline(context, scale, box, { colour, tag: "", handles: selected.can_edit });
      const tags = tagsOf(call, overdue).map((tag) => (tag.label === selected.label ? { ...tag, colour } : tag));
      const boxes = call.boxes.map((each) => (each.id === selected.id ? box : each));
      if (overlaps(box, scale.view)) drawTags(context, scale, boxes, tags);
    }
    if (draft?.fresh) {
      const tag = formatDuration(this.#annotator.files.trueLength(draft.box));
      drawOutline(context, scale, draft.box, { colour: INK.selected, tag });
    }
    if (this.begun_s !== null) {
      const line = { start_s: this.begun_s, end_s: this.begun_s, low_hz: null, high_hz: null };
      drawOutline(context, scale, line, { colour: INK.selected, tag: "D ends the box", dashed: true });
    }
  }

  /**
   * Starts a drag that moves the selected box or draws a new one. No other box moves, so a call can be drawn over
   * another.
   * @param {Point} point @param {number} reach
   */
  grab(point, reach) {
    const { stage, may } = this.#annotator;
    const selected = this.#selected;
    const grip = selected?.can_edit && gripAt(selected, point, stage.scale, reach);
    if (selected && grip) return this.#reshape(selected, grip, point);
    return may.annotate && this.drawing ? this.#sketch(point) : null;
  }

  /**
   * Selects the box under a tap. Tapping again where boxes overlap takes the next larger one.
   * @param {Point} point @param {number} reach @param {boolean} twice
   */
  tap(point, reach, twice) {
    const { stage, selection, commands } = this.#annotator;
    const under = boxesAt(
      this.calls.flatMap(({ boxes }) => boxes),
      point,
      stage.scale,
      reach,
    );
    const current = under.findIndex((call) => call.id === selection.id);
    if (twice && current >= 0) commands.run("play-call");
    else selection.select(under[(current + 1) % under.length]?.id ?? null);
    return under.length > 0;
  }

  /** How far a box that holds a time may reach: no farther than the nearest cuts. @param {number} seconds */
  limitsAt(seconds) {
    const { viewport, segments } = this.#annotator;
    return limitsWithin(viewport.limits, segments.between(seconds));
  }

  /** Opens the file in which a box starts, and gives the box in that file's time. @param {Bounds} box */
  #openFileOf(box) {
    const { files, viewport } = this.#annotator;
    const home = files.at(box.start_s);
    files.open(home.recording.id);
    return normaliseBox(shift(box, -home.start_s), viewport.limits);
  }

  /** @param {Bounds} box */
  add(box) {
    const { editor, selection, settings } = this.#annotator;
    selection.select(editor.draw({ ...this.#openFileOf(box), channel: settings.values.channel }));
  }

  /** @param {string} name @param {Annotation} seen @param {Bounds} box */
  #change(name, seen, box) {
    const { editor, files, selection, username, say } = this.#annotator;
    if (files.at(box.start_s).recording.id === seen.recording) return editor.change(name, seen, box);
    // It is drawn anew there, which would put another's work under this person's name, or lose a verdict.
    if (seen.author !== username || seen.status !== "unverified")
      return say("Only your own box, without a verdict, can be made to start in another file.");
    selection.select(editor.redraw(name, seen, this.#openFileOf(box)));
  }

  /** @param {Point} from @returns {Drag} */
  #sketch(from) {
    const { stage } = this.#annotator;
    const from_s = stage.scale.seconds(from.x);
    return this.#drag(
      "crosshair",
      true,
      (to) => boxFromDrag({ x: stage.scale.x(from_s), y: from.y }, to, stage.scale, this.limitsAt(from_s)),
      (box) => box.end_s - box.start_s >= NARROWEST_DRAWN_PX * stage.scale.secondsPerPixel && this.add(box),
    );
  }

  /** @param {Annotation} seen @param {Grip} grip @param {Point} from @returns {Drag} */
  #reshape(seen, grip, from) {
    const { stage } = this.#annotator;
    const limits = this.limitsAt((seen.start_s + seen.end_s) / 2);
    const [from_s, from_hz] = [stage.scale.seconds(from.x), stage.scale.hertz(from.y)];
    return this.#drag(
      cursorFor(grip),
      false,
      ({ x, y }) => draggedBox(seen, grip, stage.scale.seconds(x) - from_s, stage.scale.hertz(y) - from_hz, limits),
      (box) => this.#change(grip.time || grip.frequency ? "resize" : "move", seen, box),
    );
  }

  /**
   * @param {string} cursor @param {boolean} fresh
   * @param {(point: Point) => Bounds} shape @param {(box: Bounds) => unknown} keep
   * @returns {Drag}
   */
  #drag(cursor, fresh, shape, keep) {
    /** @param {Bounds | null} box */
    const show = (box) => {
      this.#draft = box && { box, fresh };
      this.#annotator.stage.repaint();
    };
    return {
      cursor,
      move: (point) => show(shape(point)),
      cancel: () => show(null),
      end: () => {
        const box = this.#draft?.box;
        show(null);
        if (box && (box.low_hz === null || box.low_hz !== box.high_hz)) keep(box);
      },
    };
  }
}

/** @param {Annotator} annotator */
export function installBoxLayer(annotator) {
  const { stage, overview, store, selection, settings, outbox, feed, commands, player, may } = annotator;
  const layer = new AnnotationLayer(annotator);
  stage.add(layer, store.changed, selection.changed, feed.changed);
  overview.add(
    { order: 50, draw: (context, scale) => drawCallMarks(context, scale, layer.calls, 5, outbox.overdue) },
    store.changed,
    settings.changed,
  );
  if (!may.annotate) return;

  /** @param {number | null} seconds */
  const begin = (seconds) => {
    layer.begun_s = seconds;
    stage.repaint();
  };
  annotator.files.shifted.on((by_s) => layer.begun_s !== null && begin(layer.begun_s + by_s));
  stage.canvas.addEventListener("keydown", (event) => event.key === "Escape" && begin(null));
  commands.add("Annotating", [
    {
      id: "draw-tool",
      keys: ["t"],
      does: "Dragging draws a box, or moves the view",
      pressed: () => layer.drawing,
      run: () => (layer.drawing = !layer.drawing),
    },
    {
      id: "mark",
      keys: ["d"],
      does: "Begin a box at the cursor, then end it",
      run() {
        const start_s = layer.begun_s;
        begin(start_s === null ? player.position_s : null);
        if (start_s === null) return;
        layer.add(
          normaliseBox({ start_s, end_s: player.position_s, low_hz: null, high_hz: null }, layer.limitsAt(start_s)),
        );
      },
    },
  ]);
}
