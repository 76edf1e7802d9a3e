/** The selected call's voices, measurements and subunits, and the way into the contour editor. */

import { request } from "../../api.js";
import { element, find } from "../../dom.js";
import { refiller, waiting } from "../panels/call-panel.js";
import { Signal } from "../signal.js";
import { withQuery } from "../urls.js";
import { contourUrl, Draft, hasDraft } from "./draft.js";
import { ContourEditor, origin } from "./editor.js";
import { facts, secondOpinion, voicesTable } from "./figures.js";
import { drawSubunits } from "./marks.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Annotation} from "../types.js" */
/** @import {Standing} from "./types.js" */

const GROWN = "The box has grown since. The added part is traced automatically, and nobody has checked it.";

/** The selected call's contour as it is stored. It is asked for once the analysis has traced the call. */
class ContourWatch {
  changed = new Signal();
  /** @type {Standing | null} */
  standing = null;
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
  }

  /** Unit names hint at a type, so they go with the opinion. */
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
      Object.assign(this, { standing, trouble: "" });
      if (standing.contour) analysis.result.contour = { low: standing.contour.low, high: standing.contour.high };
    } catch (error) {
      if (asked === this.#asked) this.trouble = /** @type {Error} */ (error).message;
    }
    this.changed.emit();
  }

  #follow() {
    const { selection, analysis, settings } = this.#annotator;
    const call = selection.annotation;
    const traced = analysis.result?.contour && analysis.result.bounds;
    const subject = JSON.stringify([call?.id, traced, settings.values.suggestions]);
    // A new label may bring another catalog's opinion, and a finished analysis may add to a corrected contour.
    // The contour can stay on show meanwhile.
    const occasion = JSON.stringify([call?.label, analysis.state]);
    if (subject === this.#subject && occasion === this.#occasion) return;
    if (subject !== this.#subject) Object.assign(this, { standing: null, trouble: "" });
    this.#subject = subject;
    this.#occasion = occasion;
    this.changed.emit();
    void this.refresh();
  }
}

/** @param {Annotator} annotator */
export function installContourSection(annotator) {
  const { panel, stage, analysis, settings, vocabulary, username, commands } = annotator;
  const watch = new ContourWatch(annotator);
  watch.changed.on(() => commands.refresh());

  const show = refiller(find("#contour-facts", HTMLElement));
  /** @param {Annotation} call */
  const update = (call) => {
    const { standing, trouble } = watch;
    const unsaved = hasDraft(username, call.id);
    const coming = !trouble && (analysis.state === "pending" || Boolean(analysis.result?.contour));
    const type = vocabulary.get(vocabulary.get(call.label)?.call_type ?? null)?.name;
    show([standing, trouble, unsaved, coming, type], () => {
      if (!standing && coming) return [waiting("Tracing the voices…")];
      if (!standing) return [element("p", { class: "muted" }, trouble || "This call has no contour.")];
      return [
        unsaved && element("p", { class: "notice warn" }, "You have an unsaved correction. Edit takes it up again."),
        element("p", { class: "muted" }, `${origin(standing.correction)}.`),
        standing.correction && !standing.checked && element("p", { class: "notice warn" }, GROWN),
        voicesTable(standing.measurements),
        facts(standing, watch.subunits),
        standing.opinion && secondOpinion(standing.opinion, type),
      ];
    });
  };
  panel.add({ order: 45, element: find("#contour-section", HTMLElement), update }, watch.changed, analysis.changed);

  /** @type {import("../view/surface.js").Layer["draw"]} */
  const draw = (context, scale) => {
    const { contours, channel } = settings.values;
    const contour = watch.standing?.contour;
    if (contours && contour && analysis.result?.bounds.channel === channel)
      drawSubunits(context, scale, contour, watch.subunits);
  };
  stage.add({ order: 41, draw }, watch.changed);

  if (annotator.may.annotate) installCorrecting(annotator, watch);
}

/** @param {Annotator} annotator @param {ContourWatch} watch */
function installCorrecting(annotator, watch) {
  const { commands, selection, labeller, username, player, say } = annotator;
  const editor = new ContourEditor(annotator);
  editor.saved.on((standing) => (watch.standing = standing));
  editor.closed.on(() => watch.refresh());
  /** One for each contour that was shown, so that pressing twice stores one check. @type {WeakMap<Standing, Draft>} */
  const checks = new WeakMap();

  /** @param {(call: Annotation, standing: Standing) => unknown} act */
  const withContour = (act) => () => {
    const call = labeller.editable();
    if (call && watch.standing) act(call, watch.standing);
    else if (call) say("This call has no contour yet.");
  };
  const edit = withContour((call, standing) => {
    player.pause();
    editor.open(call, standing);
  });
  const check = withContour(async (call, standing) => {
    const draft = checks.get(standing) ?? new Draft(username, call.id, standing);
    checks.set(standing, draft);
    await draft.save().then(
      () => say("The contour is marked as checked."),
      (error) => say(`Not marked. ${error.message}`),
    );
    await watch.refresh();
  });
  const enabled = () => Boolean(watch.standing && selection.annotation?.can_edit);
  commands.add("Annotating", [
    { id: "edit-contour", keys: ["Shift+k"], does: "Correct the contour", enabled, run: edit },
    { id: "check-contour", keys: ["Shift+j"], does: "Mark the contour as right", enabled, run: check },
  ]);
}
