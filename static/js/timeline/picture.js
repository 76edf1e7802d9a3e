/** Paints a long-term spectrogram with its axes and its calls. */

import { ticks } from "./clock.js";

/** @import {Span} from "./clock.js" */
/** @typedef {Span & {image: ImageBitmap}} Picture */
/** @typedef {Span & {count: number, verified: number}} CallBin */
/** @typedef {{zone: string, highHz: number, rows: number, barRows: number}} Layout */

/** The width of the frequency axis, which the stylesheet repeats for the encounters. */
export const LEFT = 52;
const [CALLS, BAR, AXIS] = [36, 12, 24];

/**
 * @param {HTMLCanvasElement} canvas @param {Span} view @param {Picture | null} picture
 * @param {CallBin[]} calls @param {Layout} layout
 */
export function paint(canvas, view, picture, calls, { zone, highHz, rows, barRows }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  /** @param {string} name */
  const colour = (name) => style.getPropertyValue(`--${name}`);
  /** @param {number} time */
  const x = (time) => LEFT + ((time - view.from) / (view.to - view.from)) * (width - LEFT);
  const tall = height - CALLS - BAR - AXIS;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;

  pen.fillStyle = colour("sunken");
  pen.fillRect(LEFT, CALLS, width, tall);
  if (picture) {
    const [left, wide] = [x(picture.from), x(picture.to) - x(picture.from)];
    // Only what the picture shows to be empty is hatched, not what has yet to load.
    pen.save();
    pen.rect(left, CALLS, wide, tall);
    pen.clip();
    pen.beginPath();
    for (let at = 0; at < width + tall; at += 10) {
      pen.moveTo(at, CALLS);
      pen.lineTo(at - tall, CALLS + tall);
    }
    pen.strokeStyle = colour("line-strong");
    pen.lineWidth = 0.5;
    pen.stroke();
    pen.restore();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(picture.image, 0, 0, picture.image.width, rows, left, CALLS, wide, tall);
    pen.drawImage(picture.image, 0, rows, picture.image.width, barRows, left, CALLS + tall, wide, BAR);
  }

  const most = Math.max(1, ...calls.map((bin) => bin.count));
  pen.fillStyle = pen.strokeStyle = colour("text");
  for (const bin of calls) {
    const [wide, high] = [Math.max(x(bin.to) - x(bin.from), 3), 5 + (CALLS - 10) * Math.sqrt(bin.count / most)];
    pen.strokeRect(x(bin.from), CALLS - 3, wide, -high);
    pen.fillRect(x(bin.from), CALLS - 3, wide, (-high * bin.verified) / bin.count);
  }

  pen.clearRect(0, 0, LEFT, height);
  pen.fillStyle = colour("muted");
  pen.textAlign = "right";
  pen.fillText("Calls", LEFT - 6, CALLS - 14);
  const power = 10 ** Math.floor(Math.log10(highHz / 4));
  const step = power * ([1, 2, 5].find((each) => highHz / (each * power) <= 8) ?? 10);
  for (let hertz = 0; hertz < highHz; hertz += step) {
    const y = CALLS + tall * (1 - hertz / highHz);
    pen.fillRect(LEFT - 4, y - 1, 4, 1);
    pen.fillText(step < 1000 ? `${hertz} Hz` : `${hertz / 1000} kHz`, LEFT - 6, y + 3);
  }
  pen.textAlign = "center";
  for (const { time, label } of ticks(view, (width - LEFT) / 80, zone)) {
    pen.fillRect(x(time), height - AXIS, 1, 5);
    pen.fillText(label, Math.min(x(time), width - pen.measureText(label).width / 2), height - 6);
  }
}
