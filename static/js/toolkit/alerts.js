/** Whether the work is saved, and whatever keeps it from being saved. */

import { element, find, refiller } from "./dom.js";
import { formatCount } from "./format.js";
import { ownersOfChanges } from "./outbox.js";
import { outbox, username } from "./saving.js";

/** @import {Change} from "./outbox.js" */
/**
 * @typedef {object} Advice What a page can add to the alert about a change. It may replace any part.
 * @property {string} [title]
 * @property {(string | false | undefined)[]} [lines]
 * @property {Record<string, (() => unknown) | string | false | undefined>} [choices] by their words: acts or addresses
 */

const NOUNS = {
  annotations: "a call",
  judgements: "an answer",
  proposals: "a proposal",
  contours: "a contour",
  comments: "a comment",
  groups: "a group",
  notes: "a note",
  stretches: "a stretch",
  segments: "a tape's parts",
};
/** More refused changes than this share one alert. */
const MOST_APART = 2;
const KEPT = "Your work is kept in this browser, and is saved when";

/** @param {"warn" | "bad"} tone @param {Advice} advice */
function alert(tone, { title, lines = [], choices = {} }) {
  const buttons = Object.entries(choices).map(([words, act]) =>
    typeof act === "string"
      ? element("a", { class: "button small", href: act }, words)
      : act && element("button", { class: "small", onclick: act }, words),
  );
  const parts = [...lines.map((line) => line && element("p", {}, line)), element("div", { class: "row" }, ...buttons)];
  return element("div", { class: `notice ${tone}` }, element("strong", {}, title), ...parts);
}

/** @param {Change} change @param {Advice | undefined} advice */
function problemAlert(change, advice) {
  const { kind, target, accepts, recording, undoes, problem, fields, about = NOUNS[kind] } = change;
  const typed = [fields.text, fields.note, fields.comment, fields.log_notes]
    .filter(Boolean)
    .map((text) => `You wrote: “${text}”`);
  const link = accepts || kind === "proposals" ? `?proposal=${accepts ?? target}` : `?call=${target}`;
  const now = kind === "contours" && !change.action && problem?.current;
  const choices = {
    "Try again": !problem?.conflict && (() => outbox.retry(change)),
    "Save mine after it": now && (() => saveAfter(change, now)),
    [undoes ? "Leave it" : "Discard"]: () => outbox.discard(change),
    "Open it":
      change.page ?? `/recordings/${recording}/${["notes", "stretches", "segments"].includes(kind) ? "" : link}`,
  };
  const title = undoes ? `Your change to ${about} was not undone.` : `Your change to ${about} was not saved.`;
  const lines = [problem?.message, ...typed];
  return alert(problem?.conflict ? "warn" : "bad", {
    title,
    lines,
    ...advice,
    choices: { ...choices, ...advice?.choices },
  });
}

/**
 * One alert for several refused changes: what can be done to them all, and each one's own alert, folded away.
 * @param {{change: Change, advice: Advice | undefined}[]} problems @param {boolean} open whether it is unfolded
 */
function problemsAlert(problems, open) {
  const changes = problems.map(({ change }) => change);
  const reasons = [...new Set(changes.map(({ problem }) => problem?.message))];
  const retriable = changes.filter(({ problem }) => !problem?.conflict);
  const retry = retriable.length === changes.length ? "Try all again" : `Try ${retriable.length} again`;
  const made = alert(retriable.length ? "bad" : "warn", {
    title: `${formatCount(changes.length, "change")} were not saved.`,
    lines: [reasons[0], reasons.length > 1 && `And ${formatCount(reasons.length - 1, "other reason")}.`],
    choices: {
      [retry]: retriable.length > 0 && (() => retriable.forEach((change) => outbox.retry(change))),
      "Discard all": () => changes.forEach((change) => outbox.discard(change)),
    },
  });
  const each = problems.map(({ change, advice }) => problemAlert(change, advice));
  made.append(element("details", { open }, element("summary", {}, "Decide on each"), ...each));
  return made;
}

/** Puts the latest of one's corrections on top of a colleague's. @param {Change} change @param {any} now */
function saveAfter(change, { number, key }) {
  const latest = outbox.changesTo(change).at(-1) ?? change;
  outbox.discard(change);
  outbox.add({ ...latest, problem: undefined, fields: { ...latest.fields, number, key } });
}

/** @param {string | null} trouble */
function connectionAlerts(trouble) {
  const choices = { "Sign in": `/accounts/login/?next=${encodeURIComponent(location.pathname + location.search)}` };
  /** @param {string} when */
  const kept = (when) => [Boolean(username) && !outbox.atRisk && `${KEPT} ${when}.`];
  const owners = username ? [] : ownersOfChanges(localStorage);
  const gone = ["It was removed, or your sign-in has ended."];
  return [
    trouble === "offline" &&
      alert("warn", { title: "The server cannot be reached.", lines: kept("the server is back") }),
    trouble === "signed-out" &&
      alert("warn", { title: "Your sign-in has ended.", lines: kept(`you sign in again as ${username}`), choices }),
    trouble === "gone" && alert("bad", { title: "This recording is no longer open to you.", lines: gone, choices }),
    outbox.atRisk &&
      alert("bad", {
        title: "This browser's storage is full.",
        lines: ["Keep this page open until everything is saved."],
      }),
    ...[...new Set(owners)].map((name) => {
      const count = owners.filter((each) => each === name).length;
      const title = `This browser holds ${formatCount(count, "unsaved change")} by ${name}.`;
      return alert("warn", { title, lines: [`Sign in as ${name} to save that work.`], choices });
    }),
  ];
}

/**
 * Keeps `#save-status` and `#alerts` up to date, and returns what updates them when the page knows more.
 * @param {(change: Change) => Advice | undefined} [advise] @param {() => string | null} [trouble] with the connection
 */
export function showSaving(advise = () => undefined, trouble = () => null) {
  const status = find("#save-status", HTMLElement);
  const holder = find("#alerts", HTMLElement);
  const show = refiller(holder);
  const update = () => {
    const count = outbox.changes.length;
    const state = !count ? "saved" : outbox.overdue ? "unsaved" : "saving";
    status.dataset.state = state;
    const unsaved = formatCount(count, "unsaved change");
    status.textContent = { saved: "All saved", saving: "Saving…", unsaved }[state];
    const problems = outbox.changes
      .filter(({ problem }) => problem)
      .map((change) => ({ change, advice: advise(change) }));
    const obstacle = trouble() ?? (count ? outbox.obstacle : null);
    show([problems, obstacle, outbox.atRisk], () => [
      ...connectionAlerts(obstacle),
      ...(problems.length > MOST_APART
        ? [problemsAlert(problems, Boolean(holder.querySelector("details[open]")))]
        : problems.map(({ change, advice }) => problemAlert(change, advice))),
    ]);
  };
  outbox.changed.on(update);
  update();
  return update;
}
