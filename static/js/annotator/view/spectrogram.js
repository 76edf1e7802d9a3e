import { Signal } from "../../toolkit/signal.js";
import { levelsUrl } from "../urls.js";
import { Levels } from "./levels.js";
import { paletteFor } from "./palette.js";
import { clamp } from "./scale.js";
import { standIns, tilesFor } from "./tile-grid.js";
import { Tiles } from "./tiles.js";

/** @import {Settings} from "../settings.js" */
/** @import {Recording} from "../types.js" */
/** @import {Scale} from "./scale.js" */
/** @import {Patch} from "./tile-grid.js" */
/** @import {Tile} from "./tiles.js" */
/** @import {Viewport} from "./viewport.js" */

/** A spinning wheel passes through many zooms, and the server works on a tile even after it is cancelled. */
const ORDER_EVERY_MS = 90;
const WHOLE_TAPE = { width: 1536, height: 128 };

/** The stage's lowest layer: the recording's spectrogram, made of tiles. */
export class Spectrogram {
  order = 0;
  /** New tiles or new colours call for painting again. */
  changed = new Signal();
  tiles = new Tiles(Levels.load);
  /** Whether the last painting had every tile that it needed. */
  complete = false;
  #size = { width: 0, height: 0 };
  #resting = false;
  #stale = false;
  #recording;
  #viewport;
  #settings;

  /** @param {Recording} recording @param {Viewport} viewport @param {Settings} settings */
  constructor(recording, viewport, settings) {
    this.#recording = recording;
    this.#viewport = viewport;
    this.#settings = settings;
    this.palette = paletteFor(settings.values);
    this.tiles.changed.on(() => this.changed.emit());
    viewport.changed.on(() => this.#order());
    settings.changed.on(() => {
      const palette = paletteFor(settings.values);
      if (palette.some((byte, index) => byte !== this.palette[index])) this.palette = palette;
      this.#order();
      this.changed.emit();
    });
  }

  /** What the server needs to know of the settings. */
  get rendering() {
    const { channel, flatten, window_factor } = this.#settings.values;
    return { channel, flatten, window_s: clamp(this.#recording.default_window_s * window_factor, 0.0005, 1) };
  }

  /** A small picture of the whole recording, once it has come. */
  get wholeTape() {
    return this.tiles.held.get(this.#wholeTapeOrder().url);
  }

  /** @param {CanvasRenderingContext2D} context @param {Scale} scale */
  draw(context, scale) {
    const size = { width: scale.width * Math.min(devicePixelRatio, 2), height: scale.height };
    if (size.width !== this.#size.width || size.height !== this.#size.height) {
      this.#size = size;
      this.#order();
    }
    this.complete = true;
    for (const { url, patch, rendering } of this.#ordersFor(scale.view).visible) {
      const tile = this.tiles.held.get(url);
      if (!tile) this.complete = false;
      for (const shown of tile ? [tile] : this.#standIns(patch, rendering)) this.#paint(context, scale, shown, patch);
    }
  }

  /**
   * While a new window length loads, the old picture is better than none; another channel's is not.
   * @param {Patch} patch @param {string} rendering
   */
  #standIns(patch, rendering) {
    const held = [...this.tiles.held.values()];
    const channel = rendering.split(" ")[0];
    const others = held.filter((tile) => tile.rendering !== rendering && tile.rendering.split(" ")[0] === channel);
    const alike = standIns(
      patch,
      held.filter((tile) => tile.rendering === rendering),
    );
    return alike.length ? alike : standIns(patch, others);
  }

  /**
   * Paints the part of a tile that lies in `slot`. Ends fall on whole device pixels, which leaves no seam.
   * @param {CanvasRenderingContext2D} context @param {Scale} scale @param {Tile} tile @param {Patch} slot
   */
  #paint(context, scale, { patch, levels }, slot) {
    const density = context.canvas.width / scale.width;
    const from_s = Math.max(patch.start_s, slot.start_s);
    const to_s = Math.min(patch.end_s, slot.end_s);
    const [left, right] = [from_s, to_s].map((seconds) => Math.round(scale.x(seconds) * density) / density);
    const [top, bottom] = [scale.y(patch.high_hz), scale.y(patch.low_hz)];
    const columnsPerSecond = patch.width / (patch.end_s - patch.start_s);
    const [column, columns] = [from_s - patch.start_s, to_s - from_s].map((seconds) => seconds * columnsPerSecond);
    const image = levels.coloured(this.palette);
    context.drawImage(image, column, 0, columns, patch.height, left, top, right - left, bottom - top);
  }

  /** @param {Patch} patch */
  #orderOf(patch) {
    const { rendering } = this;
    return {
      url: levelsUrl(this.#recording.id, patch, rendering),
      patch,
      rendering: Object.values(rendering).join(" "),
    };
  }

  #wholeTapeOrder() {
    const { duration_s, default_high_hz } = this.#recording;
    return this.#orderOf({ start_s: 0, end_s: duration_s, low_hz: 0, high_hz: default_high_hz, ...WHOLE_TAPE });
  }

  /** @param {import("../types.js").View} view */
  #ordersFor(view) {
    const { width, height } = this.#size;
    const { visible, nearby } = tilesFor(view, width, height, this.#viewport.limits, this.#recording.default_high_hz);
    return {
      visible: visible.map((patch) => this.#orderOf(patch)),
      nearby: nearby.map((patch) => this.#orderOf(patch)),
    };
  }

  #order() {
    this.#stale = true;
    if (this.#resting || !this.#size.width) return;
    const { visible, nearby } = this.#ordersFor(this.#viewport.target);
    this.tiles.want([...visible, this.#wholeTapeOrder(), ...nearby]);
    this.#stale = false;
    this.#resting = true;
    setTimeout(() => {
      this.#resting = false;
      if (this.#stale) this.#order();
    }, ORDER_EVERY_MS);
  }
}
