/** What the mouse, the wheel, a pen and fingers do on the stage and its axes. */

import { followPointer, reachOf } from "../../toolkit/canvas/pointer.js";
import { find } from "../../toolkit/dom.js";
import { pan, pinch, zoomFrequency, zoomTime } from "../../toolkit/canvas/scale.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Point} from "../../toolkit/canvas/bounds.js" */
/** @import {Drag} from "../../toolkit/canvas/surface.js" */

/** The speed above which a view coasts on when it is let go. */
const FLICK_PX_PER_MS = 0.5;
const COAST_MS = 600;

/** @param {{x: number, at: number}[]} trail */
function recent(trail) {
  return trail.filter(({ at }) => performance.now() - at < 80);
}

/**
 * @param {Annotator} annotator @param {Point} from @param {{time: boolean, frequency: boolean}} axes @returns {Drag}
 */
function panning({ viewport, stage }, from, axes) {
  let last = from;
  /** @type {{x: number, at: number}[]} */
  let trail = [];
  return {
    cursor: "grab",
    move(point) {
      const { secondsPerPixel, hertzPerPixel } = stage.scale;
      const seconds = axes.time ? (last.x - point.x) * secondsPerPixel : 0;
      const hertz = axes.frequency ? (point.y - last.y) * hertzPerPixel : 0;
      viewport.jump(pan(viewport.view, seconds, hertz));
      last = point;
      trail = [...recent(trail), { x: point.x, at: performance.now() }];
    },
    end() {
      const moves = recent(trail);
      if (!axes.time || moves.length < 3) return;
      const speed = (moves[0].x - last.x) / (performance.now() - moves[0].at + 1);
      // A glide sets out at three times its mean speed.
      const seconds = ((speed * COAST_MS) / 3) * stage.scale.secondsPerPixel;
      if (Math.abs(speed) > FLICK_PX_PER_MS) viewport.glide(pan(viewport.view, seconds), COAST_MS);
    },
  };
}

/** @param {Annotator} annotator @param {WheelEvent} event @param {boolean} inFrequency */
function turnWheel({ stage, viewport }, event, inFrequency) {
  event.preventDefault();
  const PIXELS_PER_LINE = 32;
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
  const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  const turn = (sideways ? event.deltaX : event.deltaY) * unit;
  // A wheel's notches are large and need smoothing. A touchpad's steps are small; its pinch arrives with Ctrl.
  const notched = Math.abs(turn) >= 50;
  const factor = 2 ** (turn / (event.ctrlKey && !notched ? 70 : 240));
  const { x, y } = stage.pointOf(event);
  const { scale } = stage;
  const { target, limits } = viewport;
  let view;
  if (sideways || event.shiftKey) view = pan(target, turn * scale.secondsPerPixel);
  else if (inFrequency || event.altKey) view = zoomFrequency(target, limits, factor, scale.hertz(y));
  else view = zoomTime(target, limits, factor, scale.seconds(x));
  if (notched) viewport.glide(view);
  else viewport.jump(view);
}

/** @param {Annotator} annotator */
export function installGestures(annotator) {
  const { stage, viewport, player } = annotator;
  const timeAxis = find("#time-axis", HTMLCanvasElement);
  const frequencyAxis = find("#frequency-axis", HTMLCanvasElement);

  /** @param {Point} point @param {PointerEvent} event */
  const grab = (point, event) => {
    const plain = !event.shiftKey && event.buttons <= 1;
    for (const layer of plain ? stage.layers.toReversed() : []) {
      const drag = layer.grab?.(point, reachOf(event));
      if (drag) return drag;
    }
    return panning(annotator, point, { time: true, frequency: true });
  };
  /** @param {Point} point @param {number} _reach @param {boolean} twice */
  const seek = (point, _reach, twice) => {
    player.seek(stage.scale.seconds(point.x));
    if (twice) player.play();
  };

  /** @param {HTMLElement} area @param {Parameters<typeof followPointer>[2]} grab @param {typeof seek} [tap] */
  const follow = (area, grab, tap) => {
    area.addEventListener("pointerdown", () => viewport.jump(viewport.view));
    followPointer(stage, area, grab, tap, (scale, from, to) => viewport.jump(pinch(scale, viewport.limits, from, to)));
    area.addEventListener("wheel", (event) => turnWheel(annotator, event, area === frequencyAxis), { passive: false });
    // Otherwise Chromium flings unseen after a swipe, and swallows the next tap anywhere as the one that stops it.
    area.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
    area.addEventListener("contextmenu", (event) => event.preventDefault());
  };
  follow(
    stage.canvas,
    grab,
    (...tap) => stage.layers.toReversed().some((layer) => layer.tap?.(...tap)) || seek(...tap),
  );
  follow(timeAxis, (point) => panning(annotator, point, { time: true, frequency: false }), seek);
  follow(frequencyAxis, (point) => panning(annotator, point, { time: false, frequency: true }));
}
