/** An expert's judgement of the selected call. */

import { find } from "../../../toolkit/dom.js";

/** @import {Status} from "../../../toolkit/types.js" */

/** @type {{status: Status, keys: string[], does: string, done: string}[]} */
const VERDICTS = [
  { status: "verified", keys: ["v"], does: "Verify the label", done: "Verified." },
  { status: "uncertain", keys: ["Shift+v"], does: "Judge it uncertain", done: "Judged uncertain." },
  { status: "rejected", keys: ["x"], does: "Reject it", done: "Rejected." },
  { status: "unverified", keys: [], does: "Withdraw the verdict", done: "The verdict is withdrawn." },
];

/** @param {import("../../annotator.js").Annotator} annotator */
export function installVerdict({ panel, commands, editor, labeller, selection, store, may, say }) {
  if (!may.verify) return;
  const comment = find("#verdict-comment", HTMLInputElement);
  const withdraw = find("[data-command=unverified]", HTMLButtonElement);
  const scope = find("#verdict-scope", HTMLElement);
  let about = "";
  panel.add({
    order: 10,
    element: find("#verdict-section", HTMLElement),
    update(call) {
      if (call.id !== about) comment.value = "";
      about = call.id;
      const { status, boxes } = store.callOf(call);
      const others = boxes.filter(({ id }) => id !== call.id).map(({ author }) => author || "an import");
      withdraw.hidden = status === "unverified";
      scope.textContent = others.length
        ? `A verdict settles the whole call, with the boxes by ${[...new Set(others)].join(", ")}.`
        : "";
    },
  });

  commands.add(
    "Judging",
    VERDICTS.map(({ status, keys, does, done }) => ({
      id: status,
      keys,
      does,
      pressed: status === "unverified" ? undefined : () => selection.call?.status === status,
      run() {
        const selected = labeller.editable();
        if (!selected) return;
        const call = store.callOf(selected);
        // Verifying makes the selected box stand for the call. Any other verdict takes the place of the one that
        // stands.
        const box = status === "verified" || call.status === "unverified" ? selected : call.lead;
        if (call.status === status && box.id === call.lead.id) return say(`The call is already ${status}.`);
        if (status === "verified" && box.label === null) return say("Give the call a label before verifying it.");
        const call_status = typeof box.call === "number" ? call.status : undefined;
        editor.change("verdict", box, { status }, { comment: comment.value.trim(), call_status });
        comment.value = "";
        say(call.boxes.length > 1 ? `${done} That goes for every box round this call.` : done);
      },
    })),
  );
}
