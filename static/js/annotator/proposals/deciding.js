/** Stepping through the detector's proposals, and accepting or dismissing each with one key. */

import { request } from "../../api.js";
import { find } from "../../dom.js";
import { inNameOf } from "../urls.js";
import { frame, reveal } from "../view/scale.js";
import { drawActivity, drawProposals } from "./layers.js";
import { Proposals } from "./proposals.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Proposal} from "./proposals.js" */

/** In a wider view a call is too small to judge. */
const WIDEST_VIEW_S = 60;
const linked = new URLSearchParams(location.search).get("proposal");

/** The proposals on show, and the one that the keys act on. */
class Focus {
  /** @type {Proposal[]} */
  shown = [];
  /** @type {Proposal | undefined} */
  current;
  /** Where stepping goes on from, also once that proposal is gone. @type {number | undefined} */
  #at_s;
  #annotator;

  /** @param {Annotator} annotator @param {Proposals} proposals */
  constructor(annotator, proposals) {
    this.#annotator = annotator;
    this.proposals = proposals;
    const { settings, selection } = annotator;
    for (const { changed } of [proposals, settings]) changed.on(() => this.#update());
    selection.changed.on(() => {
      if (!selection.annotation) return;
      this.#at_s = selection.annotation.start_s;
      this.take(undefined);
    });
  }

  #update() {
    const { channel, proposal_threshold } = this.#annotator.settings.values;
    /** @param {Proposal} proposal */
    const wanted = ({ id, score }) => score >= proposal_threshold || id === linked;
    this.shown = this.proposals.atLeast(0).filter((proposal) => proposal.channel === channel && wanted(proposal));
    this.current = this.shown.find(({ id }) => id === this.current?.id);
  }

  /** @param {Proposal | undefined} proposal */
  take(proposal) {
    this.current = proposal;
    this.#at_s = proposal?.start_s ?? this.#at_s;
    if (proposal) this.#annotator.selection.select(null);
    this.proposals.changed.emit();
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
  const { stage, overview, settings, commands, player, recording, may } = annotator;
  const proposals = new Proposals(recording.id);
  const focus = new Focus(annotator, proposals);
  /** @param {Proposal} proposal */
  const title = ({ suggested_type_name, score }) =>
    `${(settings.values.suggestions && suggested_type_name) || "call"}? ${score.toFixed(2)}`;

  stage.add(
    {
      order: 40,
      draw: (context, scale) => drawProposals(context, scale, focus.shown, focus.current?.id, title),
      tap({ x, y }, reach) {
        const under = focus.shown.find((proposal) => {
          const { left, right, top, bottom } = stage.scale.edges(proposal);
          return x >= left - reach && x <= right + reach && y >= top - reach && y <= bottom + reach;
        });
        focus.take(under);
        return false;
      },
    },
    proposals.changed,
    settings.changed,
  );
  overview.add(
    { order: 40, draw: (context, scale) => drawActivity(context, scale, proposals.scan?.activity ?? []) },
    proposals.changed,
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
  ]);
  if (may.annotate) addDecisions(annotator, focus);
  showPanel(annotator, focus);

  let awaited = linked;
  proposals.changed.on(() => {
    const proposal = awaited && proposals.atLeast(0).find(({ id }) => id === awaited);
    awaited = null;
    if (proposal) focus.goTo(proposal);
  });
  void annotator.firstPicture.then(() => proposals.follow());
}

/** @param {Annotator} annotator @param {Focus} focus */
function addDecisions({ commands, editor, selection, settings, username, say }, focus) {
  const { proposals } = focus;

  /** It becomes a box like any other, which is kept offline, and whose undoing opens the proposal again. */
  const accept = (/** @type {Proposal} */ proposal) => {
    const { channel, start_s, end_s, low_hz, high_hz, suggested_type, suggested_type_name } = proposal;
    const typed = settings.values.suggestions && suggested_type !== null;
    const label = typed ? { label: suggested_type, label_name: suggested_type_name, source: "suggestion" } : {};
    proposals.mark(proposal, true);
    selection.select(editor.draw({ channel, start_s, end_s, low_hz, high_hz, ...label }));
    say(typed ? `Accepted as ${suggested_type_name}.` : "Accepted. It has no label yet.");
  };

  /** @param {Proposal} proposal @param {"dismiss" | "reopen"} decision */
  const send = async (proposal, decision) => {
    proposals.mark(proposal, decision === "dismiss");
    try {
      await request("POST", `/api/proposals/${proposal.id}/${decision}/`, {}, { headers: inNameOf(username) });
    } catch (error) {
      proposals.mark(proposal, decision !== "dismiss");
      say(`That was not saved, so the proposal stays as it was. ${error instanceof Error ? error.message : ""}`);
    }
  };
  const dismiss = (/** @type {Proposal} */ proposal) => {
    const [redo, undo] = [() => void send(proposal, "dismiss"), () => void send(proposal, "reopen")];
    editor.steps.record({ name: "dismiss proposal", undo, redo });
    redo();
    focus.next();
  };

  /** @param {(proposal: Proposal) => void} decide */
  const onFocused = (decide) => ({
    enabled: () => Boolean(focus.current),
    run: () => (focus.current ? decide(focus.current) : say("Go to a proposal first, with M.")),
  });
  commands.add("The detector's proposals", [
    { id: "accept-proposal", keys: ["y"], does: "Accept the proposal", ...onFocused(accept) },
    { id: "dismiss-proposal", keys: ["q"], does: "Dismiss the proposal, and go to the next", ...onFocused(dismiss) },
  ]);
}

/** @param {Annotator} annotator @param {Focus} focus */
function showPanel({ settings, commands }, focus) {
  const slider = find("#proposal-threshold", HTMLInputElement);
  slider.addEventListener("input", () => settings.choose({ proposal_threshold: slider.valueAsNumber }));
  const update = () => {
    const { scan } = focus.proposals;
    const { proposal_threshold } = settings.values;
    const count = `${focus.shown.length} on this channel with a score of ${proposal_threshold.toFixed(2)} or more.`;
    const news = {
      finding: `Scanning, ${Math.round(100 * (scan?.progress ?? 0))}%.`,
      failed: `The scan failed. ${scan?.error}`,
      typing: "Their types are on the way.",
      done: "",
    };
    find("#proposals", HTMLElement).hidden = !scan || (scan.stage === "done" && !scan.changes);
    find("#proposal-count", HTMLElement).textContent = `${count} ${scan ? news[scan.stage] : ""}`;
    slider.valueAsNumber = proposal_threshold;
    commands.refresh();
  };
  for (const { changed } of [focus.proposals, settings]) changed.on(update);
}
