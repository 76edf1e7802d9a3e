/** The call with its background taken away, and the box that fits what is left. */

import { toggleCard } from "../../../toolkit/calls/cards.js";
import { element, find, refiller } from "../../../toolkit/dom.js";
import { sameBounds, normaliseBox } from "../../../toolkit/canvas/bounds.js";
import { waitingLine } from "../call/call-panel.js";

const SOUNDS = /** @type {const} */ ({ original: "Original", cleaned: "Cleaned", removed: "Removed" });

/** @param {import("../../annotator.js").Annotator} annotator */
export function installCleaning(annotator) {
  const { panel, analysis, settings, commands, outbox, feed, may, say } = annotator;
  const holder = find("#cleaning", HTMLElement);
  const show = refiller(holder);
  const update = () => {
    const cleaning = analysis.result?.cleaning;
    const coming = analysis.state === "pending" || (analysis.state === "unsaved" && !outbox.overdue);
    const buttons = Object.entries(SOUNDS).map(([which, name]) => {
      const sound = cleaning?.[/** @type {keyof SOUNDS} */ (which)];
      return element(
        "button",
        { class: "small sound", "data-sound": sound, "data-which": which, "aria-pressed": "false" },
        name,
      );
    });
    const cause = settings.values.suggestions ? "" : analysis.message;
    const none = element("p", { class: "muted" }, `There is no cleaned sound. ${cause}`);
    show(cleaning?.cleaned ?? [coming, cause], () =>
      cleaning ? buttons : [coming ? waitingLine("Cleaning the sound…") : none],
    );
  };
  panel.add({ order: 40, element: find("#cleaning-section", HTMLElement), update }, analysis.changed, feed.changed);

  const playCleaned = () => {
    const button = holder.querySelector("[data-which=cleaned]");
    if (analysis.result?.cleaning && button instanceof HTMLElement) toggleCard(button);
    else say("There is no cleaned sound to play.");
  };
  commands.add("Hearing", [{ id: "play-cleaned", keys: ["Shift+a"], does: "Play the call cleaned", run: playCleaned }]);

  if (!may.annotate) return;
  const { editor, labeller, selection, viewport } = annotator;
  const snap = () => {
    const call = labeller.editable();
    if (!call) return;
    const cleaning = analysis.result?.cleaning;
    if (!cleaning) return say(analysis.message || "The call has not been analysed yet.");
    if (!cleaning.snap) return say("No call stands out in this box, so it stays as it is.");
    const box = normaliseBox(cleaning.snap, { ...viewport.limits, first_s: 0 });
    if (sameBounds({ ...call, ...box }, call)) say("The box already fits the call.");
    else editor.change("snap", call, box);
  };
  commands.add("Annotating", [
    {
      id: "snap",
      keys: ["s"],
      does: "Snap the box to the call",
      enabled: () => Boolean(analysis.result?.cleaning) && Boolean(selection.annotation?.can_edit),
      run: snap,
    },
  ]);
}
