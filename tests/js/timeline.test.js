import assert from "node:assert/strict";
import { test } from "node:test";

import { clampSpan, iso, ticks, zoomed } from "../../static/js/timeline/clock.js";

const span = (from, to) => ({ from: Date.parse(from) / 1000, to: Date.parse(to) / 1000 });

test("days are marked at the station's midnight on both sides of the end of summer time", () => {
  const marks = ticks(span("2020-10-31T00:00Z", "2020-11-03T00:00Z"), 4, "America/Vancouver");
  assert.deepEqual(
    marks.map(({ time, label }) => `${label} ${iso(time).slice(11, 13)}`),
    ["31 Oct 07", "1 Nov 07", "2 Nov 08"],
  );
});

test("a year is marked by months, and hours follow a zone with a half-hour offset", () => {
  const labels = (...given) => ticks(...given).map(({ label }) => label);
  assert.deepEqual(labels(span("2020-02-01", "2021-02-01"), 3, "UTC"), ["Jul 2020", "Jan 2021"]);
  assert.deepEqual(labels(span("2020-01-01T00:00Z", "2020-01-01T02:00Z"), 2, "Asia/Kolkata"), ["06:00", "07:00"]);
});

test("zooming keeps the moment under the pointer, and a view keeps touching the sound", () => {
  assert.deepEqual(zoomed({ from: 0, to: 100 }, 0.5, 0.2), { from: 10, to: 60 });
  assert.deepEqual(clampSpan({ from: 900, to: 910 }, { from: 0, to: 100 }, [60, 500]), { from: 100, to: 160 });
});
