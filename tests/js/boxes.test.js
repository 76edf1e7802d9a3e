import assert from "node:assert/strict";
import { test } from "node:test";

import { Scale } from "../../static/js/toolkit/canvas/scale.js";
import { boxesAt, draggedBox, boxFromDrag, gripAt } from "../../static/js/toolkit/canvas/bounds.js";
import { coveredSeconds } from "../../static/js/annotator/work/coverage.js";
import { matchLabels, parsePods } from "../../static/js/toolkit/calls/label-search.js";

const limits = { duration_s: 10, nyquist_hz: 4000 };
const scale = new Scale({ start_s: 0, end_s: 10, low_hz: 0, high_hz: 4000 }, 1000, 400);
const box = { start_s: 2, end_s: 3, low_hz: 1000, high_hz: 2000 };
const whole = { time: null, frequency: null };

test("a box drawn backwards and off the edge is put in order inside the recording", () => {
  assert.deepEqual(boxFromDrag({ x: 300, y: 300 }, { x: -50, y: -50 }, scale, limits), {
    start_s: 0,
    end_s: 3,
    low_hz: 1000,
    high_hz: 4000,
  });
});

test("a level drag marks time alone", () => {
  assert.deepEqual(boxFromDrag({ x: 200, y: 300 }, { x: 300, y: 302 }, scale, limits), {
    ...box,
    low_hz: null,
    high_hz: null,
  });
});

test("a box that is pushed against the end keeps its size", () => {
  assert.deepEqual(draggedBox(box, whole, 99, -9999, limits), { start_s: 9, end_s: 10, low_hz: 0, high_hz: 1000 });
});

test("an edge that is dragged past the opposite one becomes it", () => {
  assert.deepEqual(draggedBox(box, { time: "start_s", frequency: null }, 2.5, 700, limits), {
    ...box,
    start_s: 3,
    end_s: 4.5,
  });
});

test("corners resize, the middle moves, and an instant can only be moved", () => {
  assert.deepEqual(gripAt(box, { x: 302, y: 198 }, scale, 5), { time: "end_s", frequency: "high_hz" });
  assert.deepEqual(gripAt(box, { x: 250, y: 250 }, scale, 5), whole);
  assert.equal(gripAt(box, { x: 310, y: 250 }, scale, 5), null);
  assert.deepEqual(gripAt({ start_s: 2, end_s: 2, low_hz: null, high_hz: null }, { x: 203, y: 1 }, scale, 5), whole);
});

test("a call inside a bout is picked before the bout", () => {
  const bout = { start_s: 0, end_s: 10, low_hz: null, high_hz: null };
  assert.deepEqual(boxesAt([bout, box], { x: 250, y: 250 }, scale, 5), [box, bout]);
});

test("overlapping stretches count once", () => {
  assert.equal(
    coveredSeconds(
      [
        [5, 8],
        [0, 2],
        [1, 3],
        [6, 7],
      ].map(([start_s, end_s]) => ({ start_s, end_s })),
    ),
    6,
  );
});

const labels = ["N47", "N04", "N04ii", "N9.2", "N92", "orca call", "echolocation"].map((name) => ({
  name,
  aliases: name === "echolocation" ? ["clicks"] : [],
}));
const offered = (typed) => matchLabels(labels, typed).map((label) => label.name);

test("a label is found in any spelling, before those that only begin like it", () => {
  for (const typed of ["n4", "N04", " N 4", "n-4?"]) assert.deepEqual(offered(typed), ["N04", "N04ii", "N47"]);
  assert.deepEqual(offered("n0"), ["N04", "N04ii"]);
  assert.deepEqual([offered("n9.2"), offered("n92")], [["N9.2"], ["N92"]]);
});

test("aliases and later words find a label, and nonsense finds none", () => {
  assert.deepEqual(["cli", "call", "xyz", "?"].map(offered), [["echolocation"], ["orca call"], [], []]);
});

test("pods are read however they are separated", () => {
  assert.deepEqual(parsePods(" l, j;A30  J,"), ["l", "j", "A30  J"]);
});
