/** The catalog's best matches for the selected call. */

import { formatPercent } from "../../../toolkit/format.js";
import { playable, toggleCard } from "../../../toolkit/calls/cards.js";
import { element, find, refiller } from "../../../toolkit/dom.js";
import { waitingLine } from "../call/call-panel.js";
import { excerpt, partShownBy, viewOf } from "./excerpt.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Annotation, Suggestion} from "../../../toolkit/types.js" */

/** The top of the catalog's pictures, which holds the harmonics that people compare. */
const PICTURE_TOP_HZ = 10_000;
/** The least confidence that shows as 50%. */
const LIKELIER_THAN_NOT = 0.495;

/** The suggestions that are on show. @param {Annotator} annotator */
export function suggestionsOf({ analysis, settings, vocabulary }) {
  const ranked = (settings.values.suggestions && analysis.result?.ranking?.suggestions) || [];
  return ranked.filter(({ label }) => vocabulary.offers(label));
}

/**
 * Keeps an option for each pod in the catalog after a select's first.
 * @param {HTMLSelectElement} select @param {Annotator["vocabulary"]} vocabulary
 */
export function offerPods(select, vocabulary) {
  const offer = () => {
    const { pods } = vocabulary;
    const { value } = select;
    select.replaceChildren(
      select.options[0],
      ...pods.map((pod) => new Option(`Pod ${pod}`, pod, false, pod === value)),
    );
    select.hidden = !pods.length;
  };
  vocabulary.changed.on(offer);
  offer();
}

/** Makes a select narrow the suggestions to a pod. @param {Annotator} annotator @param {HTMLSelectElement} select */
export function narrowBy({ analysis, vocabulary }, select) {
  offerPods(select, vocabulary);
  select.addEventListener("change", () => analysis.narrowTo(select.value));
  analysis.changed.on(() => (select.value = analysis.pod));
}

/** What to say while there are no suggestions to show. @param {Annotator} annotator */
export function emptyMessage({ analysis, outbox }) {
  if (analysis.state === "unsaved" && outbox.overdue) {
    return element("p", { class: "muted" }, "Suggestions will come once this box is saved.");
  }
  if (["unsaved", "pending"].includes(analysis.state) && !analysis.result?.ranking)
    return waitingLine("Comparing with the catalog…");
  const again = element("button", { class: "small", onclick: () => analysis.retry() }, "Try again");
  return element(
    "p",
    { class: "muted" },
    `${analysis.message || "No suggestions."} `,
    analysis.state === "failed" && again,
  );
}

/** What stands above suggestions that fall short of a match. @param {Suggestion} best */
function caution(best) {
  const [verdict, advice] =
    best.confidence >= LIKELIER_THAN_NOT
      ? [`Possibly ${best.name}.`, "It may also be a type that the catalog lacks, or no call. Listen to both."]
      : ["No good match.", "These come nearest."];
  return element("p", { class: "notice warn" }, element("strong", {}, verdict), ` ${advice}`);
}

function anotherPopulation() {
  const verdict = element("strong", {}, "This may be another population.");
  return element("p", { class: "notice warn" }, verdict, " Most of the calls round this one fit the catalog badly.");
}

