/** Where files adjoin: the marks, the neighbours' boxes, and which file is the open one. */

import { find } from "../../toolkit/dom.js";
import { drawProposals } from "../proposals/layers.js";
import { boxesAt } from "../../toolkit/canvas/bounds.js";
import { drawCalls } from "../../toolkit/canvas/boxes.js";
import { drawTag, INK, strokeWithEdge, TAG_HEIGHT } from "../../toolkit/canvas/ink.js";
import { overlaps, audioExtent } from "../../toolkit/canvas/scale.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {PlacedFile} from "./files.js" */

const AT_REST_MS = 150;
/** The share of the view that keeps a file open. It has this much round any call that starts in it. */
const LEAST_SHARE = 1 / 4;

/** @param {Annotator} annotator */
function addLayers({ stage, files, store, settings, outbox }) {
  /** @param {PlacedFile} file */
  const shownIn = ({ recording }) => {
    const { calls = [], proposals = [] } = store.elsewhere.get(recording.id) ?? store;
    const { channel, proposal_threshold } = settings.values;
    return {
      calls: calls.filter(({ lead }) => lead.channel === channel),
      proposals: proposals.filter((each) => each.channel === channel && each.score >= proposal_threshold),
    };
  };
  stage.add({
    order: 30,
    draw(context, scale) {
      for (const { start_s, recording } of files.all.slice(1)) {
        const x = Math.round(scale.x(start_s));
        if (x <= 0 || x >= scale.width) continue;
        context.setLineDash([2, 5]);
        context.beginPath();
        context.moveTo(x, 0);
        context.lineTo(x, scale.height);
        strokeWithEdge(context, INK.plain, 1);
        drawTag(context, `${recording.name} ›`, x, scale.height - TAG_HEIGHT - 8, INK.muted);
      }
      for (const file of files.others) {
        const { calls, proposals } = shownIn(file);
        context.setLineDash([]);
        drawProposals(context, scale.within(file), proposals, undefined, ({ score, run }) => `${run || "orca"} score ${score.toFixed(2)}`);
        drawCalls(context, scale.within(file), calls, outbox.overdue, null);
      }
    },
  });
  // A tap on a neighbour's box opens its file, and then falls to the layers beneath, which select the box.
  stage.add({
    order: 60,
    draw() {},
    tap(point, reach) {
      /** @param {PlacedFile} file */
      const isHit = (file) => {
        const { calls, proposals } = shownIn(file);
        const boxes = [...calls.flatMap((call) => call.boxes), ...proposals];
        return boxesAt(boxes, point, stage.scale.within(file), reach).length > 0;
      };
      // Where both have a box, the one that began earlier would otherwise be out of reach.
      const hit = files.all.find(isHit);
      if (hit) files.open(hit.recording.id);
      return false;
    },
  });
}

/**
 * Opens the neighbour into which the view has moved, once no gesture depends on the times.
 * @param {Annotator} annotator
 */
function followView({ files, viewport, selection, recording }) {
  let [timer, held] = [0, false];
  const settle = () => {
    const { view, target, limits } = viewport;
    if (held || view !== target || document.querySelector("dialog[open]")) return soon();
    if (selection.record && overlaps(selection.record, view)) return;
    const [first_s, last_s] = audioExtent(limits);
    const [atFirst, atLast] = [view.start_s <= first_s + 1e-6, view.end_s >= last_s - 1e-6];
    const share = (Math.min(view.end_s, recording.duration_s) - Math.max(view.start_s, 0)) / (view.end_s - view.start_s);
    if (atFirst !== atLast) files.open(files.at(atFirst ? first_s : last_s).recording.id);
    else if (share < LEAST_SHARE) files.open(files.at((view.start_s + view.end_s) / 2).recording.id);
  };
  const soon = () => {
    clearTimeout(timer);
    if (files.others.length) timer = setTimeout(settle, AT_REST_MS);
  };
  let seen = viewport.target;
  viewport.changed.on(() => {
    if (seen !== viewport.target) soon();
    seen = viewport.target;
  });
  files.shifted.on(() => clearTimeout(timer));
  for (const name of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(name, () => (held = name === "pointerdown"), { capture: true });
  }
}

/** Replaces the heading's parts about the file with those of the open file's own page. @param {Annotator} annotator */
function followHeading({ files, recording, settings, say }) {
  files.shifted.on(async () => {
    const { id, name } = recording;
    find(".recording-title h1", HTMLElement).textContent = name;
    say(`Now in ${name}.`);
    const reply = await fetch(`/recordings/${id}/?channel=${settings.values.channel}`).catch(() => null);
    const html = reply?.ok && (await reply.text().catch(() => ""));
    if (!html || id !== recording.id) return;
    const page = new DOMParser().parseFromString(html, "text/html");
    document.title = page.title;
    const parts = page.querySelectorAll("[data-of-file]");
    document.querySelectorAll("[data-of-file]").forEach((part, place) => part.replaceWith(parts[place]));
  });
}

/** @param {Annotator} annotator */
export function installFileBoundaries(annotator) {
  addLayers(annotator);
  followView(annotator);
  followHeading(annotator);
  addEventListener("focus", () => annotator.recording.starts_at && annotator.files.refresh());
}
