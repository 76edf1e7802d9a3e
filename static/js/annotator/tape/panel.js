/** The parts of a tape: their list and history, the keys that cut, and the heading's date and station. */

import { request } from "../../toolkit/api.js";
import { element, find, refiller } from "../../toolkit/dom.js";
import { formatMoment, formatTime } from "../../toolkit/format.js";
import { Announcements, markTape, reasonFor } from "./announcements.js";
import { PartForm } from "./form.js";
import { spellSpeed } from "./typing.js";
import { describe, describeChange } from "./words.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Offer} from "./offers.js" */
/** @import {Segment} from "./segments.js" */

/** A second cut this near to one is a key that was pressed twice. */
const SHORTEST_PART_S = 0.5;
/** A duty-cycled file has thousands of parts, so only those round the view are listed. */
const MOST_LISTED = 40;

/** @param {string} words @param {() => unknown} onclick @param {string} [name] for screen readers */
function button(words, onclick, name, style = "small") {
  return element("button", { type: "button", class: style, onclick, "aria-label": name }, words);
}

/** The part in the middle of the view. @param {Annotator} annotator */
function partInView({ segments, viewport: { target } }) {
  return segments.at((target.start_s + target.end_s) / 2);
}

/** Shows the part in view in the heading, in place of the file's own date and station. @param {Annotator} annotator */
function followHeading(annotator) {
  const { segments, viewport, settings, files } = annotator;
  const update = () => {
    if (segments.areUntouched) return;
    const [part, { target }] = [partInView(annotator), viewport];
    const isAlone = segments.at(target.start_s + 0.01) === segments.at(target.end_s - 0.01);
    const speed = part.speed === 1 ? "" : ` · corrected for ${spellSpeed(part.speed)}`;
    const place = segments.all.length > 1 ? `part ${segments.all.indexOf(part) + 1} of ${segments.all.length}: ` : "";
    const text = isAlone ? place + describe(part, settings.values.channel) + speed : `${segments.all.length} parts`;
    const facts = find("[data-part-facts]", HTMLElement);
    if (facts.textContent !== text) [facts.textContent, facts.hidden] = [text, false];
    for (const each of document.querySelectorAll("[data-file-fact]")) each.remove();
  };
  for (const { changed } of [segments, viewport, settings, files]) changed.on(update);
  update();
}

/** @param {Annotator} annotator */
function installHistory({ segments, recording, may }) {
  const details = find("#parts-history", HTMLDetailsElement);
  const list = find("ol", HTMLElement, details);
  /** @param {import("./words.js").SegmentChange} change @param {number} place */
  const item = (change, place) => {
    const who = [change.editor, change.source, formatMoment(change.made_at)].filter(Boolean).join(" · ");
    const lines = describeChange(change)
      .slice(0, MOST_LISTED)
      .map((line) => element("p", {}, line));
    const undo = may.cut && !place && button("Take back", () => segments.takeBack(change.change_id));
    return element("li", {}, element("div", {}, ...lines, element("p", { class: "muted" }, who)), undo);
  };
  const update = async () => {
    const [{ version }, { id }] = [segments, recording];
    details.hidden = !version;
    if (!details.open || !version) return;
    const history = await request("GET", `/api/recordings/${id}/segments/history/`).catch((error) => error);
    if (version !== segments.version || id !== recording.id) return;
    list.replaceChildren(
      ...(history instanceof Error ? [element("li", {}, history.message)] : history.results.map(item)),
    );
  };
  details.addEventListener("toggle", update);
  segments.changed.on(update);
  void update();
}

