/** All that the contour editor does by key or by button. */

import { formatFrequency, formatTime } from "../format.js";
import { erased, FRAME_S, smoothed, VOICES } from "./edits.js";
import { toggleTone } from "./tone.js";

/** @import {Command} from "../commands.js" */
/** @import {Bench} from "./bench.js" */
/** @import {CloseUp} from "./close-up.js" */

const CURSOR_STEPS = 100;
const TOOLS = /** @type {const} */ ([
  ["retrace", "r", "Retrace: draw along the voice"],
  ["select", "s", "Select a stretch"],
  ["boundaries", "b", "Move boundaries"],
]);

/**
 * The button for each has its id in `data-action`.
 * @param {Bench} bench @param {CloseUp} closeUp @returns {Command[]}
 */
export function actionsFor(bench, closeUp) {
  /** @param {string} id @param {string[]} keys @param {string} does @param {Command["run"]} run @returns {Command} */
  const action = (id, keys, does, run) => ({ id, keys, does, run });
  /** @param {string} id @param {string[]} keys @param {string} does @param {(at_s: number) => unknown} work */
  const edit = (id, keys, does, work) =>
    action(id, keys, does, () => {
      const [at_s] = bench.cursor;
      bench.inTurn(() => work(at_s));
    });
  /** @param {"snaps" | "harmonics"} id @param {string} key @param {string} does @returns {Command} */
  const toggle = (id, key, does) => ({
    ...action(id, [key], does, () => bench.set({ [id]: !bench[id] })),
    pressed: () => bench[id],
  });
  const step_s = () => Math.max((closeUp.view.end_s - closeUp.view.start_s) / CURSOR_STEPS, FRAME_S);

  /** @param {string} key */
  const moveCursor = (key) => {
    const [from_s, from_hz] = bench.cursor;
    const [across, up] = [Number(/Right/.test(key)) - Number(/Left/.test(key)), +/Up/.test(key) - +/Down/.test(key)];
    const step_hz = (closeUp.view.high_hz - closeUp.view.low_hz) / CURSOR_STEPS;
    const cursor = bench.inside(from_s + across * step_s(), from_hz + up * step_hz);
    bench.set({ cursor });
    if (key.startsWith("Shift")) {
      const { start_s, end_s } = bench.selection ?? { start_s: from_s, end_s: from_s };
      const ends = [from_s === start_s ? end_s : from_s === end_s ? start_s : from_s, cursor[0]];
      bench.set({ selection: { start_s: Math.min(...ends), end_s: Math.max(...ends) } });
    }
    closeUp.reveal(cursor[0]);
    bench.said.emit(`${formatTime(cursor[0], 3)}, ${formatFrequency(cursor[1])}`);
  };
  const markLine = () => {
    const stroke = [...(bench.stroke.length === 1 ? bench.stroke : []), bench.cursor];
    bench.set({ stroke });
    if (stroke.length === 2) bench.inTurn(() => bench.retrace(stroke));
    else bench.said.emit("Move to the end of the stretch, and press Enter again.");
  };
  const playTone = () => toggleTone(bench.draft.contour, bench.span) || bench.said.emit("There is no contour to hear.");

  const arrows = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
  return [
    ...VOICES.map((voice, index) => ({
      ...edit(voice, [String(index + 1)], `Work on the ${voice} voice`, () => {
        bench.set({ voice });
        closeUp.frame(bench);
      }),
      pressed: () => bench.voice === voice,
    })),
    ...TOOLS.map(([tool, key, does]) => ({
      ...action(tool, [key], does, () => bench.set({ tool, selection: null, stroke: [] })),
      pressed: () => bench.tool === tool,
    })),
    toggle("snaps", "n", "Snap drawn lines to the ridge"),
    toggle("harmonics", "h", "Show the harmonics"),
    edit("erase", ["e", "Delete", "Backspace"], "Erase the selection or the voice", () => bench.apply(erased)),
    edit("smooth", ["m"], "Smooth it", () => bench.apply(smoothed)),
    edit("halve", ["/"], "Halve its frequency", () => bench.multiply(0.5)),
    edit("double", ["*", "d"], "Double its frequency", () => bench.multiply(2)),
    edit("undo", ["Ctrl+z"], "Undo", () => bench.draft.undo()),
    edit("redo", ["Ctrl+Shift+z", "Ctrl+y"], "Redo", () => bench.draft.redo()),
    action("tone", ["t"], "Hear the contour as a tone", playTone),
    { ...action("cursor", arrows, "Move the cursor", moveCursor), repeats: true },
    { ...action("extend", ["Shift+ArrowLeft", "Shift+ArrowRight"], "Select with it", moveCursor), repeats: true },
    action("line", ["Enter"], "Begin or end a retraced line at the cursor", markLine),
    edit("start", ["["], "Start the voice at the cursor", (at_s) => bench.moveEnd("start", at_s)),
    edit("end", ["]"], "End the voice at the cursor", (at_s) => bench.moveEnd("end", at_s)),
    edit("cut", ["c"], "Add or remove a subunit boundary there", (at_s) => bench.toggleCut(at_s, step_s())),
    edit("move-cut", ["Shift+c"], "Move the nearest one there", (at_s) => bench.moveCut(at_s, at_s)),
    edit("rules", ["Shift+b"], "Let the rules cut this voice", () => bench.cutByRules()),
    action("closer", ["+", "="], "Zoom in at the cursor", () => closeUp.zoomTime(0.5, bench.cursor[0])),
    action("frame", ["0"], "Show the whole call", () => closeUp.frame(bench)),
    action("lower", ["Shift+ArrowDown"], "Show fewer frequencies", () => closeUp.zoomFrequency(2 / 3)),
    action("higher", ["Shift+ArrowUp"], "Show more frequencies", () => closeUp.zoomFrequency(3 / 2)),
  ];
}
