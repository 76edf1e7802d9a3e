/** "Why this suggestion?": the call and the reference on one scale, and how they were aligned. */

import { stopCards, toggleCard } from "../../../toolkit/calls/cards.js";
import { element, find, refiller } from "../../../toolkit/dom.js";
import { formatDuration, formatPercent } from "../../../toolkit/format.js";
import { keyName } from "../../../toolkit/page/keys.js";
import { drawFrequencyAxis, drawTimeAxis } from "../../../toolkit/canvas/axes.js";
import { clamp, Scale } from "../../../toolkit/canvas/scale.js";
import { excerpt, partShownBy, viewOf } from "./excerpt.js";
import { narrowBy, suggestionsOf, emptyMessage } from "./suggestions.js";
import { warpingPicture } from "./warping-path.js";

/** @import {Annotator} from "../../annotator.js" */
/** @import {Annotation, Pair, Suggestion} from "../../../toolkit/types.js" */

/**
 * The two calls on one scale, one above the other, with their matched stretches starting together.
 * @param {Annotator} annotator @param {Annotation} call @param {Suggestion} suggestion
 */
function comparison({ spectrogram, analysis, recording, files }, call, { reference, name, contour, span, alignment }) {
  const high_hz = Math.min(Math.max(recording.default_high_hz, call.high_hz ?? 0), recording.rate / 2);
  const sides = [
    { call, name: "this call", contour: analysis.result?.contour, matched: span, part: files.partAt(call.start_s) },
    {
      call: reference,
      name,
      contour,
      matched: alignment ? matchedPart(alignment) : undefined,
      part: partShownBy(reference),
    },
  ].map((side) => {
    const [view, { speed }] = [viewOf(side.call, high_hz, side.part), side.part];
    return {
      ...side,
      view,
      speed,
      lead_s: ((side.matched?.[0] ?? view.start_s) - view.start_s) * speed,
      length_s: (view.end_s - view.start_s) * speed,
    };
  });
  const lead_s = Math.max(...sides.map((side) => side.lead_s));
  const total_s = Math.max(...sides.map((side) => lead_s - side.lead_s + side.length_s));

  const timeAxis = element("canvas", { class: "time-axis", "aria-hidden": "true" });
  const figures = sides.map((side, index) => {
    const { button, surface } = excerpt(spectrogram, side);
    button.style.width = `${(100 * side.length_s) / total_s}%`;
    button.style.marginLeft = `${(100 * (lead_s - side.lead_s)) / total_s}%`;
    const frequencyAxis = element("canvas", { class: "frequency-axis", "aria-hidden": "true" });
    surface.painted.on(() => {
      drawFrequencyAxis(frequencyAxis, surface.scale, side.speed);
      drawTimeAxis(timeAxis, new Scale({ ...side.view, start_s: 0, end_s: total_s }, timeAxis.clientWidth, 1));
    });
    const title = index
      ? element("a", { href: reference.page }, `${reference.label_name} · ${reference.recording_name}`)
      : "This call";
    const caption = element(
      "figcaption",
      {},
      element("kbd", {}, "AB"[index]),
      title,
      element("span", {}, formatDuration(side.length_s)),
    );
    return element("figure", {}, caption, frequencyAxis, element("div", {}, button));
  });
  return element("div", { class: "comparison" }, ...figures, timeAxis);
}

/**
 * The stretch of the reference that the path runs through.
 * @param {import("../../../toolkit/types.js").Alignment} alignment @returns {Pair}
 */
function matchedPart({ path, rows, reference_span: [from_s, to_s] }) {
  const passed = path.map(([row]) => row);
  const row_s = (to_s - from_s) / rows;
  return [from_s + Math.min(...passed) * row_s, from_s + (Math.max(...passed) + 1) * row_s];
}

