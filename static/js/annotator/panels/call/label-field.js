/** The top of the call's panel: its label, typed with suggestions. */

import { element, find, refiller } from "../../../toolkit/dom.js";
import { lockReason } from "../../work/labeller.js";
import { labelPicker } from "../../../toolkit/calls/label-picker.js";
import { formatCount, STATUS_BADGES } from "../../../toolkit/format.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Annotation} from "../../../toolkit/types.js" */

/** The way to a call's comments, if it has any. @param {number} [count] */
function commentsButton(count) {
  if (!count) return null;
  return element("button", { class: "small quiet", "data-command": "read-comments" }, formatCount(count, "comment"));
}

/** @param {Annotator} annotator */
export function installLabelField({
  panel,
  commands,
  labeller,
  editor,
  files,
  outbox,
  feed,
  may,
  username,
  vocabulary,
  selection,
  store,
  stage,
  say,
}) {
  const showFacts = refiller(find("#call-facts", HTMLElement));
  /** The box as it was when the field got the focus. @type {Annotation | undefined} */
  let seen;
  const input = labelPicker({
    labels: () => vocabulary.labels,
    choose: (label, typed) => labeller.give(label, { seen, unsure: typed.endsWith("?") }),
    removal: () => Boolean(selection.annotation?.label) && (() => labeller.give(null, { seen })),
    adding: () => may.verify && !vocabulary.isLimited && { collection: files.recording.collection.id },
    leave: () => stage.canvas.focus({ preventScroll: true }),
    say,
  });
  input.addEventListener("focus", () => (seen = selection.annotation ?? undefined));
  input.addEventListener("blur", () => selection.record && update(selection.record, false));

  /** A box's status badge. The status is the call's, whichever box the verdict is on. @param {Annotation} box */
  const badge = (box) => {
    const { lead, status } = store.callOf(box);
    const other = status === "verified" && lead.label !== box.label ? ` as ${lead.label_name}` : "";
    return element(
      "span",
      { class: `badge ${box.deleted ? "bad" : STATUS_BADGES[status]}` },
      box.deleted ? "deleted" : status + other,
    );
  };
  /** @param {Annotation} call */
  const facts = (call) => [
    badge(call),
    call.unsure && !may.annotate && element("span", { class: "badge warn" }, "unsure"),
    call.unsaved && outbox.overdue && element("span", { class: "badge warn" }, "unsaved"),
    call.author && call.author !== username && element("span", {}, `by ${call.author}`),
    commentsButton(store.callOf(call).comments),
    call.deleted &&
      call.can_edit &&
      element(
        "button",
        { class: "small", onclick: () => editor.change("restore", call, { deleted: false }) },
        "Bring it back",
      ),
    may.annotate && !call.can_edit && element("span", {}, lockReason(call)),
  ];
  const section = find("#label-section", HTMLElement);
  /** @param {Annotation} call */
  const update = (call, typing = document.activeElement === input) => {
    showFacts([store.callOf(call), call.id, outbox.overdue], () => facts(call));
    if (typing) return;
    input.readOnly = !call.can_edit || call.deleted;
    input.placeholder = input.readOnly ? "No label yet" : "Type a label";
    input.value = call.label_name ?? "";
  };
  panel.add({ order: 0, element: section, evenDeleted: true, update }, feed.changed);

  if (!may.annotate) return;
  const run = () => labeller.editable() && input.focus();
  commands.add("Annotating", [{ id: "label", keys: ["l", "Enter"], does: "Type a label; end with ? if unsure", run }]);
}
