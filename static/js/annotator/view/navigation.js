/** Getting about: keys and buttons that move the view, step from call to call, and open the neighbouring files. */

import { readAddress, writeAddress } from "./address.js";
import { frame, pan, zoomFrequency, zoomTime } from "../../toolkit/canvas/scale.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation} from "../../toolkit/types.js" */

/** The pause before the address is rewritten. Safari allows a page a hundred changes of address in ten seconds. */
const WRITE_ADDRESS_AFTER_MS = 200;

/** @param {Annotator} annotator */
function addViewCommands(annotator) {
  const { commands, viewport, recording, selection, settings } = annotator;
  /** @param {number} across shares of the view's width @param {number} up and of its height */
  const slide = (across, up = 0) => {
    const { target } = viewport;
    viewport.glide(pan(target, across * (target.end_s - target.start_s), up * (target.high_hz - target.low_hz)));
  };
  /** @param {number} factor */
  const zoom = (factor) => {
    const { target } = viewport;
    const call = selection.annotation;
    const middle_s = call ? (call.start_s + call.end_s) / 2 : NaN;
    const anchor_s = middle_s > target.start_s && middle_s < target.end_s ? middle_s : undefined;
    viewport.glide(zoomTime(target, viewport.limits, factor, anchor_s));
  };
  /** @param {string} key */
  const sign = (key) => (/Left|Down|Home/.test(key) ? -1 : 1);

  commands.add("Seeing", [
    { id: "zoom-in", keys: ["+", "="], does: "Zoom in", repeats: true, run: () => zoom(1 / 2) },
    { id: "zoom-out", keys: ["-"], does: "Zoom out", repeats: true, run: () => zoom(2) },
    {
      id: "pan",
      keys: ["ArrowLeft", "ArrowRight"],
      does: "Move in time",
      repeats: true,
      run: (key) => slide(sign(key) / 5),
    },
    {
      id: "page",
      keys: ["Shift+ArrowLeft", "Shift+ArrowRight"],
      does: "Move by a screenful",
      repeats: true,
      run: (key) => slide(sign(key) * 0.9),
    },
    {
      id: "ends",
      keys: ["Home", "End"],
      does: "Go to the file's start or end",
      run(key) {
        const { target } = viewport;
        viewport.glide(pan(target, key === "Home" ? -target.start_s : recording.duration_s - target.end_s));
      },
    },
    {
      id: "pan-frequency",
      keys: ["ArrowUp", "ArrowDown"],
      does: "Move in frequency",
      repeats: true,
      run: (key) => slide(0, sign(key) / 5),
    },
    {
      id: "zoom-frequency",
      keys: ["Shift+ArrowUp", "Shift+ArrowDown"],
      does: "Zoom in frequency",
      repeats: true,
      run(key) {
        const { target } = viewport;
        viewport.glide(zoomFrequency(target, viewport.limits, 1.5 ** -sign(key), target.low_hz ? undefined : 0));
      },
    },
    {
      id: "whole",
      keys: ["0"],
      does: "Show the whole recording",
      run: () => viewport.glide({ start_s: 0, end_s: recording.duration_s, ...annotator.usualBand() }),
    },
    {
      id: "frame",
      keys: ["z"],
      does: "Zoom to the selected call",
      enabled: () => Boolean(selection.annotation),
      run: () => selection.annotation && viewport.glide(frame(viewport.target, selection.annotation)),
    },
    {
      id: "wide",
      keys: ["g"],
      does: "Give the picture the whole window",
      pressed: () => settings.values.wide,
      run: () => settings.choose({ wide: !settings.values.wide }),
    },
  ]);
}

/** @param {Annotator} annotator */
function addSteppingCommands(annotator) {
  const { commands, files, recording, selection, store, viewport, settings, say } = annotator;
  /** @param {1 | -1} direction @param {string} noun @param {(call: Annotation) => boolean} wanted */
  const step = (direction, noun, wanted = () => true) => {
    const here = selection.call?.lead;
    const from_s = here?.start_s ?? (direction > 0 ? viewport.target.start_s : viewport.target.end_s);
    const calls = (direction > 0 ? store.calls : store.calls.toReversed()).map(({ lead }) => lead);
    const next = calls
      .slice(calls.findIndex((call) => call.id === here?.id) + 1)
      .filter((call) => call.channel === settings.values.channel && (call.start_s - from_s) * direction >= 0)
      .find(wanted);
    if (next) annotator.goToCall(store.callOf(next));
    else say(`There is no ${direction > 0 ? "later" : "earlier"} ${noun} on this channel.`);
  };
  /** @param {number | null} id @param {string} which */
  const open = (id, which) => {
    if (id === null) return say(`This is the ${which} file of its series.`);
    if (files.open(id)) return viewport.jump({ ...viewport.target, start_s: 0, end_s: recording.duration_s });
    location.assign(`/recordings/${id}/`);
  };

  commands.add("Getting about", [
    { id: "next", keys: ["n"], does: "Next call", repeats: true, run: () => step(1, "call") },
    { id: "previous", keys: ["Shift+n"], does: "Previous call", repeats: true, run: () => step(-1, "call") },
    {
      id: "next-unlabelled",
      keys: ["j"],
      does: "Next call without a label",
      run: () => step(1, "unlabelled call", (call) => call.label === null),
    },
    { id: "deselect", keys: ["Escape"], does: "Select nothing", run: () => selection.select(null) },
    { id: "previous-file", keys: ["["], does: "Previous file", run: () => open(recording.previous, "first") },
    { id: "next-file", keys: ["]"], does: "Next file", run: () => open(recording.next, "last") },
  ]);
}

/**
 * Selects the call that the address names once it has loaded, and keeps the address up to date.
 * @param {Annotator} annotator
 */
function followAddress(annotator) {
  const { viewport, selection, settings, store, feed, recording, say } = annotator;
  let { call: awaited, span, channel } = readAddress(location.search);
  let timer = 0;
  const writeSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const query = writeAddress(viewport.target, settings.values.channel, selection.id);
      if (!awaited) history.replaceState(null, "", `/recordings/${recording.id}/${query}`);
    }, WRITE_ADDRESS_AFTER_MS);
  };
  for (const { changed } of [viewport, selection, settings]) changed.on(writeSoon);

  store.changed.on(async () => {
    if (!awaited || !store.loaded) return;
    const id = awaited;
    awaited = null;
    if (!store.get(id)) await feed.fetchChanges(1).catch(() => {});
    const call = store.get(id);
    if (!call) return say("The linked call is not on this recording.");
    selection.select(call.id);
    if (!channel) settings.show({ channel: call.channel });
    if (!span) viewport.jump(frame(viewport.target, call));
  });
}

/** @param {Annotator} annotator */
export function installNavigation(annotator) {
  addViewCommands(annotator);
  addSteppingCommands(annotator);
  followAddress(annotator);
}
