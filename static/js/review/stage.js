/** The call in its context: it plays, and its box can be dragged. */

import { drawFrequencyAxis, drawTimeAxis } from "../annotator/view/axes.js";
import { drawOutline } from "../annotator/view/boxes.js";
import { INK, strokeWithEdge } from "../annotator/view/ink.js";
import { Surface } from "../annotator/view/surface.js";
import { cursorFor, dragged, drawn, gripAt } from "../annotator/work/bounds.js";
import { find } from "../dom.js";
import { audio, playSound, stopSound } from "../toolkit/player.js";
import { boxOf, limitsOf, soundOf } from "./scene.js";

/** @import {Bounds, Span} from "../annotator/types.js" */
/** @import {Scale} from "../annotator/view/scale.js" */
/** @import {Point} from "../annotator/work/bounds.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Item} from "./types.js" */

const LEAST_DRAG_PX = 4;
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
      drawTimeAxis(find("#time-axis", HTMLCanvasElement), this.#surface.scale);
      drawFrequencyAxis(find("#frequency-axis", HTMLCanvasElement), this.#surface.scale);
    });
    this.canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.#press(event));
    this.canvas.addEventListener("pointermove", (event) => {
      const grip = this.#gripAt(event);
      if (!event.buttons) this.canvas.style.cursor = grip ? cursorFor(grip) : "crosshair";
    });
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

  /** By default the box. @param {Span} [span] */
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
    for (const other of item.others) {
      drawOutline(context, scale, other, { colour: INK.other, tag: "", dashed: true });
    }
    if (item.bounds) drawOutline(context, scale, boxOf(item), { colour: INK.muted, tag: "", dashed: true });
    const look = item.bounds ? { colour: INK.unsaved, tag: "new box" } : { colour: INK.selected, tag: "" };
    drawOutline(context, scale, item.bounds ?? boxOf(item), { ...look, handles: true });
    if (!this.#playing) return;
    const x = scale.x(this.#playing.start_s + audio.currentTime);
    context.beginPath();
    context.moveTo(x, 0);
    context.lineTo(x, scale.height);
    strokeWithEdge(context, INK.plain, 1.5);
    this.repaint();
  }

  /** @param {PointerEvent} event */
  #gripAt(event) {
    const item = this.#shown?.item;
    const reach = event.pointerType === "touch" ? 20 : 8;
    return item ? gripAt(item.bounds ?? boxOf(item), this.#surface.pointOf(event), this.#surface.scale, reach) : null;
  }

  /** A drag moves the box or its edge, or from outside draws it anew. A click plays. @param {PointerEvent} down */
  #press(down) {
    if (!this.#shown) return;
    const { item, scene } = this.#shown;
    const { scale } = this.#surface;
    const [from, grip, before] = [this.#surface.pointOf(down), this.#gripAt(down), item.bounds];
    const dragging = new AbortController();
    let moved = false;
    /** @param {Point} to @returns {Bounds} */
    const boundsAt = (to) => {
      if (!grip) return drawn(from, to, scale, limitsOf(item));
      const [seconds, hertz] = [(to.x - from.x) * scale.secondsPerPixel, (from.y - to.y) * scale.hertzPerPixel];
      return dragged(before ?? boxOf(item), grip, seconds, hertz, limitsOf(item));
    };
    /** @param {"pointermove" | "pointerup" | "pointercancel"} name @param {(event: PointerEvent) => void} listener */
    const on = (name, listener) => this.canvas.addEventListener(name, listener, { signal: dragging.signal });
    this.canvas.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      const to = this.#surface.pointOf(event);
      moved ||= Math.hypot(to.x - from.x, to.y - from.y) >= LEAST_DRAG_PX;
      if (moved) item.bounds = boundsAt(to);
      this.repaint();
    });
    on("pointerup", () => {
      dragging.abort();
      if (moved) this.#onBounds();
      else this.play(grip ? undefined : { start_s: scale.seconds(from.x), end_s: scene.view.end_s });
    });
    on("pointercancel", () => {
      dragging.abort();
      item.bounds = before;
      this.repaint();
    });
  }
}
