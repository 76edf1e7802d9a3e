/** Colours for the server's grey levels. */

/** The grey level at which the server puts a recording's usual background. Four levels make a decibel. */
const BACKGROUND_LEVEL = 64;
const LEVELS_PER_DB = 4;
/** How far colours crowd towards the threshold, which shows faint calls without burning out loud ones. */
const FAINT_BEND = 2.5;

/** Evenly spaced colours, quiet to loud. The first two sample van der Walt and Smith's uniform maps (CC0). */
const STOPS = {
  magma: [0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf],
  viridis: [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725],
  night: [0x000000, 0xffffff],
  paper: [0xffffff, 0x000000],
};

/**
 * 256 colours as RGBA bytes, running through a map from level `first` to `last`.
 * @param {number[]} stops @param {number} first @param {number} last
 * @param {number} bend how many times more quickly than evenly the colours change at the start
 */
export function gradient(stops, first, last, bend = 1) {
  const colours = new Uint8ClampedArray(256 * 4).fill(255);
  for (let level = 0; level < 256; level++) {
    const share = Math.min(Math.max((level - first) / (last - first), 0), 1);
    const place = (1 - (1 - share) ** bend) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    [16, 8, 0].forEach((shift, part) => {
      const [from, to] = [(stops[below] >> shift) & 255, (stops[below + 1] >> shift) & 255];
      colours[level * 4 + part] = from + (to - from) * (place - below);
    });
  }
  return colours;
}

/** @param {{colour_map: string, floor_db: number, range_db: number}} settings */
export function paletteFor({ colour_map, floor_db, range_db }) {
  const stops = Object.entries(STOPS).find(([name]) => name === colour_map)?.[1] ?? STOPS.magma;
  const floor = BACKGROUND_LEVEL + floor_db * LEVELS_PER_DB;
  return gradient(stops, floor, floor + range_db * LEVELS_PER_DB, FAINT_BEND);
}
