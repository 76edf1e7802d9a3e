/** What is said about the call under review, and the exemplars to compare it with. */

import { formatDuration, formatTime } from "../toolkit/format.js";
import { card } from "../toolkit/calls/cards.js";
import { element, find } from "../toolkit/dom.js";
import { boxOf, closeUp, partOf } from "./scene.js";

/** @import {Label} from "../toolkit/types.js" */
/** @import {Catalog} from "./catalogs.js" */
/** @import {Item, Reason} from "./types.js" */
/** @typedef {(box: Item["others"][0]) => void} Part */
/** @typedef {(call: Item["overlapping"][0]) => void} Join */

export const RIVAL_KEYS = ["1", "2", "3"];
const EXEMPLARS_SHOWN = 8;
/** @type {Record<string, string>} */
const ORIGINS = { typed: "drawn", suggestion: "an accepted suggestion", import: "imported" };

/** The other labels that somebody or something would give the call. @param {Item} item @param {Catalog} catalog */
export function rivalsOf(item, catalog) {
  const ids = new Set(item.reasons.map((reason) => reason.label).filter((id) => id !== item.label));
  return [...ids].flatMap((id) => catalog.label(id) ?? []).slice(0, RIVAL_KEYS.length);
}

/** Starts loading the cards' pictures. @param {Item} item @param {Catalog} catalog */
export function preloadCards(item, catalog) {
  const labels = [catalog.label(item.label) ?? [], rivalsOf(item, catalog)].flat();
  const exemplars = labels.flatMap((label) => catalog.exemplarsOf(label).slice(0, EXEMPLARS_SHOWN));
  for (const call of [closeUp(item), ...exemplars]) new Image().src = call.picture;
}

/** @param {Item} item */
function facts(item) {
  const { annotation, recording } = item;
  const box = item.bounds ?? boxOf(item);
  const origin = item.proposal ? "a proposal" : [ORIGINS[item.source], annotation?.author].filter(Boolean).join(" by ");
  return [
    origin,
    formatDuration((box.end_s - box.start_s) * partOf(item).speed),
    recording.channels > 1 && `channel ${boxOf(item).channel}`,
    annotation?.pods?.length && `pod ${annotation.pods.join(", ")}`,
  ];
}

/** @param {Reason} reason */
function reasonRow({ text, doubtful }) {
  return element("li", { class: doubtful && "doubtful" }, text);
}

/** @param {Label} label @param {Catalog} catalog @param {HTMLElement} heading */
function exemplarGroup(label, catalog, heading) {
  const cards = catalog
    .exemplarsOf(label)
    .slice(0, EXEMPLARS_SHOWN)
    .map((call) => {
      const name = element("a", { href: call.page, target: "_blank" }, call.label_name);
      return card(
        call,
        name,
        element("span", { class: "muted" }, formatDuration((call.end_s - call.start_s) * call.tape_speed)),
      );
    });
  const none = element("p", { class: "empty" }, `${label.name} has no exemplar.`);
  const strip = element("div", { class: "strip" }, ...(cards.length ? cards : [none]));
  return element("section", { class: "exemplars" }, heading, strip);
}

/** @param {Item} item @param {Catalog} catalog @param {(label: Label) => void} verifyAs */
function comparison(item, catalog, verifyAs) {
  const box = item.bounds ?? boxOf(item);
  const label = catalog.label(item.label);
  const length = element("span", { class: "muted" }, formatDuration((box.end_s - box.start_s) * partOf(item).speed));
  const own = card(closeUp(item), element("span", {}, "This call"), length);
  const rivals = rivalsOf(item, catalog).map((rival, place) => {
    const key = element("kbd", {}, RIVAL_KEYS[place]);
    const onclick = () => verifyAs(rival);
    const button = element("button", { class: "small", onclick }, `Verify as ${rival.name}`, key);
    return exemplarGroup(rival, catalog, element("h3", {}, button));
  });
  return [
    element("section", { class: "under-review" }, element("h3", {}, "Under review"), own),
    ...(label ? [exemplarGroup(label, catalog, element("h3", {}, `Exemplars of ${label.name}`))] : []),
    ...rivals,
  ];
}

/** Each person's label, if several have boxed the call. @param {Item} item @param {Part} part */
function opinions({ annotation, others }, part) {
  if (!annotation || !others.length) return [];
  return [annotation, ...others].map(({ author, label_name, unsure }, place) => {
    const who = author || "imported";
    const words = element(
      "span",
      {},
      `${who}: `,
      element("strong", {}, (label_name || "unlabelled") + (unsure ? "?" : "")),
    );
    const attributes = {
      class: "small quiet",
      title: `The box by ${who} is round another call`,
      onclick: () => part(others[place - 1]),
    };
    return element("li", { class: "row spread" }, words, place > 0 && element("button", attributes, "Part"));
  });
}

/** A call in words, such as "ben's N4". @param {Item["overlapping"][0]} call */
export function nameOf({ author, label_name, call_status }) {
  if (call_status === "proposed") return "a proposal";
  return `${author ? `${author}'s` : "an imported"} ${label_name || "box"}${call_status === "verified" ? " ✓" : ""}`;
}

/** The other calls that share time with it. @param {Item} item @param {Join} join */
function neighbours({ overlapping }, join) {
  return overlapping.map((call, place) => {
    const words = element("span", {}, "Overlaps ", element("strong", {}, nameOf(call)));
    const attributes = { class: "small quiet", title: "They are round one sound", onclick: () => join(call) };
    const key = place === 0 && element("kbd", {}, "J");
    return element("li", { class: "row spread" }, words, element("button", attributes, "Join ", key));
  });
}

/**
 * @param {Item} item @param {Catalog} catalog
 * @param {{verifyAs: (label: Label) => void, part: Part, join: Join}} actions
 */
export function showEvidence(item, catalog, { verifyAs, part, join }) {
  const { annotation, recording } = item;
  const label = catalog.label(item.label);
  const status = annotation?.deleted ? "deleted" : annotation?.call_status;
  const stored = item.proposal ? "" : annotation?.label_name;
  find("#call-label", HTMLElement).replaceChildren(stored ? stored + (annotation?.unsure ? "?" : "") : "Unlabelled");
  find("#call-status", HTMLElement).textContent = item.proposal || status === "unverified" ? "" : (status ?? "");
  find("#call-facts", HTMLElement).textContent = facts(item).filter(Boolean).join(" · ");
  const place = find("#call-place", HTMLAnchorElement);
  place.href = boxOf(item).page;
  place.textContent = `${recording.name} at ${formatTime(boxOf(item).start_s, 1)}`;

  const notes = [
    annotation?.note && `Note: ${annotation.note}`,
    ...item.comments.map(({ editor, comment }) => `${editor || "Comment"}: ${comment}`),
  ];
  const remarks = notes.flatMap((text) => (text ? element("li", { class: "remark" }, text) : []));
  find("#opinions", HTMLElement).replaceChildren(...neighbours(item, join), ...opinions(item, part));
  find("#reasons", HTMLElement).replaceChildren(...item.reasons.map(reasonRow), ...remarks);
  const verify = label ? `Verify ${label.name}${item.bounds ? " with the new box" : ""}` : "Verify";
  find("#verify-text", HTMLElement).textContent = verify;
  find("#verdict-scope", HTMLElement).textContent = item.others.length ? "One verdict settles all these boxes." : "";
  find("#comment", HTMLInputElement).value = item.comment ?? "";
  find("#comparison", HTMLElement).replaceChildren(...comparison(item, catalog, verifyAs));
}
