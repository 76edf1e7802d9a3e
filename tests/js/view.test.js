import assert from "node:assert/strict";
import { test } from "node:test";

import { formatStationMoment, formatTime, parseTime, stationClock } from "../../static/js/toolkit/format.js";
import { keyName } from "../../static/js/toolkit/page/keys.js";
import { readAddress, writeAddress } from "../../static/js/annotator/view/address.js";
import { paletteFor } from "../../static/js/annotator/view/palette.js";
import { interpolateView, fit, pan, pinch, reveal, Scale, zoomTime } from "../../static/js/toolkit/canvas/scale.js";
import { frequencyTicks, timeTicks } from "../../static/js/toolkit/canvas/ticks.js";

const limits = { duration_s: 2700, nyquist_hz: 22050 };
const view = { start_s: 100, end_s: 120, low_hz: 0, high_hz: 12000 };
const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);
const labels = (ticks) => ticks.map((tick) => tick.text).filter(Boolean);

test("zooming keeps the moment under the pointer in place, all the way there", () => {
  const zoomed = zoomTime(view, limits, 1 / 8, 105);
  for (const progress of [0, 0.3, 1]) near(new Scale(interpolateView(view, zoomed, progress), 1000, 400).x(105), 250);
});

test("zooming stops at 50 ms and at the whole recording, even one shorter than that", () => {
  const closest = zoomTime(view, limits, 1e-9, 105);
  near(closest.end_s - closest.start_s, 0.05);
  assert.deepEqual(zoomTime(view, limits, 1e9, 105), { ...view, start_s: 0, end_s: 2700 });
  assert.deepEqual(fit(view, { duration_s: 0.01, nyquist_hz: 1000 }), {
    start_s: 0,
    end_s: 0.01,
    low_hz: 0,
    high_hz: 1000,
  });
});

test("panning stops at the ends without changing the zoom", () => {
  assert.deepEqual(fit(pan(view, 1e5, -500), limits), { ...view, start_s: 2680, end_s: 2700 });
});

test("a level pinch zooms time about the fingers, and an upright one zooms frequency", () => {
  const scale = new Scale(view, 1000, 400);
  const level = pinch(
    scale,
    limits,
    [
      { x: 400, y: 200 },
      { x: 600, y: 210 },
    ],
    [
      { x: 300, y: 200 },
      { x: 700, y: 250 },
    ],
  );
  assert.deepEqual(level, { ...view, start_s: 105, end_s: 115 });
  const upright = pinch(
    scale,
    limits,
    [
      { x: 500, y: 150 },
      { x: 510, y: 250 },
    ],
    [
      { x: 490, y: 100 },
      { x: 520, y: 300 },
    ],
  );
  assert.deepEqual(upright, { ...view, low_hz: 3000, high_hz: 9000 });
});

test("revealing a call moves the view only as much as it must", () => {
  const call = { start_s: 110, end_s: 111, low_hz: null, high_hz: null };
  assert.deepEqual(reveal(view, call), view);
  assert.deepEqual(reveal(view, { ...call, start_s: 500, end_s: 502 }), { ...view, start_s: 491, end_s: 511 });
  assert.deepEqual(reveal({ ...view, start_s: 0, end_s: 2700 }, call), { ...view, start_s: 104.5, end_s: 116.5 });
  assert.ok(reveal(view, { ...call, low_hz: 15000, high_hz: 18000 }).high_hz > 18000);
});

