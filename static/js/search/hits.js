/** The calls that a search found, and labelling many of them at once. */

import { inNameOf } from "../annotator/urls.js";
import { titleOf } from "../annotator/view/boxes.js";
import { uuid } from "../annotator/work/uuid.js";
import { request } from "../api.js";
import { card } from "../cards.js";
import { element, find } from "../dom.js";

/** @import {Annotation} from "../annotator/types.js" */
/**
 * @typedef {{id: string, picture: string, sound: string, page: string, recording_name: string}} Playable
 * @typedef {{call: (Annotation & Playable) | null, proposal: Playable | null}} Found
 * @typedef {(method: "POST" | "PATCH", url: string, body: object) => Promise<any>} Send
 */

const bar = document.querySelector("#labelling");

export class Hit {
  tick = element("input", { type: "checkbox" });
  #title = element("span");
  /** Null while it is a proposal. @type {Annotation | null} */
  #call;
  #id;

  /** @param {Found} found */
  constructor({ call, proposal }) {
    const shown = /** @type {Playable} */ (call ?? proposal);
    this.#call = call;
    this.#id = shown.id;
    this.tick.hidden = !bar || call?.can_edit === false;
    const place = element("a", { href: shown.page, class: "muted" }, shown.recording_name);
    this.card = card({ ...shown, label_name: call?.label_name ?? null }, element("label", {}, this.tick, this.#title), place);
    this.#show(call);
  }

  /** @param {Annotation | null} call */
  #show(call) {
    this.#call = call;
    this.#title.textContent = call ? titleOf(call) : "Proposal";
  }

  /**
   * Labels the version on show, and returns what takes that back.
   * @param {number} label @param {Send} send
   * @returns {Promise<() => Promise<void>>}
   */
  async label(label, send) {
    const before = this.#call;
    /** @param {number | null} to */
    const relabel = (to) => send("PATCH", `/api/annotations/${this.#call?.id}/`, { version: this.#call?.version, label: to });
    /** @param {string} decision @param {object} body */
    const decide = (decision, body) => send("POST", `/api/proposals/${this.#id}/${decision}/`, body);
    this.#show(await (before ? relabel(label) : decide("accept", { label })));
    this.tick.checked = false;
    return async () => this.#show(before ? await relabel(before.label) : await decide("reopen", {}).then(() => null));
  }
}

/**
 * Runs every step, though some fail, and says how it went.
 * @template T
 * @param {(() => Promise<T>)[]} steps @param {string} verb
 */
async function runAll(steps, verb) {
  const note = find("#labelled", HTMLElement);
  const [done, failures] = [/** @type {T[]} */ ([]), new Set()];
  for (const step of steps) {
    note.textContent = `${done.length} of ${steps.length}…`;
    await step().then(
      (result) => done.push(result),
      (error) => failures.add(error.message),
    );
  }
  const rest = failures.size ? ` ${steps.length - done.length} stayed as they were: ${[...failures].join(" ")}` : "";
  note.textContent = `${done.length} ${verb}.${rest}`;
  return done;
}

/** @returns {(hits: Hit[]) => void} gives the bar the hits to work on */
export function installLabelling() {
  if (!(bar instanceof HTMLFormElement)) return () => {};
  const [apply, undo, all] = ["#apply", "#undo", "#choose-all"].map((id) => find(id, HTMLButtonElement));
  const headers = inNameOf(bar.dataset.username ?? "");
  /** @type {Send} */
  const send = (method, url, body) => request(method, url, { ...body, change_id: uuid() }, { headers });
  /** @type {Hit[]} */
  let hits = [];
  /** @type {(() => Promise<void>)[]} */
  let undoings = [];
  const ticked = () => hits.filter(({ tick }) => tick.checked);
  const update = () => {
    apply.textContent = `Label ${ticked().length} ticked`;
    apply.disabled = !ticked().length;
    all.textContent = ticked().length ? "Tick none" : "Tick all";
    undo.hidden = !undoings.length;
  };

  document.addEventListener("change", update);
  all.addEventListener("click", () => {
    const checked = !ticked().length;
    for (const { tick } of hits) tick.checked = checked;
    update();
  });
  bar.addEventListener("submit", async (event) => {
    event.preventDefault();
    apply.disabled = true;
    const label = Number(find("#label", HTMLSelectElement).value);
    undoings = await runAll(
      ticked().map((hit) => () => hit.label(label, send)),
      "labelled",
    );
    update();
  });
  undo.addEventListener("click", async () => {
    await runAll(undoings.splice(0), "taken back");
    update();
  });
  return (found) => {
    hits = found.filter(({ tick }) => !tick.hidden);
    bar.hidden = !hits.length;
    update();
  };
}