/** @param {Suggestion} suggestion @param {number} speed the tape speed of this call */
function warping({ alignment, name, reference }, speed) {
  if (!alignment) return element("p", { class: "muted" }, "There is no alignment to show.");
  /** @param {Pair} span @param {number} factor */
  const length = ([from_s, to_s], factor) => formatDuration((to_s - from_s) * factor);
  return element(
    "figure",
    { class: "alignment" },
    element("span", { class: "upwards" }, `${name}, ${length(alignment.reference_span, reference.tape_speed)} →`),
    warpingPicture(alignment, name),
    element("span", { class: "across" }, `This call, ${length(alignment.query_span, speed)} →`),
    element(
      "figcaption",
      {},
      element("span", { class: "legend" }, "unlike", element("span"), "alike"),
      "The line pairs the moments of the two calls. In a good match it follows a bright ridge and bends little.",
    ),
  );
}

/** @param {Annotator} annotator */
export function installExplanation(annotator) {
  const { commands, analysis, selection, player, say } = annotator;
  const dialog = find("#why", HTMLDialogElement);
  const body = find("#why-body", HTMLElement);
  const choices = find("#why-choices", HTMLElement);
  const accept = find("#why-accept", HTMLButtonElement);
  const [showBody, showChoices] = [refiller(body), refiller(choices)];
  narrowBy(annotator, find("#why-pod", HTMLSelectElement));
  let chosen = 0;

  /** @param {number} index */
  const show = (index = chosen) => {
    const call = selection.annotation;
    if (!call) return dialog.close();
    const suggestions = suggestionsOf(annotator);
    chosen = clamp(index, 0, Math.max(suggestions.length - 1, 0));
    const suggestion = suggestions.at(chosen);
    find("#why-title", HTMLElement).textContent = suggestion ? `Why ${suggestion.name}?` : "Why?";
    accept.hidden = !suggestion || !call.can_edit;
    accept.textContent = `Accept ${suggestion?.name}`;
    showChoices(
      suggestions.map((one) => [one.name, one.confidence]),
      () =>
        suggestions.map((one, place) =>
          element(
            "button",
            { class: "small", onclick: () => show(place) },
            `${one.name} · ${formatPercent(one.confidence)}`,
          ),
        ),
    );
    [...choices.children].forEach((choice, place) => (choice.ariaPressed = String(place === chosen)));
    showBody([call.id, suggestion ?? analysis.state, annotator.settings.values], () =>
      suggestion
        ? [comparison(annotator, call, suggestion), warping(suggestion, annotator.files.partAt(call.start_s).speed)]
        : [emptyMessage(annotator)],
    );
  };
  /** @param {string} key */
  const acceptAndClose = (key) => {
    dialog.close();
    commands.run("accept", key);
  };

  for (const { changed } of [analysis, selection]) changed.on(() => dialog.open && show());
  accept.addEventListener("click", () => acceptAndClose(String(chosen + 1)));
  dialog.addEventListener("close", stopCards);
  dialog.addEventListener("keydown", (event) => {
    const key = event.target instanceof HTMLSelectElement ? "" : (keyName(event) ?? "");
    const sound = body.querySelectorAll("button.playable")[["a", "b"].indexOf(key)];
    if (sound instanceof HTMLElement) toggleCard(sound);
    else if (key === "ArrowLeft" || key === "ArrowRight") show(chosen + (key === "ArrowLeft" ? -1 : 1));
    else if (/^[1-5]$/.test(key)) acceptAndClose(key);
    else if (key === "w") dialog.close();
    else return;
    event.preventDefault();
  });

  /** @param {string} key a suggestion's number, if it was asked for by its button */
  const open = (key) => {
    if (!suggestionsOf(annotator).length) return say("There is no suggestion to explain.");
    player.pause();
    dialog.showModal();
    show((Number(key) || 1) - 1);
  };
  commands.add("Seeing", [{ id: "why", keys: ["w"], does: "Show why a type is suggested", run: open }]);
}
