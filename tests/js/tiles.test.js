import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as settled } from "node:timers/promises";

import { fallbackTiles, tilesFor } from "../../static/js/annotator/view/tile-grid.js";
import { Tiles } from "../../static/js/annotator/view/tiles.js";

const limits = { duration_s: 2700.3, nyquist_hz: 22050 };
const grid = (view) => tilesFor({ low_hz: 0, high_hz: 12000, ...view }, 1200, 500, limits, 12000);
const order = (url) => ({ url, patch: { width: 512, height: 1024 } });

test("tiles join exactly and cover the view to the last fraction of a second, at any zoom", () => {
  for (let length_s = 0.05; length_s < 2700; length_s *= 1.7) {
    const view = { start_s: 2700.3 - length_s, end_s: 2700.3 };
    const { visible, nearby } = grid(view);
    visible.sort((one, other) => one.start_s - other.start_s);
    assert.ok(visible[0].start_s <= view.start_s && visible.at(-1).end_s >= view.end_s && visible.length <= 5);
    visible.slice(1).forEach((tile, index) => assert.equal(tile.start_s, visible[index].end_s));
    assert.ok([...visible, ...nearby].every((tile) => tile.start_s >= 0 && tile.start_s < limits.duration_s));
  }
});

test("the usual band is asked for as it is, and a small move in frequency needs no new tiles", () => {
  const span = { start_s: 0, end_s: 10 };
  assert.equal(grid(span).visible[0].high_hz, 12000);
  const zoomed = grid({ ...span, low_hz: 1000, high_hz: 4100 });
  assert.deepEqual(grid({ ...span, low_hz: 1100, high_hz: 4200 }), zoomed);
  assert.ok(zoomed.visible[0].low_hz <= 1000 && zoomed.visible[0].high_hz >= 4200);
});

test("coarse tiles that overlap a missing one stand in for it, the sharpest on top", () => {
  const tile = (start_s, end_s) => ({ patch: { start_s, end_s, low_hz: 0, high_hz: 1, width: 1, height: 1 } });
  assert.deepEqual(fallbackTiles(tile(8, 12).patch, [tile(8, 16), tile(12, 16), tile(0, 64)]), [tile(0, 64), tile(8, 16)]);
});

test("tiles that are no longer wanted are cancelled, and make way for those that are", async () => {
  const signals = new Map();
  const tiles = new Tiles((url, signal) => {
    signals.set(url, signal);
    return new Promise((_, reject) => signal.addEventListener("abort", reject));
  });
  tiles.want(["a", "b", "c", "d"].map(order));
  tiles.want(["b", "e"].map(order));
  await settled();
  assert.deepEqual(
    [...signals].map(([url, signal]) => [url, signal.aborted]),
    [
      ["a", true],
      ["b", false],
      ["c", true],
      ["e", false],
    ],
  );
  assert.equal(tiles.trouble, "");
});

test("memory stays bounded however far one travels, and a tile that is still wanted stays", async () => {
  let alive = 0;
  const tiles = new Tiles(async () => (alive++, { release: () => alive-- }));
  for (let index = 0; index < 200; index++) {
    tiles.want([order(index), order("whole tape")]);
    await settled();
  }
  assert.equal(alive, 30);
  assert.ok(tiles.held.has("whole tape") && tiles.held.has(199));
});

test("a tile that fails says why, and is asked for again after a rest", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  let attempts = 0;
  const tiles = new Tiles(async () => (attempts++ ? {} : Promise.reject(new Error("No."))));
  tiles.want([order("a")]);
  await settled();
  assert.deepEqual([tiles.trouble, attempts], ["No.", 1]);
  context.mock.timers.tick(2000);
  await settled();
  assert.deepEqual([tiles.trouble, tiles.held.size], ["", 1]);
});
