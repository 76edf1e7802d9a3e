/** What the mouse, the wheel, a pen and fingers do on the stage and its axes. */

import { find } from "../../dom.js";
import { pan, pinch, zoomFrequency, zoomTime } from "./scale.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Point} from "../work/bounds.js" */
/** @import {Scale} from "./scale.js" */
/** @import {Drag} from "./surface.js" */

const DOUBLE_TAP_MS = 350;
/** A view that is let go while it moves faster than this coasts on. */
const FLICK_PX_PER_MS = 0.5;
const COAST_MS = 600;

/** @param {{x: number, at: number}[]} trail */
function recent(trail) {
  return trail.filter(({ at }) => performance.now() - at < 80);
}

/** How far from a thing a pointer still hits it, and how far it may stray in a tap. @param {PointerEvent} event */
function reachOf(event) {
  return event.pointerType === "touch" ? 14 : 5;
}

/** @param {Point} one @param {Point} other */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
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

/**
 * Tells taps, drags and pinches on an element apart.
 * @param {Annotator} annotator
 * @param {HTMLElement} area
 * @param {(point: Point, event: PointerEvent) => Drag} grab
 * @param {(point: Point, reach: number, twice: boolean) => void} tap
 */
function follow({ stage, viewport }, area, grab, tap) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {{from: Point, drag: Drag, moved: boolean} | null} */
  let press = null;
  /** @type {{scale: Scale, points: Point[]} | null} */
  let fingers = null;
  let lastTap = { x: 0, y: 0, at: -Infinity };

  const abandon = () => {
    press?.drag.cancel?.();
    press = null;
  };

  area.addEventListener("pointerdown", (event) => {
    const point = stage.pointOf(event);
    // Taking the focus first lets a field that is being typed in save to the call that it belongs to.
    stage.canvas.focus({ preventScroll: true });
    area.setPointerCapture(event.pointerId);
    viewport.jump(viewport.view);
    pointers.set(event.pointerId, point);
    abandon();
    fingers = pointers.size === 2 ? { scale: stage.scale, points: [...pointers.values()] } : null;
    if (pointers.size === 1) press = { from: point, drag: grab(point, event), moved: false };
  });

  area.addEventListener("pointermove", (event) => {
    const point = stage.pointOf(event);
    if (pointers.has(event.pointerId)) pointers.set(event.pointerId, point);
    if (fingers) {
      viewport.jump(pinch(fingers.scale, viewport.limits, fingers.points, [...pointers.values()]));
    } else if (press) {
      press.moved ||= distance(point, press.from) > reachOf(event) * 0.7;
      if (press.moved) press.drag.move(point);
    } else {
      area.style.cursor = grab(point, event).cursor;
    }
  });

  area.addEventListener("pointerup", (event) => {
    const ended = press;
    press = null;
    if (ended?.moved) {
      ended.drag.end?.();
    } else if (ended && event.button === 0) {
      const twice = event.timeStamp - lastTap.at < DOUBLE_TAP_MS && distance(ended.from, lastTap) < 2 * reachOf(event);
      lastTap = { ...ended.from, at: twice ? -Infinity : event.timeStamp };
      tap(ended.from, reachOf(event), twice);
    }
  });

  area.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    fingers = null;
    abandon();
  });

  // Otherwise Chromium flings unseen after a swipe, and swallows the next tap anywhere as the one that stops it.
  area.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  area.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.canvas.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !press) return;
    event.preventDefault();
    abandon();
  });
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
  const { stage, player } = annotator;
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

  follow(annotator, stage.canvas, grab, (...tap) => {
    if (!stage.layers.toReversed().some((layer) => layer.tap?.(...tap))) seek(...tap);
  });
  follow(annotator, timeAxis, (point) => panning(annotator, point, { time: true, frequency: false }), seek);
  follow(
    annotator,
    frequencyAxis,
    (point) => panning(annotator, point, { time: false, frequency: true }),
    () => {},
  );
  for (const area of [stage.canvas, timeAxis, frequencyAxis]) {
    area.addEventListener("wheel", (event) => turnWheel(annotator, event, area === frequencyAxis), { passive: false });
  }
}
