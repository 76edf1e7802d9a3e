/** The selected call's voices, measurements and subunits, and the way into the contour editor. */

import { boundsOf } from "../../toolkit/canvas/bounds.js";
import { drawContour } from "../../toolkit/canvas/ink.js";
import { request } from "../../toolkit/api.js";
import { element, find, refiller } from "../../toolkit/dom.js";
import { waitingLine } from "../panels/call/call-panel.js";
import { Signal } from "../../toolkit/signal.js";
import { withQuery } from "../../toolkit/urls.js";
import { contourUrl, correction, hasDraft } from "./draft.js";
import { ContourEditor, origin } from "./editor.js";
import { facts, secondOpinion, voicesTable } from "./figures.js";
import { drawSubunits } from "./marks.js";

/** @import {Change} from "../../toolkit/outbox.js" */
/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation} from "../../toolkit/types.js" */
/** @import {StoredContour} from "./types.js" */

const WAITING = "Your correction is waiting to be saved. It will be measured then.";
const GROWN = "The box has grown since. The added part is traced automatically, and nobody has checked it.";

/** The selected call's contour as it is stored. It is asked for once the analysis has traced the call. */
class ContourWatch {
  changed = new Signal();
  /** @type {StoredContour | null} */
  #saved = null;
  trouble = "";
  #subject = "";
  #occasion = "";
  #asked = 0;
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
    for (const { changed } of [annotator.selection, annotator.analysis, annotator.settings]) {
      changed.on(() => this.#follow());
    }
    annotator.outbox.delivered.on(({ change, saved }) => {
      if (!this.#saved || !this.#concerns(change)) return;
      this.#asked++;
      this.#saved = { ...saved, opinion: this.#saved.opinion };
      void this.refresh();
    });
  }

  /** @param {Change} change */
  #concerns({ kind, target }) {
    return kind === "contours" && Boolean(this.#annotator.selection.call?.boxes.some(({ id }) => id === target));
  }

  /** The person's latest correction, while it is on its way. */
  get waiting() {
    return this.#annotator.outbox.changes.findLast((change) => this.#concerns(change) && !change.problem);
  }

  /** What a further correction builds on. @returns {StoredContour | null} */
  get standing() {
    if (!this.#saved || !this.waiting) return this.#saved;
    const { low, high, cuts, number } = this.waiting.fields;
    return { ...this.#saved, contour: { low, high, cuts }, number: this.waiting.action ? number : number + 1 };
  }

  /** The subunits to show. Unit names hint at a type, so they come only with the study's opinion. */
  get subunits() {
    return this.standing?.opinion?.subunits ?? this.standing?.subunits ?? [];
  }

  /** Asks again, and has the page draw what comes. */
  async refresh() {
    const { selection, analysis, settings } = this.#annotator;
    const asked = ++this.#asked;
    const call = selection.annotation;
    if (!call || !analysis.result?.contour) return;
    try {
      const standing = await request("GET", withQuery(contourUrl(call.id), { opinion: settings.values.suggestions }));
      if (asked !== this.#asked) return;
      [this.#saved, this.trouble] = [standing, ""];
    } catch (error) {
      if (asked === this.#asked) this.trouble = /** @type {Error} */ (error).message;
    }
    this.changed.emit();
  }

  #follow() {
    const { selection, analysis, settings } = this.#annotator;
    const call = selection.annotation;
    const traced = analysis.result?.contour && analysis.result.call_bounds;
    const subject = JSON.stringify([call?.id, traced, settings.values.suggestions]);
    // The cursor rises with a correction or a new label, and a finished analysis may add to a corrected contour.
    // The contour can stay on show meanwhile.
    const occasion = JSON.stringify([call?.cursor, analysis.state]);
    if (subject === this.#subject && occasion === this.#occasion) return;
    if (subject !== this.#subject) [this.#saved, this.trouble] = [null, ""];
    this.#subject = subject;
    this.#occasion = occasion;
    this.changed.emit();
    void this.refresh();
  }
}

/** @param {Annotator} annotator */
export function installContourSection(annotator) {
  const { panel, stage, analysis, settings, vocabulary, outbox, commands } = annotator;
  const watch = new ContourWatch(annotator);
  watch.changed.on(() => commands.refresh());

  const show = refiller(find("#contour-facts", HTMLElement));
  const badge = find("#contour-state", HTMLElement);
  /** @param {Annotation} call */
  const update = (call) => {
    const { standing, trouble, waiting } = watch;
    const unsaved = hasDraft(call.id);
    const coming = !trouble && (analysis.state === "pending" || Boolean(analysis.result?.contour));
    const type = vocabulary.get(vocabulary.get(call.label)?.call_type ?? null)?.name;
    const pending = unsaved ? "unsaved correction" : waiting ? "correction waiting" : "";
    badge.textContent = pending || (standing?.checked ? "checked" : "");
    badge.className = `badge ${pending ? "warn" : "good"}`;
    find("#contour-waiting", HTMLElement).hidden = !(waiting && outbox.overdue);
    show([standing, trouble, unsaved, waiting?.id, coming, type], () => {
      const draft =
        unsaved && element("p", { class: "notice warn" }, "You have an unsaved correction. Edit takes it up again.");
      // The stored measurements are of the contour that the correction replaces.
      if (waiting) return [draft, element("p", { class: "notice warn" }, WAITING)];
      if (!standing && coming) return [waitingLine("Tracing the voices…")];
      if (!standing) return [element("p", { class: "muted" }, trouble || "This call has no contour.")];
      return [
        draft,
        element("p", { class: "muted" }, `${origin(standing.correction)}.`),
        standing.correction && !standing.checked && element("p", { class: "notice warn" }, GROWN),
        voicesTable(standing.measurements),
        facts(standing, watch.subunits, annotator.files.partAt(call.start_s).speed),
        standing.opinion && secondOpinion(standing.opinion, type),
      ];
    });
  };
  panel.add(
    { order: 50, element: find("#contour-section", HTMLElement), update },
    watch.changed,
    analysis.changed,
    outbox.changed,
    annotator.feed.changed,
  );

  /** @type {import("../../toolkit/canvas/surface.js").Layer["draw"]} */
  const draw = (context, scale) => {
    const { contours, channel } = settings.values;
    const contour = watch.standing?.contour;
    const line = contour ?? analysis.result?.contour;
    if (!contours || !line || analysis.result?.bounds.channel !== channel) return;
    drawContour(context, scale, line);
    if (contour) drawSubunits(context, scale, contour, watch.subunits);
  };
  stage.add({ order: 41, draw }, watch.changed, analysis.changed);
  const toggle = () => settings.choose({ contours: !settings.values.contours });
  commands.add("Seeing", [{ id: "contours", keys: ["k"], does: "Show or hide the contour", run: toggle }]);

  if (annotator.may.annotate) installCorrecting(annotator, watch);
}

/** @param {Annotator} annotator @param {ContourWatch} watch */
function installCorrecting(annotator, watch) {
  const { commands, selection, labeller, username, store, player, say } = annotator;
  const editor = new ContourEditor(annotator);
  editor.closed.on(() => watch.refresh());
  watch.changed.on(() => watch.standing && editor.follow(watch.standing));

  /** @param {(call: Annotation, standing: StoredContour) => unknown} act */
  const withContour = (act) => () => {
    const call = labeller.editable();
    if (call && watch.standing) act({ ...call, ...boundsOf(store.callOf(call).lead) }, watch.standing);
    else if (call) say("This call has no contour yet.");
  };
  const edit = withContour((call, standing) => {
    player.pause();
    editor.open(call, standing);
  });
  const check = withContour((call, { contour, number, key, checked, correction: last }) => {
    if (watch.waiting ? !watch.waiting.action : checked && last?.author === username)
      return say("You have already vouched for this contour.");
    const asItIs = { low: [], high: [], cuts: {}, ...contour };
    annotator.editor.make("contour check", correction(call, asItIs, asItIs, { number, key }));
    say("The contour is marked as checked.");
  });
  const enabled = () => Boolean(watch.standing && selection.annotation?.can_edit);
  commands.add("Annotating", [
    { id: "edit-contour", keys: ["Shift+k"], does: "Correct the contour", enabled, run: edit },
    { id: "check-contour", keys: ["Shift+j"], does: "Mark the contour as right", enabled, run: check },
  ]);
}
