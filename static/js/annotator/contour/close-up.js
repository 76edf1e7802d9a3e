import { find } from "../../toolkit/dom.js";
import { limitsWithin } from "../../toolkit/parts.js";
import { levelsUrl } from "../../toolkit/urls.js";
import { drawFrequencyAxis, drawTimeAxis, runsOf } from "../../toolkit/canvas/axes.js";
import { drawContour, INK, strokeWithEdge } from "../../toolkit/canvas/ink.js";
import { Levels } from "../view/levels.js";
import { centreOn, clamp, fit, zoomFrequency, zoomTime } from "../../toolkit/canvas/scale.js";
import { Surface } from "../../toolkit/canvas/surface.js";
import { holds } from "./edits.js";
import { drawHarmonics, drawSubunits, lineThrough, VOICE_INK } from "./marks.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {View} from "../../toolkit/types.js" */
/** @import {Scale} from "../../toolkit/canvas/scale.js" */
/** @import {EditorState} from "./editor-state.js" */

const MARGIN = 0.03;
const HARMONICS_IN_VIEW = 4;
const LEAST_TOP_HZ = 2000;
const LOAD_AFTER_MS = 120;

/** The editor's picture of one call. */
export class CloseUp {
  /** @type {View} */
  view = { start_s: 0, end_s: 1, low_hz: 0, high_hz: 1 };
  /** @type {EditorState | null} */
  state = null;
  /** @type {{levels: Levels, view: View} | null} */
  #picture = null;
  #loading = new AbortController();
  #timer = 0;
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
    this.surface = new Surface(find("#contour-canvas", HTMLCanvasElement), () => this.view);
    this.surface.add({ order: 0, draw: (context, scale) => this.#draw(context, scale) });
    this.surface.painted.on(() => {
      drawTimeAxis(find("#contour-time", HTMLCanvasElement), this.surface.scale, runsOf(this.part));
      drawFrequencyAxis(find("#contour-frequency", HTMLCanvasElement), this.surface.scale, this.part.speed);
    });
  }

  /** The unbroken part of the file in which the call starts. */
  get part() {
    return this.#annotator.files.partAt(this.state?.call.start_s ?? 0);
  }

  /** How far the view may go. The picture comes from the call's own file, which runs on but not back. */
  get #limits() {
    return limitsWithin({ ...this.#annotator.viewport.limits, first_s: 0 }, this.part);
  }

  /** @param {EditorState} state */
  open(state) {
    this.state = state;
    this.#picture = null;
    state.changed.on(() => this.surface.repaint());
    this.frame(state);
  }

  /** The whole call, with room for the voice in hand and a few of its harmonics. @param {EditorState} state */
  frame({ call, voice, points }) {
    const usual_hz = this.#annotator.recording.default_high_hz;
    const highest_hz = Math.max(0, ...points.map(([, hertz]) => hertz));
    const close_hz = Math.min(Math.max(HARMONICS_IN_VIEW * highest_hz, LEAST_TOP_HZ), usual_hz);
    const high_hz = Math.max(voice === "low" && points.length ? close_hz : usual_hz, 1.2 * highest_hz);
    const margin_s = MARGIN * (call.end_s - call.start_s);
    this.#show({ start_s: call.start_s - margin_s, end_s: call.end_s + margin_s, low_hz: 0, high_hz });
  }

  /** @param {number} factor @param {number} anchor_s */
  zoomTime(factor, anchor_s) {
    this.#show(zoomTime(this.view, this.#limits, factor, anchor_s));
  }

  /** @param {number} factor */
  zoomFrequency(factor) {
    this.#show(zoomFrequency(this.view, this.#limits, factor, 0));
  }

  /** @param {number} seconds */
  reveal(seconds) {
    if (!holds(this.view, seconds)) this.#show(centreOn(this.view, seconds));
  }

  /** @param {View} view */
  #show(view) {
    this.view = fit(view, this.#limits);
    this.surface.canvas.ariaBusy = "true";
    this.surface.repaint();
    this.#loading.abort();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(), this.#picture ? LOAD_AFTER_MS : 0);
  }

  async #load() {
    const { view, state, surface } = this;
    if (!state) return;
    const { signal } = (this.#loading = new AbortController());
    const [width, height] = [surface.canvas.clientWidth, surface.canvas.clientHeight].map((px) => clamp(px, 400, 1600));
    const rendering = { ...this.#annotator.spectrogram.rendering, channel: state.call.channel };
    try {
      const levels = await Levels.load(levelsUrl(state.call.recording, { ...view, width, height }, rendering), signal);
      if (signal.aborted) return;
      this.#picture = { levels, view };
      surface.canvas.ariaBusy = "false";
      surface.repaint();
    } catch (error) {
      if (!signal.aborted) state.said.emit(`The picture could not be loaded. ${/** @type {Error} */ (error).message}`);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Scale} scale */
  #draw(context, scale) {
    const { state } = this;
    if (!state) return;
    if (this.#picture) {
      const { left, right, top, bottom } = scale.edges(this.#picture.view);
      const picture = this.#picture.levels.coloured(this.#annotator.spectrogram.palette);
      context.drawImage(picture, left, top, right - left, bottom - top);
    }
    const [left, right] = [scale.x(state.span.start_s), scale.x(state.span.end_s)];
    context.fillStyle = INK.edge;
    context.fillRect(0, 0, left, scale.height);
    context.fillRect(right, 0, scale.width - right, scale.height);
    if (state.harmonics) drawHarmonics(context, scale, state.points);
    drawContour(context, scale, state.draft.contour);
    drawSubunits(context, scale, state.draft.contour, state.subunits);
    drawTools(context, scale, state);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Scale} scale @param {EditorState} state */
function drawTools(context, scale, { tool, voice, points, cuts, selection, stroke, cursor, dragged_s }) {
  /** @param {number[]} times_s @param {string} colour */
  const uprights = (times_s, colour) => {
    context.beginPath();
    for (const seconds of times_s) {
      context.moveTo(scale.x(seconds), 0);
      context.lineTo(scale.x(seconds), scale.height);
    }
    strokeWithEdge(context, colour, 1.5);
  };
  if (selection) uprights([selection.start_s, selection.end_s], INK.selected);
  if (tool === "boundaries" && points.length) {
    uprights([points[0][0], points[points.length - 1][0]], VOICE_INK[voice]);
    uprights(cuts, INK.plain);
  }
  if (dragged_s !== null) uprights([dragged_s], INK.unsaved);
  context.beginPath();
  lineThrough(context, scale, stroke);
  if (stroke.length === 1) lineThrough(context, scale, [stroke[0], cursor]);
  const [x, y] = [scale.x(cursor[0]), scale.y(cursor[1])];
  context.moveTo(x + 6, y);
  context.arc(x, y, 6, 0, 2 * Math.PI);
  strokeWithEdge(context, INK.unsaved, 1.5);
}
