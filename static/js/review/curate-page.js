/** Buttons that put a call among the exemplars or take it out. */

import { showSaving } from "../toolkit/alerts.js";
import { exemplar } from "../toolkit/edits.js";
import { outbox, steps } from "../toolkit/saving.js";

for (const button of document.querySelectorAll("button")) {
  const { call: id, recording, version } = button.dataset;
  if (!id) continue;
  const box = { id, recording: Number(recording), version: Number(version) };
  let saved = button.ariaPressed === "true";
  const show = () => {
    const last = outbox.changes.findLast(
      ({ target, action, problem }) => target === id && action === "exemplar" && !problem,
    );
    button.ariaPressed = String(last ? last.method === "PUT" : saved);
  };
  outbox.delivered.on(({ change }) => {
    if (change.target === id && change.action === "exemplar") saved = change.method === "PUT";
  });
  outbox.changed.on(show);
  button.addEventListener("click", () => steps.make("exemplar", [exemplar(box, button.ariaPressed !== "true")]));
  show();
}
showSaving();
