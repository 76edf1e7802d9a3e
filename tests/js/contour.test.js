import assert from "node:assert/strict";
import { test } from "node:test";

import { endMoved, framesAlong, retraced, smoothed } from "../../static/js/annotator/contour/edits.js";

/** @param {number[]} hertz @returns {[number, number][]} */
const frames = (hertz, first = 0) => hertz.map((each, index) => [(first + index) / 200, each]);
const WHOLE = { start_s: 0, end_s: 1 };

test("a stroke replaces only the stretch that it covers, whichever way it is drawn", () => {
  const line = framesAlong([
    [0.016, 900],
    [0.004, 900],
  ]);
  assert.deepEqual(retraced(frames([7, 7, 7, 7, 7]), line), frames([7, 900, 900, 900, 7]));
});

test("smoothing removes a spike, and leaves a sweep and a silence as they are", () => {
  assert.deepEqual(smoothed(frames([700, 700, 1400, 700, 700]), WHOLE), frames([700, 700, 700, 700, 700]));
  const sweeps = [...frames([700, 710, 720, 730]), ...frames([2000, 1900, 1800], 50)];
  assert.deepEqual(smoothed(sweeps, WHOLE), sweeps);
});

test("a voice's end is trimmed when moved inwards, and carried on when moved outwards", () => {
  const points = frames([700, 710, 720]);
  assert.deepEqual(endMoved(points, "start", 0.004), { kept: points.slice(1), line: [] });
  const { kept, line } = endMoved(points, "end", 0.021);
  assert.deepEqual(retraced(kept, line), frames([700, 710, 720, 720, 720]));
});
