/** The call in its context: it plays, and its box can be dragged. */

import { followPointer } from "../toolkit/canvas/pointer.js";
import { drawFrequencyAxis, drawTimeAxis, runsOf } from "../toolkit/canvas/axes.js";
import { drawOutline } from "../toolkit/canvas/boxes.js";
import { INK, strokeWithEdge } from "../toolkit/canvas/ink.js";
import { Surface } from "../toolkit/canvas/surface.js";
import { cursorFor, draggedBox, boxFromDrag, gripAt } from "../toolkit/canvas/bounds.js";
import { find } from "../toolkit/dom.js";
import { audio, playSound, stopSound } from "../toolkit/player.js";
import { nameOf } from "./evidence.js";
import { boxOf, limitsOf, partOf, soundOf } from "./scene.js";

/** @import {Span} from "../toolkit/types.js" */
/** @import {Scale} from "../toolkit/canvas/scale.js" */
/** @import {Drag} from "../toolkit/canvas/surface.js" */
/** @import {Point} from "../toolkit/canvas/bounds.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Item} from "./types.js" */

const NOTHING = { start_s: 0, end_s: 1, low_hz: 0, high_hz: 1 };

export class Stage {
  canvas = find("#stage", HTMLCanvasElement);
  /** @type {{item: Item, scene: Scene} | null} */
  #shown = null;
  /** Where in the recording the sound began, while it plays. @type {{start_s: number} | null} */
  #playing = null;
  #surface = new Surface(this.canvas, () => this.#shown?.scene.view ?? NOTHING);
  #onBounds;

  /** @param {() => void} onBounds told when a drag has changed the item's bounds */
  constructor(onBounds) {
    this.#onBounds = onBounds;
    this.#surface.add({ order: 0, draw: (context, scale) => this.#draw(context, scale) });
    this.#surface.painted.on(() => {
      const part = this.#shown ? partOf(this.#shown.item) : { ...NOTHING, speed: 1 };
      drawTimeAxis(find("#time-axis", HTMLCanvasElement), this.#surface.scale, runsOf(part));
      drawFrequencyAxis(find("#frequency-axis", HTMLCanvasElement), this.#surface.scale, part.speed);
    });
    followPointer(this.#surface, this.canvas, (from, event) => this.#grab(from, event));
  }

  /** @param {Item} item @param {Scene} scene */
  async show(item, scene) {
    const failure = find("#no-picture", HTMLElement);
    this.#shown = { item, scene };
    this.canvas.ariaBusy = "true";
    failure.hidden = true;
    this.repaint();
    const loaded = await scene.loaded;
    if (this.#shown.scene !== scene) return;
    failure.hidden = loaded;
    this.canvas.ariaBusy = "false";
    this.repaint();
  }

  repaint() {
    this.#surface.repaint();
  }

  get playing() {
    return this.#playing !== null;
  }

  stop() {
    stopSound();
  }

  /** Plays a span, by default the box. @param {Span} [span] */
  play(span) {
    if (!this.#shown) return;
    const { item } = this.#shown;
    const { start_s, url } = span ? soundOf(item, span, 0) : soundOf(item, item.bounds ?? boxOf(item));
    playSound(url, () => {
      this.#playing = null;
      this.repaint();
    });
    this.#playing = { start_s };
    this.repaint();
  }

  playAll() {
    this.play(this.#shown?.scene.view);
  }

  /** @param {CanvasRenderingContext2D} context @param {Scale} scale */
  #draw(context, scale) {
    if (!this.#shown) return;
    const { item, scene } = this.#shown;
    const { image } = scene;
    if (image.complete && image.naturalWidth) context.drawImage(image, 0, 0, scale.width, scale.height);
    for (const other of item.overlapping) {
      drawOutline(context, scale, other, { colour: INK.muted, tag: nameOf(other), dashed: true });
    }
    for (const other of item.others) {
      drawOutline(context, scale, other, { colour: INK.other, tag: "", dashed: true });
    }
    if (item.bounds) drawOutline(context, scale, boxOf(item), { colour: INK.muted, tag: "", dashed: true });
    const look = item.bounds ? { colour: INK.unsaved, tag: "new box" } : { colour: INK.selected, tag: "" };
    drawOutline(context, scale, item.bounds ?? boxOf(item), { ...look, handles: true });
    if (!this.#playing) return;
    const x = scale.x(this.#playing.start_s + audio.currentTime / partOf(item).speed);
    context.beginPath();
    context.moveTo(x, 0);
    context.lineTo(x, scale.height);
    strokeWithEdge(context, INK.plain, 1.5);
    this.repaint();
  }

  /**
   * Starts a drag, which moves the box or its edge, or from outside draws it anew. A click plays.
   * @param {Point} from @param {PointerEvent} event @returns {Drag | null}
   */
  #grab(from, { button, pointerType }) {
    if (!this.#shown || button > 0) return null;
    const { item, scene } = this.#shown;
    const [{ scale }, before, limits] = [this.#surface, item.bounds, limitsOf(item)];
    const box = before ?? boxOf(item);
    const grip = gripAt(box, from, scale, pointerType === "touch" ? 20 : 8);
    /** @param {Item["bounds"]} bounds */
    const show = (bounds) => {
      item.bounds = bounds;
      this.repaint();
    };
    return {
      cursor: grip ? cursorFor(grip) : "crosshair",
      move(to) {
        const [seconds, hertz] = [(to.x - from.x) * scale.secondsPerPixel, (from.y - to.y) * scale.hertzPerPixel];
        show(grip ? draggedBox(box, grip, seconds, hertz, limits) : boxFromDrag(from, to, scale, limits));
      },
      end: this.#onBounds,
      tap: () => this.play(grip ? undefined : { start_s: scale.seconds(from.x), end_s: scene.view.end_s }),
      cancel: () => show(before),
    };
  }
}
