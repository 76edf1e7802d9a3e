import { Signal } from "../../toolkit/signal.js";
import { interpolateView, fit, shift } from "../../toolkit/canvas/scale.js";

/** @import {View} from "../../toolkit/types.js" */
/** @import {Limits} from "../../toolkit/canvas/scale.js" */

const GLIDE_MS = 180;

/** The part of the recording that is on show. */
export class Viewport {
  changed = new Signal();
  #animation = 0;

  /** @param {View} view @param {Limits} limits */
  constructor(view, limits) {
    this.limits = limits;
    this.view = fit(view, limits);
    /** Where a glide will end. Steps build on this, so that quick ones add up. */
    this.target = this.view;
  }

  /** Takes other limits, from whose origin all times are `by_s` later. @param {Limits} limits */
  rebase(limits, by_s = 0) {
    this.limits = limits;
    if (by_s) {
      cancelAnimationFrame(this.#animation);
      this.view = this.target = shift(this.view, by_s);
    } else if (this.target.start_s < (limits.first_s ?? 0) || this.target.end_s > (limits.last_s ?? 0)) {
      return this.jump(this.target);
    }
    this.changed.emit();
  }

  /** @param {View} view */
  jump(view) {
    cancelAnimationFrame(this.#animation);
    this.view = this.target = fit(view, this.limits);
    this.changed.emit();
  }

  /** @param {View} view */
  glide(view, duration_ms = GLIDE_MS) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jump(view);
    cancelAnimationFrame(this.#animation);
    this.target = fit(view, this.limits);
    const from = this.view;
    const began = performance.now();
    const step = () => {
      const progress = (performance.now() - began) / duration_ms;
      this.view = progress < 1 ? interpolateView(from, this.target, 1 - (1 - progress) ** 3) : this.target;
      if (progress < 1) this.#animation = requestAnimationFrame(step);
      this.changed.emit();
    };
    this.#animation = requestAnimationFrame(step);
  }
}
