import { Signal } from "../../toolkit/signal.js";
import { levelsUrl } from "../../toolkit/urls.js";
import { Levels } from "./levels.js";
import { paletteFor } from "./palette.js";
import { clamp, shift } from "../../toolkit/canvas/scale.js";
import { fallbackTiles, tilesFor } from "./tile-grid.js";
import { Tiles } from "./tiles.js";

/** @import {Settings} from "../settings.js" */
/** @import {Files, PlacedFile} from "./files.js" */
/** @import {Scale} from "../../toolkit/canvas/scale.js" */
/** @import {Patch} from "./tile-grid.js" */
/** @import {Tile} from "./tiles.js" */
/** @import {Viewport} from "./viewport.js" */

/**
 * The least time between orders for tiles. A spinning wheel passes through many zooms, and the server works on a tile
 * even after it is cancelled.
 */
const ORDER_EVERY_MS = 90;
const WHOLE_TAPE = { width: 1536, height: 128 };

/** The stage's lowest layer: the spectrogram of the open file and its neighbours, each made of its own tiles. */
export class Spectrogram {
  order = 0;
  /** Fires when new tiles or new colours call for painting again. */
  changed = new Signal();
  tiles = new Tiles(Levels.load);
  /** Whether the last painting had every tile that it needed. */
  complete = false;
  #size = { width: 0, height: 0 };
  #resting = false;
  #stale = false;
  #files;
  #viewport;
  #settings;

  /** @param {Files} files @param {Viewport} viewport @param {Settings} settings */
  constructor(files, viewport, settings) {
    this.#files = files;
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
    return { channel, flatten, window_s: clamp(this.#files.recording.default_window_s * window_factor, 0.0005, 1) };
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
    for (const file of this.#files.all) {
      for (const order of this.#ordersFor(scale.view, file).visible) {
        const tile = this.tiles.held.get(order.url);
        if (!tile) this.complete = false;
        const slot = { ...order.patch, end_s: Math.min(order.patch.end_s, file.recording.duration_s) };
        for (const shown of tile ? [tile] : this.#fallbackTiles(order))
          this.#paint(context, scale.within(file), shown, slot);
      }
    }
  }

  /**
   * The held tiles to paint while one loads. Those of another window length will do, but not another channel's.
   * @param {import("./tiles.js").TileRequest} order
   */
  #fallbackTiles({ recording, patch, rendering }) {
    const held = [...this.tiles.held.values()].filter((tile) => tile.recording === recording);
    const channel = rendering.split(" ")[0];
    const others = held.filter((tile) => tile.rendering !== rendering && tile.rendering.split(" ")[0] === channel);
    const alike = fallbackTiles(
      patch,
      held.filter((tile) => tile.rendering === rendering),
    );
    return alike.length ? alike : fallbackTiles(patch, others);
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

  /** @param {number} recording @param {Patch} patch */
  #orderOf(recording, patch) {
    const { rendering } = this;
    return {
      url: levelsUrl(recording, patch, rendering),
      recording,
      patch,
      rendering: Object.values(rendering).join(" "),
    };
  }

  #wholeTapeOrder() {
    const { id, duration_s, default_high_hz } = this.#files.recording;
    return this.#orderOf(id, { start_s: 0, end_s: duration_s, low_hz: 0, high_hz: default_high_hz, ...WHOLE_TAPE });
  }

  /** @param {import("../../toolkit/types.js").View} view @param {PlacedFile} file */
  #ordersFor(view, { recording, start_s, end_s }) {
    const { width, height } = this.#size;
    const limits = { duration_s: recording.duration_s, nyquist_hz: recording.rate / 2 };
    const { visible, nearby } = tilesFor(shift(view, -start_s), width, height, limits, recording.default_high_hz);
    const shown = view.start_s < end_s && view.end_s > start_s;
    return {
      visible: (shown ? visible : []).map((patch) => this.#orderOf(recording.id, patch)),
      nearby: nearby.map((patch) => this.#orderOf(recording.id, patch)),
    };
  }

  #order() {
    this.#stale = true;
    if (this.#resting || !this.#size.width) return;
    const orders = this.#files.all.map((file) => this.#ordersFor(this.#viewport.target, file));
    const [visible, nearby] = [orders.flatMap((each) => each.visible), orders.flatMap((each) => each.nearby)];
    this.tiles.want([...visible, this.#wholeTapeOrder(), ...nearby]);
    this.#stale = false;
    this.#resting = true;
    setTimeout(() => {
      this.#resting = false;
      if (this.#stale) this.#order();
    }, ORDER_EVERY_MS);
  }
}
