/** The top of the call's panel: its label, typed with suggestions. Only Enter or a click gives a label. */

import { element, find } from "../../dom.js";
import { whyLocked } from "../work/labelling.js";
import { matchLabels } from "../work/spelling.js";
import { refiller } from "./call-panel.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation, Label} from "../types.js" */

const STATUS_BADGES = { unverified: "", verified: "good", uncertain: "warn", rejected: "bad" };

/** @param {Annotator} annotator @param {HTMLInputElement} input */
function typeAhead({ vocabulary, labeller, selection, stage, say }, input) {
  const list = find("#label-options", HTMLElement);
  /** Null stands for taking the label away. @type {(Label | null)[]} */
  let options = [];
  let active = -1;
  /** @type {Annotation | null} */
  let seen = null;

  /** @param {number} index */
  const highlight = (index) => {
    active = index;
    [...list.children].forEach((option, place) => (option.ariaSelected = String(place === index)));
    list.children[index]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  };
  /** @param {Label | null} label */
  const choose = (label) => {
    if (seen) labeller.give(label, { seen, unsure: input.value.trim().endsWith("?") });
    stage.canvas.focus({ preventScroll: true });
  };
  /** @param {string} typed */
  const offer = (typed) => {
    options = matchLabels(vocabulary.labels, typed);
    if (!typed.trim() && seen?.label) options = [null, ...options];
    list.replaceChildren(
      ...options.map((label, index) =>
        element(
          "li",
          { role: "option", id: `label-option-${index}`, onclick: () => choose(label) },
          element("span", {}, label?.name ?? "No label"),
          label &&
            element("span", { class: "muted" }, [...label.aliases, label.pods.join(" ")].filter(Boolean).join(" · ")),
        ),
      ),
    );
    list.hidden = !options.length;
    input.ariaExpanded = String(!list.hidden);
    highlight(typed.trim() && options.length ? 0 : -1);
  };

  input.addEventListener("focus", () => {
    if (input.readOnly) return;
    seen = selection.annotation;
    input.select();
    offer("");
  });
  input.addEventListener("input", () => offer(input.value));
  input.addEventListener("blur", () => {
    list.hidden = true;
    input.ariaExpanded = "false";
    input.removeAttribute("aria-activedescendant");
    input.value = selection.record?.label_name ?? "";
    seen = null;
  });
  input.addEventListener("keydown", (event) => {
    if (!seen || event.isComposing) return;
    if (event.key === "ArrowDown") highlight(Math.min(active + 1, options.length - 1));
    else if (event.key === "ArrowUp") highlight(Math.max(active - 1, 0));
    else if (event.key !== "Enter") return;
    else if (!options.length) say(`No label is spelled like “${input.value.trim()}”.`);
    else if (active >= 0) choose(options[active]);
    else stage.canvas.focus({ preventScroll: true });
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

/** @param {Annotator} annotator */
export function installLabelField(annotator) {
  const { panel, commands, labeller, editor, outbox, sync, may } = annotator;
  const input = find("#label", HTMLInputElement);
  const showFacts = refiller(find("#call-facts", HTMLElement));
  typeAhead(annotator, input);

  /** @param {Annotation} call */
  const facts = (call) => [
    element(
      "span",
      { class: `badge ${call.deleted ? "bad" : STATUS_BADGES[call.status]}` },
      call.deleted ? "deleted" : call.status,
    ),
    call.unsure && element("span", { class: "badge warn" }, "unsure"),
    call.unsaved && outbox.overdue && element("span", { class: "badge warn" }, "unsaved"),
    call.author && element("span", {}, `by ${call.author}`),
    call.deleted &&
      call.can_edit &&
      element(
        "button",
        { class: "small", onclick: () => editor.change("restore", call, { deleted: false }) },
        "Bring it back",
      ),
    may.annotate && !call.can_edit && element("span", {}, whyLocked(call)),
  ];
  const section = find("#label-section", HTMLElement);
  /** @param {Annotation} call */
  const update = (call) => {
    input.readOnly = !call.can_edit || call.deleted;
    input.placeholder = input.readOnly ? "No label yet" : "Type a label";
    if (document.activeElement !== input) input.value = call.label_name ?? "";
    showFacts([call, outbox.overdue], () => facts(call));
  };
  panel.add({ order: 0, element: section, evenDeleted: true, update }, sync.changed);

  if (!may.annotate) return;
  const run = () => labeller.editable() && input.focus();
  commands.add("Annotating", [{ id: "label", keys: ["l", "Enter"], does: "Type a label; end with ? if unsure", run }]);
}
