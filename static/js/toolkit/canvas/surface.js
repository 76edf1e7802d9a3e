import { Signal } from "../signal.js";
import { sharpContext } from "./context.js";
import { Scale } from "./scale.js";

/** @import {View} from "../types.js" */
/** @import {Point} from "./bounds.js" */

/**
 * @typedef {object} Drag
 * @property {string} cursor what the pointer looks like where this drag could begin
 * @property {(point: Point) => void} move
 * @property {(point: Point) => void} [end]
 * @property {() => void} [tap] what happens instead if the pointer does not move
 * @property {() => void} [cancel]
 *
 * @typedef {object} Layer Something drawn on a surface. The pointer is offered to the highest layer first.
 * @property {number} order higher is on top; the spectrogram is 0 and the annotations are 50
 * @property {(context: CanvasRenderingContext2D, scale: Scale) => void} draw in CSS pixels
 * @property {(point: Point, reach: number) => Drag | null} [grab] what a drag from here would do, if it began
 * @property {(point: Point, reach: number, twice: boolean) => boolean} [tap] whether the layer took the tap
 */

/** A canvas that shows a view of the recording as layers, and paints at most once a frame. */
export class Surface {
  painted = new Signal();
  /** The layers, lowest first. @type {Layer[]} */
  layers = [];
  #size;
  #due = false;
  #view;

  /** @param {HTMLCanvasElement} canvas @param {() => View} view */
  constructor(canvas, view) {
    this.canvas = canvas;
    this.#view = view;
    this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      this.#paint();
    }).observe(canvas);
  }

  get scale() {
    return new Scale(this.#view(), this.#size.width, this.#size.height);
  }

  /** @param {Layer} layer @param {...Pick<Signal<any>, "on">} signals what calls for painting it again */
  add(layer, ...signals) {
    this.layers = [...this.layers, layer].sort((one, other) => one.order - other.order);
    for (const signal of signals) signal.on(() => this.repaint());
    this.repaint();
  }

  /** @param {{clientX: number, clientY: number}} event @returns {Point} */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  repaint() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      this.#paint();
    });
  }

  #paint() {
    const { scale } = this;
    if (!scale.width || !scale.height) return;
    const context = sharpContext(this.canvas, scale.width, scale.height);
    for (const layer of this.layers) {
      context.save();
      layer.draw(context, scale);
      context.restore();
    }
    this.painted.emit();
  }
}
