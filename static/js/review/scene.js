/** The picture and the sound of a call in its context, which can be loaded before they are wanted. */

import { audioUrl, withQuery } from "../toolkit/urls.js";
import { clamp, fit } from "../toolkit/canvas/scale.js";
import { confine, limitsWithin, partAt, speedParameter } from "../toolkit/parts.js";
import { preloadSound } from "../toolkit/player.js";

/** @import {Bounds, Span} from "../toolkit/types.js" */
/** @import {Item, Proposal} from "./types.js" */

/** The top of the picture: as on the exemplars' cards, so that shapes compare. */
const TOP_HZ = 11_000;
const LEAST_MARGIN_S = 1.2;
const HEARD_MARGIN_S = 0.15;
const LONGEST_HEARD_S = 30;
const LARGEST_PICTURE = { width: 1600, height: 640 };

/** The box as the server has it. @param {Item} item */
export function boxOf(item) {
  return /** @type {Proposal} */ (item.proposal ?? item.annotation);
}

/** The unbroken part of the file in which the call starts. @param {Item} item */
export function partOf(item) {
  return partAt(item.recording, boxOf(item).start_s);
}

/** @param {Item} item */
export function limitsOf(item) {
  const { recording } = item;
  // A box may run on into the next file.
  const duration_s = Math.max(recording.duration_s, boxOf(item).end_s);
  return limitsWithin({ duration_s, nyquist_hz: recording.rate / 2 }, partOf(item));
}

/** @param {Item} item @param {Span} span @param {number} margin_s @returns {Span} */
function widened(item, span, margin_s) {
  const start_s = Math.max(span.start_s - margin_s, 0);
  const end_s = Math.min(span.end_s + margin_s, Math.max(item.recording.duration_s, span.end_s));
  return confine({ start_s, end_s }, partOf(item));
}

/** @param {Item} item @param {Span} span @param {{width: number, height: number}} size */
function pictureOf(item, { start_s, end_s }, size) {
  const { channel, high_hz } = boxOf(item);
  const top_hz = Math.min(Math.max(TOP_HZ * partOf(item).speed, 1.05 * (high_hz ?? 0)), limitsOf(item).nyquist_hz);
  const view = { start_s, end_s, low_hz: 0, high_hz: Math.floor(top_hz) };
  const query = { channel, start: start_s, end: end_s, high_hz: view.high_hz, ...size };
  return { view, url: withQuery(`/api/recordings/${item.recording.id}/spectrogram/`, query) };
}

/** @param {Item} item @param {Span} span */
export function soundOf(item, span, margin_s = HEARD_MARGIN_S) {
  const { start_s, end_s } = widened(item, span, margin_s);
  const query = { channel: boxOf(item).channel, start: start_s, end: Math.min(end_s, start_s + LONGEST_HEARD_S) };
  return { start_s, url: audioUrl(item.recording.id, { ...query, ...speedParameter(partOf(item).speed) }) };
}

/** The call cut to its box, like an exemplar. @param {Item} item @param {Bounds} [box] */
export function closeUp(item, box = item.bounds ?? boxOf(item)) {
  const span = widened(item, box, Math.max(0.25 - (box.end_s - box.start_s) / 2, 0));
  const picture = pictureOf(item, span, { width: 360, height: 240 }).url;
  return { picture, sound: soundOf(item, span, 0).url, label_name: "the call under review" };
}

export class Scene {
  image = new Image();

  /** @param {Item} item @param {number} context 1 by default, and more for a wider view @param {HTMLElement} stage */
  constructor(item, context, stage) {
    const box = boxOf(item);
    const margin_s = context * Math.max(0.75 * (box.end_s - box.start_s), LEAST_MARGIN_S);
    const wanted = { start_s: box.start_s - margin_s, end_s: box.end_s + margin_s, low_hz: 0, high_hz: TOP_HZ };
    const width = clamp(Math.ceil((stage.clientWidth * devicePixelRatio) / 200) * 200, 400, LARGEST_PICTURE.width);
    const height = Math.min(width, LARGEST_PICTURE.height);
    const { view, url } = pictureOf(item, fit(wanted, limitsOf(item)), { width, height });
    this.view = view;
    this.image.src = url;
    this.loaded = this.image.decode().then(
      () => true,
      () => false,
    );
    void preloadSound(soundOf(item, box).url);
  }
}
