/** All that the contour editor does by key or by button. */

import { formatFrequency, formatTime } from "../../toolkit/format.js";
import { erased, FRAME_S, smoothed, VOICES } from "./edits.js";
import { toggleTone } from "./tone.js";

/** @import {Command} from "../../toolkit/page/commands.js" */
/** @import {EditorState} from "./editor-state.js" */
/** @import {CloseUp} from "./close-up.js" */

const CURSOR_STEPS = 100;
const TOOLS = /** @type {const} */ ([
  ["retrace", "r", "Retrace: draw along the voice"],
  ["select", "s", "Select a stretch"],
  ["boundaries", "b", "Move boundaries"],
]);

/**
 * The button for each has its id in `data-action`.
 * @param {EditorState} state @param {CloseUp} closeUp @returns {Command[]}
 */
export function actionsFor(state, closeUp) {
  /** @param {string} id @param {string[]} keys @param {string} does @param {Command["run"]} run @returns {Command} */
  const action = (id, keys, does, run) => ({ id, keys, does, run });
  /** @param {string} id @param {string[]} keys @param {string} does @param {(at_s: number) => unknown} work */
  const edit = (id, keys, does, work) =>
    action(id, keys, does, () => {
      const [at_s] = state.cursor;
      state.enqueue(() => work(at_s));
    });
  /** @param {"snaps" | "harmonics"} id @param {string} key @param {string} does @returns {Command} */
  const toggle = (id, key, does) => ({
    ...action(id, [key], does, () => state.set({ [id]: !state[id] })),
    pressed: () => state[id],
  });
  const step_s = () => Math.max((closeUp.view.end_s - closeUp.view.start_s) / CURSOR_STEPS, FRAME_S);

  /** @param {string} key */
  const moveCursor = (key) => {
    const [from_s, from_hz] = state.cursor;
    const [across, up] = [Number(/Right/.test(key)) - Number(/Left/.test(key)), +/Up/.test(key) - +/Down/.test(key)];
    const step_hz = (closeUp.view.high_hz - closeUp.view.low_hz) / CURSOR_STEPS;
    const cursor = state.inside(from_s + across * step_s(), from_hz + up * step_hz);
    state.set({ cursor });
    if (key.startsWith("Shift")) {
      const { start_s, end_s } = state.selection ?? { start_s: from_s, end_s: from_s };
      const ends = [from_s === start_s ? end_s : from_s === end_s ? start_s : from_s, cursor[0]];
      state.set({ selection: { start_s: Math.min(...ends), end_s: Math.max(...ends) } });
    }
    closeUp.reveal(cursor[0]);
    state.said.emit(`${formatTime(cursor[0], 3)}, ${formatFrequency(cursor[1] / closeUp.part.speed)}`);
  };
  const markLine = () => {
    const stroke = [...(state.stroke.length === 1 ? state.stroke : []), state.cursor];
    state.set({ stroke });
    if (stroke.length === 2) state.enqueue(() => state.retrace(stroke));
    else state.said.emit("Move to the end of the stretch, and press Enter again.");
  };
  const playTone = () =>
    toggleTone(state.draft.contour, state.span, closeUp.part.speed) || state.said.emit("There is no contour to hear.");

  const arrows = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];
  return [
    ...VOICES.map((voice, index) => ({
      ...edit(voice, [String(index + 1)], `Work on the ${voice} voice`, () => {
        state.set({ voice });
        closeUp.frame(state);
      }),
      pressed: () => state.voice === voice,
    })),
    ...TOOLS.map(([tool, key, does]) => ({
      ...action(tool, [key], does, () => state.set({ tool, selection: null, stroke: [] })),
      pressed: () => state.tool === tool,
    })),
    toggle("snaps", "n", "Snap drawn lines to the ridge"),
    toggle("harmonics", "h", "Show the harmonics"),
    edit("erase", ["e", "Delete", "Backspace"], "Erase the selection or the voice", () => state.apply(erased)),
    edit("smooth", ["m"], "Smooth it", () => state.apply(smoothed)),
    edit("halve", ["/"], "Halve its frequency", () => state.multiply(0.5)),
    edit("double", ["*", "d"], "Double its frequency", () => state.multiply(2)),
    edit("undo", ["Ctrl+z"], "Undo", () => state.draft.undo()),
    edit("redo", ["Ctrl+Shift+z", "Ctrl+y"], "Redo", () => state.draft.redo()),
    action("tone", ["t"], "Hear the contour as a tone", playTone),
    { ...action("cursor", arrows, "Move the cursor", moveCursor), repeats: true },
    { ...action("extend", ["Shift+ArrowLeft", "Shift+ArrowRight"], "Select with it", moveCursor), repeats: true },
    action("line", ["Enter"], "Begin or end a retraced line at the cursor", markLine),
    edit("start", ["["], "Start the voice at the cursor", (at_s) => state.moveEnd("start", at_s)),
    edit("end", ["]"], "End the voice at the cursor", (at_s) => state.moveEnd("end", at_s)),
    edit("cut", ["c"], "Add or remove a subunit boundary there", (at_s) => state.toggleCut(at_s, step_s())),
    edit("move-cut", ["Shift+c"], "Move the nearest one there", (at_s) => state.moveCut(at_s, at_s)),
    edit("rules", ["Shift+b"], "Let the rules cut this voice", () => state.cutByRules()),
    action("closer", ["+", "="], "Zoom in at the cursor", () => closeUp.zoomTime(0.5, state.cursor[0])),
    action("frame", ["0"], "Show the whole call", () => closeUp.frame(state)),
    action("lower", ["Shift+ArrowDown"], "Show fewer frequencies", () => closeUp.zoomFrequency(2 / 3)),
    action("higher", ["Shift+ArrowUp"], "Show more frequencies", () => closeUp.zoomFrequency(3 / 2)),
  ];
}
