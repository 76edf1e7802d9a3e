/** Stepping through the detector's proposals, and accepting or dismissing each with one key. */

import { boundsOf, boxesAt } from "../../toolkit/canvas/bounds.js";
import { formatPercent, formatTime } from "../../toolkit/format.js";
import { dismiss, draw } from "../../toolkit/edits.js";
import { Signal } from "../../toolkit/signal.js";
import { find } from "../../toolkit/dom.js";
import { frame, reveal } from "../../toolkit/canvas/scale.js";
import { drawActivity, drawProposals, isOtherSound } from "./layers.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Proposal} from "../../toolkit/types.js" */

/** The widest view in which a call is large enough to judge. */
const WIDEST_VIEW_S = 60;
const linked = new URLSearchParams(location.search).get("proposal");

/** The proposals on show, and the one that the keys act on. */
class Focus {
  changed = new Signal();
  /** @type {Proposal[]} */
  shown = [];
  /** How many other sounds this channel has, shown or not. */
  others = 0;
  /** @type {Proposal | undefined} */
  current;
  /** Where stepping goes on from, also once that proposal is gone. @type {number | undefined} */
  #at_s;
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    const { store, settings, selection } = (this.#annotator = annotator);
    for (const { changed } of [store, settings]) changed.on(() => this.#update());
    selection.changed.on(() => {
      if (!selection.annotation) return;
      this.#at_s = selection.annotation.start_s;
      this.take(undefined);
    });
  }

  #update() {
    const { channel, proposal_threshold, other_sounds } = this.#annotator.settings.values;
    /** @param {Proposal} proposal */
    const wanted = (proposal) =>
      proposal.score >= proposal_threshold || proposal.id === linked || (other_sounds && isOtherSound(proposal));
    const here = this.#annotator.store.proposals.filter((proposal) => proposal.channel === channel);
    this.shown = here.filter(wanted);
    this.others = here.filter(isOtherSound).length;
    this.current = this.shown.find(({ id }) => id === this.current?.id);
    this.changed.emit();
  }

  /** @param {Proposal | undefined} proposal */
  take(proposal) {
    this.current = proposal;
    this.#at_s = proposal?.start_s ?? this.#at_s;
    if (proposal) this.#annotator.selection.select(null);
    this.changed.emit();
  }

  /** @param {Proposal} proposal */
  goTo(proposal) {
    const { viewport, settings } = this.#annotator;
    const view = viewport.target;
    if (proposal.channel !== settings.values.channel) settings.show({ channel: proposal.channel });
    this.take(proposal);
    viewport.glide((view.end_s - view.start_s > WIDEST_VIEW_S ? frame : reveal)(view, proposal));
  }

  next() {
    const { viewport, player, say } = this.#annotator;
    const { start_s, end_s } = viewport.target;
    const from_s =
      this.#at_s !== undefined && this.#at_s >= start_s && this.#at_s <= end_s ? this.#at_s : start_s - 1e-3;
    const proposal = this.shown.find((each) => each.start_s > from_s) ?? this.shown[0];
    if (!proposal) return say("There is no proposal left on this channel.");
    this.goTo(proposal);
    player.play(proposal);
  }
}

/** @param {Annotator} annotator */
export function installProposals(annotator) {
  const { stage, overview, settings, commands, player, store, feed, may } = annotator;
  const focus = new Focus(annotator);
  /**
   * A proposal's tag: the detector's score that it is an orca's call, and the matcher's confidence in its type.
   * @param {Proposal} proposal
   */
  const title = ({ score, detector_score, lowered_by, run, label_name, suggested_type_name, confidence }) => {
    const fall = lowered_by ? `, lowered from ${detector_score?.toFixed(2)}` : "";
    const orca = `${run || "orca"} score ${score.toFixed(2)}${fall}`;
    if (!settings.values.suggestions) return orca;
    if (label_name) return `${label_name}? · ${orca}`;
    if (!suggested_type_name) return orca;
    return `${orca} · ${suggested_type_name}?${confidence ? ` ${formatPercent(confidence)}` : ""}`;
  };

  stage.add(
    {
      order: 40,
      draw: (context, scale) => drawProposals(context, scale, focus.shown, focus.current?.id, title),
      tap(point, reach) {
        focus.take(boxesAt(focus.shown, point, stage.scale, reach)[0]);
        return false;
      },
    },
    focus.changed,
  );
  overview.add(
    { order: 40, draw: (context, scale) => drawActivity(context, scale, feed.scan?.activity ?? []) },
    feed.changed,
  );

  commands.add("The detector's proposals", [
    {
      id: "next-proposal",
      keys: ["m"],
      does: "Go to the next proposal, and play it",
      enabled: () => focus.shown.length > 0,
      run: () => focus.next(),
    },
    {
      id: "play-proposal",
      keys: ["i"],
      does: "Play the proposal again",
      enabled: () => Boolean(focus.current),
      run: () => focus.current && player.play(focus.current),
    },
    {
      id: "discuss-proposal",
      keys: [],
      does: "Open the proposal's thread",
      enabled: () => Boolean(focus.current),
      run: () => focus.current && location.assign(`/calls/${focus.current.id}/thread/`),
    },
  ]);
  if (may.annotate) addDecisions(annotator, focus);
  showPanel(annotator, focus, title);

  let awaited = linked;
  store.changed.on(() => {
    if (!awaited || !store.loaded) return;
    awaited = null;
    const proposal = store.proposals.find(({ id }) => id === linked);
    if (proposal) focus.goTo(proposal);
    else annotator.say("The linked proposal is no longer open.");
  });
}