/** @param {Annotator} annotator */
export function installParts(annotator) {
  const { segments, viewport, player, settings, commands, recording, may, say } = annotator;
  const announcements = new Announcements(annotator);
  const form = may.cut ? new PartForm(annotator, announcements) : null;
  const tab = find("#parts-tab", HTMLElement);
  markTape(annotator, announcements);
  followHeading(annotator);
  installHistory(annotator);

  /** @param {number | null} at_s */
  const cut = (at_s) => {
    if (at_s === null || at_s < SHORTEST_PART_S || at_s > recording.duration_s - SHORTEST_PART_S)
      return say("Click in the picture to put the cursor where the recorder was stopped, and then cut.");
    const { start_s, end_s } = segments.at(at_s);
    if (Math.min(at_s - start_s, end_s - at_s) < SHORTEST_PART_S) return say("There is a cut here already.");
    segments.cut(at_s);
    tab.click();
    say(`Cut at ${formatTime(at_s, 1)}. Shift+D fills in the new part.`);
  };
  /** @param {Segment} part */
  const partItem = (part) => {
    const { start_s, end_s, speed, log_pods, log_notes } = part;
    const [from, span] = [formatTime(start_s, 0), `${formatTime(start_s, 0)} to ${formatTime(end_s, 0)}`];
    const go = () => {
      viewport.glide({ ...viewport.target, start_s, end_s });
      player.seek(start_s);
    };
    const log = [log_pods && `pods ${log_pods}`, log_notes].filter(Boolean).join(". ");
    const facts = element(
      "div",
      {},
      button(span, go, undefined, "small quiet"),
      element("p", {}, describe(part, settings.values.channel), speed !== 1 && ` · ${spellSpeed(speed)}`),
      log && element("p", { class: "muted" }, `The log says: ${log}`),
    );
    const join =
      start_s > 0 && button("Join", () => segments.join(part), `Join the part from ${from} to the one before`);
    const tools =
      form &&
      element(
        "div",
        { class: "row" },
        button("Fill in", () => form.open(part), `Fill in the part from ${from}`),
        join,
      );
    return element(
      "li",
      { "aria-current": part === partInView(annotator) && segments.all.length > 1 && "true" },
      facts,
      tools,
    );
  };
  /** @param {Offer} offer */
  const offerItem = (offer) => {
    const at = formatTime(offer.at_s, 0);
    const play = button("Hear", () => announcements.play(offer), `Hear ${at}`);
    const tools = element(
      "div",
      { class: "row" },
      play,
      button("Cut", () => cut(offer.at_s), `Cut at ${at}`),
    );
    return element("li", {}, element("div", { class: "muted" }, `Cut at ${at}? There is ${reasonFor(offer)}.`), tools);
  };

  const show = refiller(find("#parts", HTMLElement));
  const update = () => {
    const count = find("#parts-count", HTMLElement);
    [count.textContent, count.hidden] = [String(segments.all.length), segments.all.length < 2];
    tab.hidden = !may.cut && segments.areUntouched && tab.ariaSelected !== "true";
    const current = segments.all.indexOf(partInView(annotator));
    const first = Math.max(current - MOST_LISTED / 2, 0);
    const offers = may.cut ? announcements.all.filter(({ isCut }) => !isCut).slice(0, MOST_LISTED) : [];
    const parts = segments.all.slice(first, first + MOST_LISTED);
    show([parts, offers, current, settings.values.channel], () => {
      const rows = [
        ...parts.map((part) => ({ at_s: part.start_s, item: partItem(part) })),
        ...offers.map((offer) => ({ at_s: offer.at_s, item: offerItem(offer) })),
      ].sort((one, other) => one.at_s - other.at_s);
      return [element("ul", { class: "remarks parts" }, ...rows.map(({ item }) => item))];
    });
  };
  for (const { changed } of [segments, announcements, viewport, settings]) changed.on(update);
  update();
  tab.addEventListener("focus", () => announcements.findBreaks());
  tab.addEventListener("click", () => announcements.findBreaks());

  announcements.played.on((offer) => {
    const what = `${announcements.all.indexOf(offer) + 1} of ${announcements.all.length}: ${reasonFor(offer)}.`;
    const hint = offer.isCut ? "Shift+D fills in its part." : `Shift+C cuts at ${formatTime(offer.at_s, 1)}.`;
    say(may.cut ? `${what} ${hint}` : what);
    if (may.cut) tab.click();
  });
  const next = () => announcements.playNext();
  commands.add("Tapes", [{ id: "announcement", keys: ["Shift+s"], does: "Play the next announcement", run: next }]);
  if (!form) return;
  /** Where the keys act: at the offer that was just heard, or else at the cursor. Neither counts out of view. */
  const place_s = () => {
    const at_s = announcements.heard?.at_s ?? Number(player.position_s.toFixed(2));
    return at_s >= viewport.target.start_s && at_s <= viewport.target.end_s ? at_s : null;
  };
  const fill = () => {
    const at_s = place_s();
    form.open(at_s === null ? partInView(annotator) : segments.at(at_s));
  };
  commands.add("Tapes", [
    {
      id: "cut",
      keys: ["Shift+c"],
      does: "Cut at the cursor, or before the announcement just played",
      run: () => cut(place_s()),
    },
    {
      id: "fill",
      keys: ["Shift+d"],
      does: "Fill in the date and station there",
      run: fill,
    },
  ]);
}
