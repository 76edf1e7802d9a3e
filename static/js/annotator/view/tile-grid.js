/** Which tiles show a view. Tiles lie on a fixed grid, so panning and other people reuse them. */

/** @import {Band, View} from "../../toolkit/types.js" */
/** @import {Limits} from "../../toolkit/canvas/scale.js" */
/** @typedef {View & {width: number, height: number}} Patch A window of a spectrogram and its size in pixels. */

const TILE_COLUMNS = 512;
const ROW_STEP = 128;
const MOST_ROWS = 1024;

/**
 * A slightly wider band on a grid that contains the usual one, so that a small move needs no new tiles.
 * @param {Band} band @param {number} usualHigh_hz @param {number} nyquist_hz
 * @returns {Band}
 */
function gridBand({ low_hz, high_hz }, usualHigh_hz, nyquist_hz) {
  const step = usualHigh_hz * 2 ** Math.floor(Math.log2((high_hz - low_hz) / usualHigh_hz / 4) + 1e-9);
  return {
    low_hz: Math.max(0, Math.floor(low_hz / step + 1e-9) * step),
    high_hz: Math.min(Math.ceil(high_hz / step - 1e-9) * step, nyquist_hz),
  };
}

/**
 * The tiles that cover a view, from its middle outwards, and the one beyond each end.
 * @param {View} view @param {number} width @param {number} height @param {Limits} limits @param {number} usualHigh_hz
 * @returns {{visible: Patch[], nearby: Patch[]}}
 */
export function tilesFor(view, width, height, limits, usualHigh_hz) {
  const tile_s = TILE_COLUMNS * 2 ** Math.round(Math.log2((view.end_s - view.start_s) / width));
  const band = gridBand(view, usualHigh_hz, limits.nyquist_hz);
  const rows = Math.min(Math.ceil(height / ROW_STEP) * ROW_STEP, MOST_ROWS);
  /** @param {number} index */
  const tile = (index) => ({
    start_s: index * tile_s,
    end_s: (index + 1) * tile_s,
    ...band,
    width: TILE_COLUMNS,
    height: rows,
  });
  const first = Math.floor(view.start_s / tile_s);
  const last = Math.ceil(view.end_s / tile_s) - 1;
  /** @param {number} index */
  const inside = (index) => index >= 0 && index * tile_s < limits.duration_s;
  const middle = (first + last) / 2;
  return {
    visible: Array.from({ length: last - first + 1 }, (_, offset) => first + offset)
      .filter(inside)
      .sort((one, other) => Math.abs(one - middle) - Math.abs(other - middle))
      .map(tile),
    nearby: [last + 1, first - 1].filter(inside).map(tile),
  };
}

/**
 * Tiles that can stand in for a missing one, in the order to paint them: the sharpest comes last.
 * @template {{patch: Patch}} T
 * @param {Patch} missing @param {Iterable<T>} held
 */
export function fallbackTiles(missing, held) {
  const MOST = 8;
  /** @param {Patch} patch */
  const length = (patch) => patch.end_s - patch.start_s;
  /** @param {T} tile */
  const blur = ({ patch }) => (length(patch) * (patch.high_hz - patch.low_hz)) / (patch.width * patch.height);
  return [...held]
    .filter(({ patch }) => patch.start_s < missing.end_s && patch.end_s > missing.start_s)
    .filter(({ patch }) => length(patch) >= length(missing) / 4)
    .sort((one, other) => blur(other) - blur(one))
    .slice(-MOST);
}