/** @param {Annotator} annotator @param {Focus} focus */
function addDecisions({ commands, editor, selection, settings, say }, focus) {
  /** @param {Proposal} proposal */
  const refocus = (proposal) => (/** @type {boolean} */ undone) => undone && focus.goTo(proposal);
  /** @param {Proposal} proposal */
  const accept = (proposal) => {
    const { id, channel } = proposal;
    const label = proposal.label ?? proposal.suggested_type;
    const label_name = proposal.label_name || proposal.suggested_type_name;
    const named = settings.values.suggestions && label !== null;
    const naming = named ? { label, label_name, source: "suggestion" } : {};
    const fields = { channel, ...boundsOf(proposal), ...naming, call_status: "proposed" };
    selection.select(editor.make("accept proposal", draw(proposal, fields, id), refocus(proposal)));
    say(named ? `Accepted as ${label_name}.` : "Accepted. It has no label yet.");
  };
  /** @param {Proposal} proposal */
  const dismissAndGo = (proposal) => {
    editor.make("dismiss proposal", dismiss(proposal), refocus(proposal));
    focus.next();
  };

  /** @param {(proposal: Proposal) => void} decide */
  const onFocused = (decide) => ({
    enabled: () => Boolean(focus.current),
    run: () => (focus.current ? decide(focus.current) : say("Go to a proposal first, with M.")),
  });
  commands.add("The detector's proposals", [
    { id: "accept-proposal", keys: ["y"], does: "Accept the proposal", ...onFocused(accept) },
    {
      id: "dismiss-proposal",
      keys: ["q"],
      does: "Dismiss the proposal, and go to the next",
      ...onFocused(dismissAndGo),
    },
  ]);
}

/** @param {Annotator} annotator @param {Focus} focus @param {(proposal: Proposal) => string} title */
function showPanel({ settings, commands, store, feed }, focus, title) {
  const slider = find("#proposal-threshold", HTMLInputElement);
  slider.addEventListener("input", () => settings.choose({ proposal_threshold: slider.valueAsNumber }));
  const others = find("#other-sounds", HTMLInputElement);
  others.addEventListener("change", () => settings.choose({ other_sounds: others.checked }));
  const update = () => {
    const { scan } = feed;
    const { proposal_threshold, other_sounds } = settings.values;
    const passing = focus.shown.filter(({ score }) => score >= proposal_threshold);
    const count = `${passing.length} on this channel with a score of ${proposal_threshold.toFixed(2)} or more.`;
    const news = {
      finding: `Scanning, ${Math.round(100 * (scan?.progress ?? 0))}%.`,
      failed: `The scan failed. ${scan?.error}`,
      typing: "Their types are on the way.",
      done: "",
    };
    find("#proposals", HTMLElement).hidden = !scan || (scan.stage === "done" && !store.hasProposals);
    find("#proposal-count", HTMLElement).textContent = `${count} ${scan ? news[scan.stage] : ""}`;
    const { current } = focus;
    find("#proposal-focus", HTMLElement).textContent = current
      ? `${formatTime(current.start_s)}: ${title(current)}`
      : "";
    find("#proposal-lowered", HTMLElement).hidden = !current?.lowered_by;
    if (current?.lowered_by) find("#lowered-by", HTMLAnchorElement).href = `/calls/${current.lowered_by}/thread/`;
    slider.valueAsNumber = proposal_threshold;
    others.checked = other_sounds;
    find("#other-count", HTMLElement).textContent = `(${focus.others})`;
    commands.refresh();
  };
  for (const { changed } of [focus, feed]) changed.on(update);
}
