/** Tells taps, drags and pinches on a picture apart, for a mouse, a pen and fingers. */

/** @import {Scale} from "./scale.js" */
/** @import {Drag, Surface} from "./surface.js" */
/** @import {Point} from "./bounds.js" */

const DOUBLE_TAP_MS = 350;

/** How far from a thing a pointer still hits it, and how far it may stray in a tap. @param {PointerEvent} event */
export function reachOf(event) {
  return event.pointerType === "touch" ? 14 : 5;
}

/** @param {Point} one @param {Point} other */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

/**
 * @param {Surface} stage @param {HTMLElement} area its canvas, or an axis
 * @param {(point: Point, event: PointerEvent) => Drag | null} grab what a drag from here would do
 * @param {(point: Point, reach: number, twice: boolean) => void} [tap] unless the drag has its own
 * @param {(scale: Scale, from: Point[], to: Point[]) => void} [pinch]
 */
export function followPointer(stage, area, grab, tap, pinch) {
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
    pointers.set(event.pointerId, point);
    abandon();
    fingers = pointers.size === 2 ? { scale: stage.scale, points: [...pointers.values()] } : null;
    const drag = pointers.size === 1 && grab(point, event);
    if (drag) press = { from: point, drag, moved: false };
  });

  area.addEventListener("pointermove", (event) => {
    const point = stage.pointOf(event);
    if (pointers.has(event.pointerId)) pointers.set(event.pointerId, point);
    if (fingers) {
      pinch?.(fingers.scale, fingers.points, [...pointers.values()]);
    } else if (press) {
      press.moved ||= distance(point, press.from) > reachOf(event) * 0.7;
      if (press.moved) press.drag.move(point);
    } else {
      area.style.cursor = grab(point, event)?.cursor ?? "";
    }
  });

  area.addEventListener("pointerup", (event) => {
    const ended = press;
    press = null;
    if (ended?.moved) {
      ended.drag.end?.(stage.pointOf(event));
    } else if (ended && event.button === 0) {
      const twice = event.timeStamp - lastTap.at < DOUBLE_TAP_MS && distance(ended.from, lastTap) < 2 * reachOf(event);
      lastTap = { ...ended.from, at: twice ? -Infinity : event.timeStamp };
      (ended.drag.tap ?? tap)?.(ended.from, reachOf(event), twice);
    }
  });

  area.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    fingers = null;
    abandon();
  });

  stage.canvas.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !press) return;
    event.preventDefault();
    abandon();
  });
}
