/** Where the API keeps things. */

/** @param {string} path @param {Record<string, string | number | boolean | null | undefined>} parameters */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * @param {number} recording
 * @param {import("./types.js").View & {width: number, height: number}} patch
 * @param {{channel: number, window_s: number, flatten: boolean}} rendering
 */
export function levelsUrl(recording, { start_s, end_s, ...size }, rendering) {
  const parameters = { start: start_s, end: end_s, ...size, ...rendering, palette: "raw" };
  return withQuery(`/api/recordings/${recording}/spectrogram/`, parameters);
}

/**
 * @param {number} recording
 * @param {{channel: number, start?: number, end?: number, speed?: number, gain_db?: number, tape?: number,
 *   low_hz?: number | null, high_hz?: number | null}} parameters
 */
export function audioUrl(recording, parameters) {
  return withQuery(`/api/recordings/${recording}/audio/`, parameters);
}
