/** All that has happened to the selected call, and a way back to each version of the selected box. */

import { request } from "../../../toolkit/api.js";
import { element, find, refiller } from "../../../toolkit/dom.js";
import { formatMoment } from "../../../toolkit/format.js";
import { describeDifferences, differences } from "../../work/differences.js";
import { withBlanks } from "../../work/lab-fields.js";
import { BLANK } from "../../work/store.js";
import { waitingLine } from "./call-panel.js";

/** @import {Annotation, Content, Revision} from "../../../toolkit/types.js" */

/** The actions that leave a box as it is. @type {Record<string, string>} */
const ACTIONS = {
  joined: "joined to another call",
  parted: "parted from its call",
  dismissed: "proposal dismissed",
  reopened: "proposal reopened",
};

/**
 * What restoring a version changes. A verdict is not among it: that is an expert's to give again.
 * @param {Annotation} call @param {Content} then
 */
function restoration(call, then) {
  /** @type {Record<string, any>} */
  const state = withBlanks(then, call);
  const names = differences(call, { ...state, status: call.status });
  const fields = Object.fromEntries(names.map((name) => [name, state[name]]));
  return names.includes("label") ? { ...fields, label_name: state.label_name } : fields;
}

/** @param {import("../../annotator.js").Annotator} annotator */
export function installHistory({ panel, editor, selection, store, commands }) {
  const section = find("#history-section", HTMLDetailsElement);
  const show = refiller(find("#history", HTMLElement));
  /** @type {{key: string, revisions?: Parameters<typeof entry>[1][], failure?: string}} */
  let loaded = { key: "" };

  /** @param {Annotation} call @param {Revision & {box: string, before?: Content}} revision */
  const entry = (call, { action, editor: who, at, state, comment, version, box, before }) => {
    const fields = box === call.id ? restoration(call, state) : {};
    const earlier = before ? { ...before, deleted: state.deleted } : { ...state, ...withBlanks(BLANK, state), start_s: NaN };
    const other = box !== call.id && store.get(box);
    const whose = other && (other.author ? ` (${other.author}'s box)` : " (an imported box)");
    const restore = () => editor.change("restore", call, fields);
    return element(
      "li",
      {},
      element(
        "div",
        {},
        element("strong", {}, ACTIONS[action] ?? action),
        whose,
        element("span", { class: "muted" }, ` ${who ? `by ${who}, ` : ""}${formatMoment(at)}`),
        !ACTIONS[action] && element("div", {}, describeDifferences(state, earlier)),
        comment && element("q", {}, comment),
      ),
      call.can_edit &&
        !state.deleted &&
        Object.keys(fields).length > 0 &&
        element("button", { class: "small", "aria-label": `Restore version ${version}`, onclick: restore }, "Restore"),
    );
  };

  /** @param {Annotation} call @param {string} key */
  const load = async (call, key) => {
    const mine = (loaded = { key });
    try {
      /** @type {(Revision & {box: string})[]} */
      const all = await request("GET", `/api/annotations/${call.id}/history/?call=true`);
      const earlier = (/** @type {number} */ index) => all.slice(index + 1).find(({ box }) => box === all[index].box);
      Object.assign(mine, {
        revisions: all.map((revision, index) => ({ ...revision, before: earlier(index)?.state })),
      });
    } catch (error) {
      Object.assign(mine, { failure: /** @type {Error} */ (error).message });
    }
    update();
  };

  const update = () => {
    const call = selection.record;
    if (!call || !section.open) return;
    const key = `${call.id} ${call.version} ${call.cursor}`;
    if (call.version && loaded.key !== key) void load(call, key);
    const { revisions, failure } = loaded;
    show([call, loaded], () => {
      if (!call.version) return [element("p", { class: "muted" }, "The history begins once this call is saved.")];
      if (failure) return [element("p", { class: "muted" }, `${failure} Close and open the history to try again.`)];
      if (!revisions) return [waitingLine("Loading the history…")];
      return [element("ol", {}, ...revisions.map((revision) => entry(call, revision)))];
    });
  };

  section.addEventListener("toggle", () => {
    loaded = { key: "" };
    update();
  });
  panel.add({ order: 90, element: section, evenDeleted: true, update });
  const toggle = () => {
    section.open = !section.open;
    section.scrollIntoView({ block: "nearest" });
  };
  commands.add("Seeing", [{ id: "history", keys: ["h"], does: "Show the call's history", run: toggle }]);
}