test("axes are labelled in round numbers at any zoom and sample rate", () => {
  assert.deepEqual(labels(timeTicks({ start_s: 0, end_s: 2700 }, 4)), ["0:00", "15:00", "30:00", "45:00"]);
  assert.deepEqual(labels(timeTicks({ start_s: 2640, end_s: 2640.05 }, 3)), ["44:00.00", "44:00.02", "44:00.04"]);
  assert.deepEqual(labels(timeTicks({ start_s: 0, end_s: 36000 }, 3)), ["0:00", "5:00:00", "10:00:00"]);
  const slow = frequencyTicks({ low_hz: 0, high_hz: 1000 }, 3);
  assert.deepEqual([slow.unit, ...labels(slow.ticks)], ["Hz", "0", "500", "1000"]);
  const fast = frequencyTicks({ low_hz: 0, high_hz: 250000 }, 3);
  assert.deepEqual([fast.unit, ...labels(fast.ticks)], ["kHz", "0", "100", "200"]);
});

test("times round up into the next minute, and are read back as people type them", () => {
  assert.equal(formatTime(59.999), "1:00.00");
  assert.deepEqual(["83.5", " 1:23,5 ", formatTime(3683.5), "", "-1", "1:2:3:4"].map(parseTime), [
    83.5,
    83.5,
    3683.5,
    null,
    null,
    null,
  ]);
});

test("the station's clock follows its time zone through the end of summer time", () => {
  const clock = stationClock("2020-11-01T08:59:00Z", "America/Vancouver");
  assert.deepEqual([clock(0.5), clock(120)], ["01:59:00.5 PDT", "01:01:00.0 PST"]);
});

test("an address brings back its view, and nonsense in it is left out", () => {
  assert.deepEqual(readAddress(writeAddress(view, 2, "abc")), {
    span: { start_s: 100, end_s: 120 },
    band: { low_hz: 0, high_hz: 12000 },
    channel: 2,
    call: "abc",
  });
  assert.deepEqual(readAddress("?start=5&end=Infinity&low=9&high=3&channel=0"), {
    span: null,
    band: null,
    channel: null,
    call: null,
  });
});

test("a palette runs from its threshold over its range", () => {
  const palette = paletteFor({ colour_map: "night", floor_db: 2, range_db: 10 });
  assert.deepEqual(
    [0, 72, 112, 255].map((level) => palette[level * 4]),
    [0, 0, 255, 255],
  );
  assert.ok(palette[92 * 4] > 127 && palette[92 * 4] < 255);
});

test("keys are named alike on every layout, and the browser keeps its own", () => {
  const name = (key, held = {}) => keyName({ key, ...held });
  assert.equal(name("1", { shiftKey: true }), "1");
  assert.equal(name("[", { ctrlKey: true, altKey: true }), "[");
  assert.equal(name("N"), "n");
  assert.equal(name("Z", { metaKey: true, shiftKey: true }), "Ctrl+Shift+z");
  assert.equal(name("1", { ctrlKey: true }), "Ctrl+1");
  assert.equal(name("ArrowLeft", { altKey: true }), null);
  assert.equal(name("1", { code: "Digit1", altKey: true }), null);
  assert.equal(name("-", { code: "Minus", altKey: true }), null);
  assert.equal(name("[", { code: "Digit5", altKey: true }), "[");
});

test("keys that type another script are known by their place, and Latin ones by their letter", () => {
  const name = (key, code, held = {}) => keyName({ key, code, ...held });
  assert.equal(name("т", "KeyN"), "n");
  assert.equal(name("Я", "KeyZ", { ctrlKey: true, shiftKey: true }), "Ctrl+Shift+z");
  assert.equal(name("х", "BracketLeft"), "[");
  assert.equal(name("Ю", "Period", { shiftKey: true }), ">");
  assert.equal(name("ω", "KeyV"), "v");
  assert.equal(name("ื", "KeyN"), "n");
  assert.equal(name("z", "KeyY"), "z");
  assert.equal(name("ü", "BracketLeft"), "ü");
});

test("a moment is shown on the station's clock, with the season's abbreviation", () => {
  assert.equal(formatStationMoment("2020-07-01T03:03:00Z", "America/Vancouver"), "2020-06-30 20:03:00 PDT");
  assert.equal(formatStationMoment("2020-01-01T08:00:00Z", "America/Vancouver"), "2020-01-01 00:00:00 PST");
});