/** @param {Annotator} annotator @param {Suggestion} suggestion @param {number} index @param {boolean} match */
function row(annotator, suggestion, index, match) {
  const { commands, spectrogram, recording, may } = annotator;
  const { reference, name, contour } = suggestion;
  const key = String(index + 1);
  const top_hz = Math.min(Math.max(PICTURE_TOP_HZ, reference.high_hz ?? 0), recording.rate / 2);
  const view = viewOf(reference, top_hz, partShownBy(reference));
  const picture = index
    ? playable(reference, name)
    : excerpt(spectrogram, { call: reference, name, view, contour, speed: reference.tape_speed }).button;
  const words = [element("strong", {}, name), element("span", { class: "muted" }, formatPercent(suggestion.confidence))];
  const accept = () => commands.run("accept", key);
  const why = () => commands.run("why", key);
  const item = { class: index ? "suggestion" : "suggestion best", "data-label": suggestion.label };
  if (index) {
    const [title, onclick] = may.annotate ? [`Label it ${name} (${key})`, accept] : [`Why ${name}?`, why];
    const button = element("button", { class: "runner-up", title, onclick }, ...words);
    if (may.annotate) button.append(element("kbd", {}, key));
    return element("li", item, picture, button);
  }
  const bar = element("span", { class: "confidence" });
  bar.style.setProperty("--share", String(suggestion.confidence));
  return element(
    "li",
    item,
    picture,
    element("span", { class: "suggested" }, ...words, bar),
    element("button", { class: "small quiet", "aria-label": `Why ${name}?`, onclick: why }, "Why?"),
    may.annotate &&
      element(
        "button",
        { class: `small accept ${match ? "primary" : ""}`, onclick: accept },
        element("span", {}, "Accept"),
        element("span", { class: "visually-hidden" }, name),
        element("kbd", {}, key),
      ),
  );
}

/** @param {Annotator} annotator */
export function installSuggestions(annotator) {
  const { panel, analysis, settings, commands, labeller, editor, selection, feed, outbox, may, say } = annotator;
  const holder = find("#suggestions", HTMLElement);
  const show = refiller(holder);
  const toggle = find("#suggestions-on", HTMLInputElement);
  toggle.addEventListener("change", () => settings.choose({ suggestions: toggle.checked }));
  narrowBy(annotator, find("#suggestions-pod", HTMLSelectElement));
  editor.suggestionsShown = (id) => id === selection.id && suggestionsOf(annotator).length > 0;

  /** @param {Annotation} call */
  const update = (call) => {
    const suggestions = suggestionsOf(annotator);
    const ranking = analysis.result?.ranking;
    const match = Boolean(ranking?.match);
    toggle.checked = settings.values.suggestions;
    toggle.disabled = "suggestions" in settings.fixed;
    if (!toggle.checked) {
      show("off", () => [element("p", { class: "muted" }, "Suggestions are off, so your labels are yours alone.")]);
    } else if (!suggestions.length) {
      const state = [analysis.state, analysis.message, !analysis.result?.ranking, outbox.overdue];
      show(state, () => [emptyMessage(annotator)]);
    } else {
      show([call.id, analysis.result?.ranking], () => [
        !match && caution(suggestions[0]),
        Boolean(ranking?.another_population) && anotherPopulation(),
        element("ol", {}, ...suggestions.map((suggestion, index) => row(annotator, suggestion, index, match))),
      ]);
    }
    for (const item of holder.querySelectorAll("li")) {
      const button = item.querySelector(".accept, .runner-up");
      if (!(button instanceof HTMLButtonElement) || !may.annotate) continue;
      const given = item.dataset.label === String(call.label);
      button.disabled = !call.can_edit;
      if (button.matches(".accept")) button.children[0].textContent = given ? "✓ Given" : "Accept";
      else button.ariaPressed = String(given);
    }
  };
  const section = find("#suggestions-section", HTMLElement);
  panel.add({ order: 20, element: section, update }, analysis.changed, settings.changed, feed.changed);

  const playBest = () => {
    const best = holder.querySelector(".best .playable");
    if (best instanceof HTMLElement && suggestionsOf(annotator).length) toggleCard(best);
    else say("There is no suggestion to play.");
  };
  commands.add("Hearing", [{ id: "play-best", keys: ["b"], does: "Play the best match", run: playBest }]);

  if (!may.annotate) return;
  /** @param {string} key */
  const accept = (key) => {
    if (!labeller.editable()) return;
    const suggestion = suggestionsOf(annotator)[Number(key) - 1];
    if (suggestion) labeller.give({ id: suggestion.label, name: suggestion.name }, { source: "suggestion" });
    else say(`There is no suggestion ${key}${analysis.state === "pending" ? " yet" : ""}.`);
  };
  commands.add("Annotating", [
    { id: "accept", keys: ["1", "2", "3", "4", "5"], does: "Accept a suggestion", run: accept },
  ]);
}
