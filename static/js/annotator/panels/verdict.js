/** An expert's judgement of the selected call. */

import { find } from "../../dom.js";

/** @import {Status} from "../types.js" */

/** @type {{status: Status, keys: string[], does: string, done: string}[]} */
const VERDICTS = [
  { status: "verified", keys: ["v"], does: "Verify the label", done: "Verified." },
  { status: "uncertain", keys: ["Shift+v"], does: "Judge it uncertain", done: "Judged uncertain." },
  { status: "rejected", keys: ["x"], does: "Reject it", done: "Rejected." },
  { status: "unverified", keys: [], does: "Withdraw the verdict", done: "The verdict is withdrawn." },
];

/** @param {import("../annotator.js").Annotator} annotator */
export function installVerdict({ panel, commands, editor, labeller, selection, may, say }) {
  if (!may.verify) return;
  const comment = find("#verdict-comment", HTMLInputElement);
  const withdraw = find("[data-command=unverified]", HTMLButtonElement);
  let about = "";
  panel.add({
    order: 10,
    element: find("#verdict-section", HTMLElement),
    update(call) {
      if (call.id !== about) comment.value = "";
      about = call.id;
      withdraw.hidden = call.status === "unverified";
    },
  });

  commands.add(
    "Judging",
    VERDICTS.map(({ status, keys, does, done }) => ({
      id: status,
      keys,
      does,
      pressed: status === "unverified" ? undefined : () => selection.annotation?.status === status,
      run() {
        const call = labeller.editable();
        if (!call) return;
        if (call.status === status) return say(`The call is already ${status}.`);
        if (status === "verified" && call.label === null) return say("Give the call a label before verifying it.");
        editor.change("verdict", call, { status }, { comment: comment.value.trim() });
        comment.value = "";
        say(done);
      },
    })),
  );
}
