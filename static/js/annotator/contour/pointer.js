/** What a mouse, a pen or a finger does on the editor's picture. */

import { nearest } from "./edits.js";

/** @import {Pair} from "../types.js" */
/** @import {EditorState} from "./editor-state.js" */
/** @import {CloseUp} from "./close-up.js" */

/** @typedef {{move: (to: Pair) => void, end: (to: Pair) => void, tap?: () => void}} Gesture */

const REACH_PX = { mouse: 8, touch: 20 };
const TAP_PX = 4;

/** @type {Record<EditorState["tool"], (state: EditorState, from: Pair, reach_s: number) => Gesture>} */
const GESTURES = {
  retrace(state, from) {
    const stroke = [from];
    return {
      move(to) {
        stroke.push(to);
        state.set({ stroke });
      },
      end: () => state.inTurn(() => state.retrace(stroke)),
    };
  },

  select(state, [from_s]) {
    /** @param {Pair} to */
    const between = ([to_s]) => ({ start_s: Math.min(from_s, to_s), end_s: Math.max(from_s, to_s) });
    return {
      move: (to) => state.set({ selection: between(to) }),
      end: (to) => state.set({ selection: between(to) }),
      tap: () => state.set({ selection: null }),
    };
  },

  boundaries(state, [from_s], reach_s) {
    const { points, cuts } = state;
    const ends = points.length ? [points[0][0], points[points.length - 1][0]] : [];
    const held = nearest([...ends, ...cuts], from_s, reach_s);
    return {
      move: ([to_s]) => state.set({ dragged_s: held < 0 ? null : to_s }),
      end([to_s]) {
        if (held >= ends.length) state.inTurn(() => state.moveCut(cuts[held - ends.length], to_s));
        else if (held >= 0) state.inTurn(() => state.moveEnd(held ? "end" : "start", to_s));
      },
      tap: () => state.inTurn(() => state.toggleCut(from_s, reach_s)),
    };
  },
};

/** @param {CloseUp} closeUp */
export function followPointer(closeUp) {
  const { surface } = closeUp;
  const { canvas } = surface;
  /** @type {{state: EditorState, gesture: Gesture, from: PointerEvent, moved: boolean} | null} */
  let press = null;

  /** @param {EditorState} state @param {MouseEvent} event */
  const place = (state, event) => {
    const { x, y } = surface.pointOf(event);
    return state.inside(surface.scale.seconds(x), surface.scale.hertz(y));
  };
  const abandon = () => {
    press?.state.set({ stroke: [], dragged_s: null });
    press = null;
  };

  canvas.addEventListener("pointerdown", (event) => {
    const { state } = closeUp;
    if (!state || event.button !== 0 || !event.isPrimary) return abandon();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    const reach_s = REACH_PX[event.pointerType === "touch" ? "touch" : "mouse"] * surface.scale.secondsPerPixel;
    const gesture = GESTURES[event.shiftKey ? "select" : state.tool](state, place(state, event), reach_s);
    press = { state, gesture, from: event, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) return;
    press.moved ||= Math.hypot(event.clientX - press.from.clientX, event.clientY - press.from.clientY) > TAP_PX;
    if (press.moved) press.gesture.move(place(press.state, event));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!press) return;
    const { state, gesture, moved } = press;
    press = null;
    state.set({ cursor: place(state, event), dragged_s: null });
    if (moved) gesture.end(state.cursor);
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
