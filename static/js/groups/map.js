/** Every call as a point. One pass over a flat array draws them or finds the nearest, so 100,000 need no index. */

import { keyName } from "../toolkit/page/keys.js";

/** @import {Group} from "./types.js" */

const [CALL, GROUP, X, Y, STRIDE] = [0, 1, 2, 3, 4];
const MARGIN = 0.06;
const MOST_ZOOM = 64;
const MOST_TITLES = 30;
const GOLDEN_ANGLE_DEG = 137.5;
/** @type {Record<string, number[]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class CallMap {
  /** @type {number[]} */
  #points = [];
  #side = 1;
  /** @type {Group[]} */
  #groups = [];
  #current = 0;
  #picked = -1;
  #zoom = 1;
  #centre = [0.5, 0.5];
  #frame = 0;
  #canvas;

  /** @param {HTMLCanvasElement} canvas @param {(call: number, group: number) => void} onPick */
  constructor(canvas, onPick) {
    this.#canvas = canvas;
    /** @param {number} at */
    const pick = (at) => {
      if (at < 0) return;
      this.#picked = at;
      if (this.#zoom > 1) this.#centre = this.#place(at);
      this.#redraw();
      onPick(this.#points[at + CALL], this.#points[at + GROUP]);
    };
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const [x, y] = [offsetX, offsetY].map(
        (px, axis) => this.#centre[axis] + (px / canvas.clientWidth - 0.5) / this.#scale,
      );
      pick(this.#nearest(x, y));
    });
    canvas.addEventListener("keydown", (event) => {
      const direction = DIRECTIONS[keyName(event) ?? ""];
      if (!direction) return;
      event.preventDefault();
      const [x, y] = this.#picked < 0 ? this.#centre : this.#place(this.#picked);
      pick(this.#nearest(x, y, direction));
    });
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  /** @param {{side: number, points: number[]}} map */
  load({ side, points }) {
    if (points[this.#picked] !== this.#points[this.#picked]) this.#picked = -1;
    [this.#side, this.#points] = [side, points];
    this.#redraw();
  }

  /** @param {Group[]} groups @param {number} current the number of the one on show */
  show(groups, current) {
    [this.#groups, this.#current] = [groups, current];
    this.#redraw();
  }

  /** Zooms about the point that was last picked. @param {number} factor */
  zoom(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    this.#centre = this.#zoom > 1 && this.#picked >= 0 ? this.#place(this.#picked) : [0.5, 0.5];
    this.#redraw();
  }

  get #scale() {
    return this.#zoom * (1 - 2 * MARGIN);
  }

  /** @param {number} at */
  #place(at) {
    return [this.#points[at + X] / this.#side, this.#points[at + Y] / this.#side];
  }

  /** @param {number} x @param {number} y @param {number[]} [direction] to look in, within 45° */
  #nearest(x, y, direction) {
    let [best, least] = [-1, Infinity];
    for (let at = 0; at < this.#points.length; at += STRIDE) {
      const dx = this.#points[at + X] / this.#side - x;
      const dy = this.#points[at + Y] / this.#side - y;
      const distance = Math.sqrt(dx * dx + dy * dy);
      const ahead = !direction || dx * direction[0] + dy * direction[1] > distance * Math.SQRT1_2;
      if (ahead && distance < least) [best, least] = [at, distance];
    }
    return best;
  }

  #redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const [canvas, points, width] = [this.#canvas, this.#points, this.#canvas.clientWidth];
    canvas.width = canvas.height = width * devicePixelRatio;
    const pen = canvas.getContext("2d");
    if (!pen || !width) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const scale = this.#scale * width;
    const [left, top] = this.#centre.map((centre) => width / 2 - centre * scale);
    const size = Math.min(Math.max((0.4 * scale) / Math.sqrt(points.length / STRIDE), 1), 7);
    /** @type {Map<number, number[]>} */
    const byGroup = new Map();
    for (let at = 0; at < points.length; at += STRIDE) {
      const own = byGroup.get(points[at + GROUP]) ?? [];
      if (!own.length) byGroup.set(points[at + GROUP], own);
      own.push(left + (points[at + X] / this.#side) * scale, top + (points[at + Y] / this.#side) * scale);
    }
    for (const [number, own] of byGroup) {
      pen.fillStyle = number ? `hsl(${number * GOLDEN_ANGLE_DEG} 60% 50%)` : "grey";
      pen.globalAlpha = number === this.#current ? 1 : 0.5;
      for (let at = 0; at < own.length; at += 2) pen.fillRect(own[at] - size / 2, own[at + 1] - size / 2, size, size);
    }
    Object.assign(pen, { globalAlpha: 1, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(pen, { lineWidth: 3, fillStyle: style.color, strokeStyle: style.backgroundColor });
    this.#groups.forEach(({ number, name }, place) => {
      const [own, current] = [byGroup.get(number), number === this.#current];
      if (!own || (place >= MOST_TITLES * this.#zoom && !current)) return;
      const [x, y] = [0, 1].map(
        (axis) => (2 * own.reduce((sum, value, at) => (at % 2 === axis ? sum + value : sum), 0)) / own.length,
      );
      const title = current ? `[${name || number}]` : name || String(number);
      pen.font = `${current ? "700 14px" : "11px"} ${style.fontFamily}`;
      pen.strokeText(title, x, y);
      pen.fillText(title, x, y);
    });
    if (this.#picked < 0) return;
    const [x, y] = this.#place(this.#picked);
    Object.assign(pen, { strokeStyle: style.color, lineWidth: 2 });
    pen.beginPath();
    pen.arc(left + x * scale, top + y * scale, 7, 0, 2 * Math.PI);
    pen.stroke();
  }
}
