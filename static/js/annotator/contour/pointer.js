/** What a mouse, a pen or a finger does on the editor's picture. */

import { nearest } from "./edits.js";

/** @import {Pair} from "../types.js" */
/** @import {Bench} from "./bench.js" */
/** @import {CloseUp} from "./close-up.js" */

/** @typedef {{move: (to: Pair) => void, end: (to: Pair) => void, tap?: () => void}} Gesture */

const REACH_PX = { mouse: 8, touch: 20 };
const TAP_PX = 4;

/** @type {Record<Bench["tool"], (bench: Bench, from: Pair, reach_s: number) => Gesture>} */
const GESTURES = {
  retrace(bench, from) {
    const stroke = [from];
    return {
      move(to) {
        stroke.push(to);
        bench.set({ stroke });
      },
      end: () => bench.inTurn(() => bench.retrace(stroke)),
    };
  },

  select(bench, [from_s]) {
    /** @param {Pair} to */
    const between = ([to_s]) => ({ start_s: Math.min(from_s, to_s), end_s: Math.max(from_s, to_s) });
    return {
      move: (to) => bench.set({ selection: between(to) }),
      end: (to) => bench.set({ selection: between(to) }),
      tap: () => bench.set({ selection: null }),
    };
  },

  boundaries(bench, [from_s], reach_s) {
    const { points, cuts } = bench;
    const ends = points.length ? [points[0][0], points[points.length - 1][0]] : [];
    const held = nearest([...ends, ...cuts], from_s, reach_s);
    return {
      move: ([to_s]) => bench.set({ dragged_s: held < 0 ? null : to_s }),
      end([to_s]) {
        if (held >= ends.length) bench.inTurn(() => bench.moveCut(cuts[held - ends.length], to_s));
        else if (held >= 0) bench.inTurn(() => bench.moveEnd(held ? "end" : "start", to_s));
      },
      tap: () => bench.inTurn(() => bench.toggleCut(from_s, reach_s)),
    };
  },
};

/** @param {CloseUp} closeUp */
export function followPointer(closeUp) {
  const { surface } = closeUp;
  const { canvas } = surface;
  /** @type {{bench: Bench, gesture: Gesture, from: PointerEvent, moved: boolean} | null} */
  let press = null;

  /** @param {Bench} bench @param {MouseEvent} event */
  const place = (bench, event) => {
    const { x, y } = surface.pointOf(event);
    return bench.inside(surface.scale.seconds(x), surface.scale.hertz(y));
  };
  const abandon = () => {
    press?.bench.set({ stroke: [], dragged_s: null });
    press = null;
  };

  canvas.addEventListener("pointerdown", (event) => {
    const { bench } = closeUp;
    if (!bench || event.button !== 0 || !event.isPrimary) return abandon();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    const reach_s = REACH_PX[event.pointerType === "touch" ? "touch" : "mouse"] * surface.scale.secondsPerPixel;
    const gesture = GESTURES[event.shiftKey ? "select" : bench.tool](bench, place(bench, event), reach_s);
    press = { bench, gesture, from: event, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) return;
    press.moved ||= Math.hypot(event.clientX - press.from.clientX, event.clientY - press.from.clientY) > TAP_PX;
    if (press.moved) press.gesture.move(place(press.bench, event));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!press) return;
    const { bench, gesture, moved } = press;
    press = null;
    bench.set({ cursor: place(bench, event), dragged_s: null });
    if (moved) gesture.end(bench.cursor);
    else gesture.tap?.();
  });
  canvas.addEventListener("pointercancel", abandon);

  /** @param {WheelEvent} event */
  const turn = (event) => {
    event.preventDefault();
    const factor = 2 ** (event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 240 : 8));
    if (event.altKey) closeUp.zoomFrequency(factor);
    else closeUp.zoomTime(factor, surface.scale.seconds(surface.pointOf(event).x));
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}
