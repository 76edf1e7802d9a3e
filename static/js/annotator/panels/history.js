/** Every version of the selected call, and a way back to each. */

import { request } from "../../api.js";
import { element, find } from "../../dom.js";
import { formatMoment } from "../format.js";
import { contrast } from "../work/describe.js";
import { differences } from "../work/editor.js";
import { BLANK } from "../work/store.js";
import { refiller, waiting } from "./call-panel.js";

/** @import {Annotation, Content, Revision} from "../types.js" */

/**
 * What restoring a version changes. A verdict is not among it: that is an expert's to give again.
 * @param {Annotation} call @param {Content} state
 */
function restoration(call, state) {
  const names = differences(call, { ...state, status: call.status });
  const fields = Object.fromEntries(names.map((name) => [name, state[name]]));
  return names.includes("label") ? { ...fields, label_name: state.label_name } : fields;
}

/** @param {import("../annotator.js").Annotator} annotator */
export function installHistory({ panel, editor, selection, commands }) {
  const section = find("#history-section", HTMLDetailsElement);
  const show = refiller(find("#history", HTMLElement));
  /** @type {{key: string, revisions?: Revision[], failure?: string}} */
  let loaded = { key: "" };

  /** @param {Annotation} call @param {Revision} revision @param {Revision | undefined} before */
  const entry = (call, { action, editor: who, at, state, comment, version }, before) => {
    const fields = restoration(call, state);
    const earlier = before ? { ...before.state, deleted: state.deleted } : { ...state, ...BLANK, start_s: NaN };
    const restore = () => editor.change("restore", call, fields);
    return element(
      "li",
      {},
      element(
        "div",
        {},
        element("strong", {}, action),
        element("span", { class: "muted" }, ` ${who ? `by ${who}, ` : ""}${formatMoment(at)}`),
        element("div", {}, contrast(state, earlier)),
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
      Object.assign(mine, { revisions: await request("GET", `/api/annotations/${call.id}/history/`) });
    } catch (error) {
      Object.assign(mine, { failure: /** @type {Error} */ (error).message });
    }
    update();
  };

  const update = () => {
    const call = selection.record;
    if (!call || !section.open) return;
    const key = `${call.id} ${call.version}`;
    if (call.version && loaded.key !== key) void load(call, key);
    const { revisions, failure } = loaded;
    show([call, loaded], () => {
      if (!call.version) return [element("p", { class: "muted" }, "The history begins once this call is saved.")];
      if (failure) return [element("p", { class: "muted" }, `${failure} Close and open the history to try again.`)];
      if (!revisions) return [waiting("Loading the history…")];
      return [element("ol", {}, ...revisions.map((revision, index) => entry(call, revision, revisions[index + 1])))];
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
