import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { offersFrom } from "../../static/js/annotator/tape/offers.js";
import { readSpeed, readStart, spellStart } from "../../static/js/annotator/tape/typing.js";
import { describeChange } from "../../static/js/annotator/tape/words.js";
import { boxFromDrag, draggedBox } from "../../static/js/toolkit/canvas/bounds.js";
import { fit, Scale } from "../../static/js/toolkit/canvas/scale.js";
import { limitsWithin, partAt } from "../../static/js/toolkit/parts.js";

const STARTS = JSON.parse(readFileSync(new URL("../typed_starts.json", import.meta.url)));

test("a start is read as a logbook's is, and no more exactly than it was typed", () => {
  for (const [iso, texts] of Object.entries(STARTS.read))
    for (const text of texts) assert.equal(readStart(text.replace("|", " ")).iso, iso, text);
  for (const iso of Object.keys(STARTS.read).filter((each) => each.length <= 19))
    assert.equal(readStart(spellStart(iso)).iso, iso);
});

test("a start that is doubtful or impossible gets a sentence", () => {
  assert.equal(readStart("3/4/1987"), "That may be 3 Apr or 4 Mar. Spell the month.");
  for (const text of [...STARTS.refused, "31 Feb 1987", "Aug 1987 14:05", "2199"])
    assert.equal(typeof readStart(text), "string", text);
});

test("a speed is a factor, or a percentage with its direction", () => {
  assert.deepEqual(
    ["1.03", "1,03", "+3%", "3 % too fast", "3% slow", "−3%", ""].map(readSpeed),
    [1.03, 1.03, 1.03, 1.03, 0.97, 0.97, 1],
  );
  for (const text of ["3%", "0", "103", "fast"]) assert.equal(typeof readSpeed(text), "string", text);
});

test("a voice and the break before it are one offer, which a cut there settles", () => {
  const words = [
    [1, 3],
    [602, 604],
    [606, 607],
    [900, 900.4],
  ].map(([start_s, end_s]) => ({ start_s, end_s, sure: false }));
  const offered = (starts_s) => offersFrom(words, [600, 1500], starts_s).map(({ at_s, isCut }) => [at_s, isCut]);
  assert.deepEqual(offered([0]), [
    [0, true],
    [600, false],
    [1500, false],
  ]);
  assert.deepEqual(offered([0, 599, 1501]), [
    [0, true],
    [599, true],
  ]);
});

test("no box or close view leaves its part", () => {
  const limits = limitsWithin(
    { duration_s: 100, nyquist_hz: 8000 },
    partAt(
      {
        cuts: [
          [0, 1],
          [40, 1],
          [50, 1],
        ],
      },
      45,
    ),
  );
  const scale = new Scale({ start_s: 0, end_s: 100, low_hz: 0, high_hz: 8000 }, 100, 100);
  const box = boxFromDrag({ x: 45, y: 0 }, { x: 70, y: 0 }, scale, limits);
  assert.deepEqual([box.start_s, box.end_s], [45, 50]);
  assert.equal(draggedBox(box, { time: null, frequency: null }, -30, 0, limits).start_s, 40);
  const view = fit({ ...scale.view, start_s: 38, end_s: 60 }, limits);
  assert.deepEqual([view.start_s, view.end_s], [40, 50]);
});

test("the history says what each change did", () => {
  const part = { start_s: 0, start: "", stations: [""], speed: 1, log_pods: "", log_notes: "" };
  const [before, after] = [
    [{ ...part, start: "1987" }],
    [
      { ...part, start: "1987-09", speed: 1.03 },
      { ...part, start_s: 90 },
    ],
  ];
  assert.deepEqual(describeChange({ before, after }), [
    "From 0:00.0: start Sep 1987 (was 1987); speed 3% fast",
    "Cut at 1:30.0",
  ]);
});
