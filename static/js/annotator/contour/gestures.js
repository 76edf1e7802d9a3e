/** What a mouse, a pen or a finger does on the editor's picture. */

import { followPointer } from "../../toolkit/canvas/pointer.js";
import { nearest } from "./edits.js";

/** @import {Pair} from "../../toolkit/types.js" */
/** @import {EditorState} from "./editor-state.js" */
/** @import {CloseUp} from "./close-up.js" */

/** @typedef {{move: (to: Pair) => void, end: (to: Pair) => void, tap?: () => void}} Gesture */

const REACH_PX = { mouse: 8, touch: 20 };

/** @type {Record<EditorState["tool"], (state: EditorState, from: Pair, reach_s: number) => Gesture>} */
const GESTURES = {
  retrace(state, from) {
    const stroke = [from];
    return {
      move(to) {
        stroke.push(to);
        state.set({ stroke });
      },
      end: () => state.enqueue(() => state.retrace(stroke)),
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
        if (held >= ends.length) state.enqueue(() => state.moveCut(cuts[held - ends.length], to_s));
        else if (held >= 0) state.enqueue(() => state.moveEnd(held ? "end" : "start", to_s));
      },
      tap: () => state.enqueue(() => state.toggleCut(from_s, reach_s)),
    };
  },
};

/** @param {CloseUp} closeUp */
export function addGestures(closeUp) {
  const { surface } = closeUp;
  const { canvas } = surface;
  followPointer(surface, canvas, (from, { button, shiftKey, pointerType }) => {
    const { state } = closeUp;
    if (!state || button > 0) return null;
    /** @param {{x: number, y: number}} point */
    const place = ({ x, y }) => state.inside(surface.scale.seconds(x), surface.scale.hertz(y));
    const reach_s = REACH_PX[pointerType === "touch" ? "touch" : "mouse"] * surface.scale.secondsPerPixel;
    const gesture = GESTURES[shiftKey ? "select" : state.tool](state, place(from), reach_s);
    /** @param {Pair} cursor @param {Gesture["end"]} [then] */
    const lift = (cursor, then) => {
      state.set({ cursor, dragged_s: null });
      then?.(cursor);
    };
    return {
      cursor: "",
      move: (to) => gesture.move(place(to)),
      end: (to) => lift(place(to), gesture.end),
      tap: () => lift(place(from), gesture.tap),
      cancel: () => state.set({ stroke: [], dragged_s: null }),
    };
  });

  /** @param {WheelEvent} event */
  const turn = (event) => {
    event.preventDefault();
    const factor = 2 ** (event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 240 : 8));
    if (event.altKey) closeUp.zoomFrequency(factor);
    else closeUp.zoomTime(factor, surface.scale.seconds(surface.pointOf(event).x));
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}
