/** Whether the work is saved, and whatever keeps it from being saved. */

import { element, find } from "../../dom.js";
import { counted, formatTime } from "../format.js";
import { drawOutline } from "../view/boxes.js";
import { INK } from "../view/ink.js";
import { sameBounds } from "../work/bounds.js";
import { contrast } from "../work/describe.js";
import { waitingByPerson } from "../work/outbox.js";
import { refiller } from "./call-panel.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Change} from "../work/outbox.js" */

const NOUNS = { annotations: "a call", notes: "a note", stretches: "a stretch" };

/** @param {"warn" | "bad"} tone @param {string} title @param {...(Node | string | false | undefined)} rest */
function alert(tone, title, ...rest) {
  return element("div", { class: `notice ${tone}` }, element("strong", {}, title), ...rest);
}

/** @param {string} text */
function line(text) {
  return element("p", {}, text);
}

function signIn() {
  const href = `/accounts/login/?next=${encodeURIComponent(location.pathname + location.search)}`;
  return element("a", { class: "button small", href }, "Sign in");
}

/** The first held-up change to each thing. @param {Annotator} annotator */
function problems({ outbox }) {
  const held = outbox.changes.filter((change) => change.problem);
  return held.filter((change, index) => held.findIndex(({ target }) => target === change.target) === index);
}

/** @param {Annotator} annotator @param {Change} change */
function problemAlert(annotator, { target, kind, recording, problem, fields }) {
  const { store, editor, outbox } = annotator;
  /** @param {string} text @param {() => void} onclick */
  const choice = (text, onclick) => element("button", { class: "small", onclick }, text);
  /** @param {...(Node | undefined)} choices */
  const row = (...choices) => element("div", { class: "row" }, ...choices);
  const discard = () => outbox.discard(target);
  const insist = () => editor.insist(target);

  if (recording !== annotator.recording.id) {
    const href = `/recordings/${recording}/${kind === "annotations" ? `?call=${target}` : ""}`;
    const open = element("a", { class: "button small", href }, "Open it");
    const title = `Your change to ${NOUNS[kind]} on another recording was not saved.`;
    return alert("bad", title, line(problem?.message ?? ""), row(open, choice("Discard", discard)));
  }
  const [mine, theirs] = [store.get(target), store.saved(target)];
  const what = mine ? `the call at ${formatTime(mine.start_s)}` : NOUNS[kind];
  const show = mine && choice("Show", () => annotator.goTo(mine));
  if (problem?.conflict && mine && theirs) {
    const wanted = {
      ...mine,
      deleted: outbox.changesTo(target).findLast((change) => "deleted" in change.fields)?.fields.deleted ?? false,
    };
    const yours = contrast(wanted, theirs);
    return alert(
      "warn",
      `Someone else changed ${what} first.`,
      yours ? line(`Theirs: ${contrast(theirs, wanted)}`) : line("They made the same change as you."),
      yours && line(`Yours: ${yours}`),
      row(choice("Keep theirs", discard), yours && theirs.can_edit ? choice("Use mine", insist) : undefined, show),
    );
  }
  const quoted = fields.text && element("p", { class: "note" }, fields.text);
  const choices = row(choice("Try again", insist), choice("Discard", discard), show);
  return alert("bad", `Your change to ${what} was not saved.`, line(problem?.message ?? ""), quoted, choices);
}

/** @param {Annotator} annotator */
function connectionAlert({ sync, outbox, username, may }) {
  const kept = may.annotate && !outbox.atRisk;
  if (sync.connection === "signed-out" || (outbox.obstacle === "signed-out" && outbox.changes.length)) {
    const advice = `Your work is kept in this browser, and is saved when you sign in again as ${username}.`;
    return alert("warn", "Your sign-in has ended.", kept && line(advice), signIn());
  }
  if (sync.connection === "gone") {
    return alert(
      "bad",
      "This recording is no longer open to you.",
      line("It was removed, or your sign-in has ended."),
      signIn(),
    );
  }
  if (sync.connection !== "offline") return null;
  const advice = "You can go on. Your work is kept in this browser, and is saved when the server is back.";
  return alert("warn", "The server cannot be reached.", kept && line(advice));
}

/** Work that is waiting for someone who is no longer signed in. @param {Annotator} annotator */
function strandedAlerts({ username }) {
  return [...(username ? [] : waitingByPerson(localStorage))].map(([name, count]) =>
    alert(
      "warn",
      `This browser holds ${counted(count, "unsaved change")} by ${name}.`,
      line(`Sign in as ${name} to save that work.`),
      signIn(),
    ),
  );
}

/** @param {Annotator} annotator */
export function installAlerts(annotator) {
  const { outbox, store, sync, stage, settings } = annotator;
  const status = find("#save-status", HTMLElement);
  const show = refiller(find("#alerts", HTMLElement));

  const update = () => {
    const count = outbox.changes.length;
    const state = !count ? "saved" : outbox.overdue ? "unsaved" : "saving";
    status.dataset.state = state;
    status.textContent = { saved: "All saved", saving: "Saving…", unsaved: counted(count, "unsaved change") }[state];
    const held = problems(annotator);
    const involved = held.map(({ id, target }) => [id, store.get(target), store.saved(target)]);
    show([involved, sync.connection, count > 0 && outbox.obstacle, outbox.atRisk], () => [
      connectionAlert(annotator),
      outbox.atRisk &&
        alert("bad", "This browser's storage is full.", line("Keep this page open until everything is saved.")),
      ...strandedAlerts(annotator),
      ...held.map((change) => problemAlert(annotator, change)),
    ]);
  };
  for (const { changed } of [store, sync]) changed.on(update);
  update();

  stage.add({
    order: 45,
    draw(context, scale) {
      for (const { target, problem } of problems(annotator)) {
        const [mine, theirs] = [store.get(target), store.saved(target)];
        if (!problem?.conflict || !mine || theirs?.channel !== settings.values.channel) continue;
        if (mine.deleted || !sameBounds(mine, theirs))
          drawOutline(context, scale, theirs, { colour: INK.other, tag: "theirs", dashed: true });
      }
    },
  });
}
