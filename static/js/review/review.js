/** One call after another: showing each, sending its verdict, and taking verdicts back. */

import { join, part } from "../toolkit/edits.js";
import { outbox, steps } from "../toolkit/saving.js";
import { formatCount } from "../toolkit/format.js";
import { find, pageData } from "../toolkit/dom.js";
import { catalogFor, forgetCatalogs } from "./catalogs.js";
import { commands, finishLoading, say } from "../toolkit/page/page-frame.js";
import { nameOf, preloadCards, showEvidence } from "./evidence.js";
import { Queue } from "./queue.js";
import { boxOf, Scene } from "./scene.js";
import { Stage } from "./stage.js";
import { verdictEdit } from "../toolkit/calls/verdict.js";

/** @import {Annotation, Call, Label, Status} from "../toolkit/types.js" */
/** @import {Catalog} from "./catalogs.js" */
/** @import {Item} from "./types.js" */
/** @import {Change} from "../toolkit/outbox.js" */

const LOADED_AHEAD = 2;

/**
 * An item as its call now is. It is a new object, so that no verdict meant for the old one can apply to it.
 * @param {Item} item @param {Annotation} now
 */
function updated(item, now) {
  if (item.proposal && now.id === item.proposal.id) return { ...item, seen_status: now.call_status };
  const page = `/recordings/${now.recording}/?call=${now.id}`;
  const annotation = /** @type {Call} */ ({ ...item.annotation, ...now, page });
  return { ...item, annotation, proposal: null, label: now.label ?? item.label, bounds: undefined };
}

/** @template {{id: string}} T @param {Item} item @param {T} box */
function subjectOf({ recording }, box) {
  return { ...box, recording: recording.id, recording_name: recording.name };
}

/** @param {Item} item @param {Status} status @param {Label} [label] */
function inWords(item, status, label) {
  const former = item.annotation?.label_name;
  if (!label) return `${former || "Unlabelled call"} ${status === "rejected" ? "rejected" : "marked as uncertain"}`;
  return former && former !== label.name ? `${former} corrected to ${label.name}` : `${label.name} verified`;
}

export class Review {
  queue = new Queue(pageData("most-counted"));
  stage = new Stage(() => this.redraw());
  /** What is on show. While it is null, no key may give a verdict. @type {{item: Item, catalog: Catalog} | null} */
  shown = null;
  /** The call that each of this page's changes is about, by the change's id. @type {Map<string, Item>} */
  #judged = new Map();
  #context = 1;
  /** @type {Map<Item, Scene>} */
  #scenes = new Map();
  #showing = 0;

  constructor() {
    outbox.delivered.on(({ change }) => {
      if (change.action === "exemplar") forgetCatalogs();
      if (change.action === "regroup") this.#regrouped(change).catch(() => null);
    });
    outbox.refused.on(({ id, problem }) => {
      const item = this.#judged.get(id);
      if (item && problem?.current) this.#judged.set(id, updated(item, problem.current));
      forgetCatalogs();
    });
  }

  /** Shows the current call, and gets the next ones ready. */
  async show() {
    const turn = ++this.#showing;
    this.shown = null;
    this.stage.stop();
    try {
      if (!this.queue.current) await this.queue.fill();
      const item = this.queue.current;
      const catalog = item && (await catalogFor(item.recording.collection));
      if (turn !== this.#showing) return;
      this.shown = item && catalog ? { item, catalog } : null;
      finishLoading();
    } catch (error) {
      finishLoading(error, () => this.show());
    }
    find("#review", HTMLElement).hidden = !this.shown;
    find("#finished", HTMLElement).hidden = Boolean(this.queue.current) || !this.queue.finished;
    this.redraw();
    if (!this.shown) return;
    this.stage.show(this.shown.item, this.#sceneOf(this.shown.item));
    if (find("#autoplay", HTMLInputElement).checked) this.stage.play();
    // What fails here is reported when the call is due.
    this.#prepare().catch(() => null);
  }

  redraw() {
    const { left, uncounted, place } = this.queue;
    const waiting = `${uncounted ? "over " : ""}${(uncounted ? left - 1 : left).toLocaleString("en")} to go`;
    const verdicts = steps.done.filter(({ edits }) => edits[0].last.action !== "regroup");
    find("#progress", HTMLElement).textContent = `${verdicts.length} done · ${waiting}`;
    find("#skipped", HTMLElement).textContent = place ? `You skipped ${formatCount(place, "call")}.` : "";
    if (this.shown)
      showEvidence(this.shown.item, this.shown.catalog, {
        verifyAs: (label) => this.judge("verified", label),
        part: (box) => this.#part(box),
        join: (call) => this.join(call),
      });
    this.stage.repaint();
    commands.refresh();
  }

  /** @param {number} steps */
  move(steps) {
    const { queue } = this;
    if (queue.place + steps < 0 || queue.place + steps > queue.items.length) return;
    queue.place += steps;
    this.show();
  }

  /** @param {number} factor */
  widen(factor) {
    if (!this.shown) return;
    this.#context = Math.min(Math.max(this.#context * factor, 0.25), 16);
    this.#scenes.clear();
    this.stage.show(this.shown.item, this.#sceneOf(this.shown.item));
  }

  /** @param {Status} status @param {Label} [label] what to verify the call as @param {true} [exemplar] */
  judge(status, label, exemplar) {
    if (!this.shown) return;
    const { item } = this.shown;
    const fields = {
      status,
      ...(status !== "rejected" && item.bounds),
      ...(label && { label: label.id, unsure: false }),
      ...(item.annotation?.deleted && status !== "rejected" && { deleted: false }),
    };
    const suggestion_shown = item.reasons.some(({ kind }) => kind === "matcher" || kind === "game");
    const how = { comment: item.comment?.trim(), suggestion_shown, call_status: item.seen_status };
    const subject = {
      annotation: item.annotation && subjectOf(item, item.annotation),
      proposal: item.proposal && subjectOf(item, item.proposal),
    };
    const words = inWords(item, status, label);
    const { edits } = steps.make(words, [verdictEdit(subject, fields, how, exemplar)], () => this.#lookAgain(id));
    const { id } = edits[0].last;
    this.#judged.set(id, item);
    say(`${words}${exemplar ? " and made an exemplar" : ""}.`);
    this.queue.remove(item);
    this.show();
  }

  /** Offers a call whose verdict was refused again, as it now is and with the comment kept. @param {Change} change */
  advise(change) {
    const look = () => {
      outbox.discard(change);
      this.#lookAgain(change.id);
    };
    return { choices: { "Look again": this.#judged.has(change.id) && look } };
  }

  /** @param {string} id a verdict's */
  #lookAgain(id) {
    const item = this.#judged.get(id);
    if (item) this.queue.insert(item);
    this.show();
  }

  /** Makes somebody's box a call of its own. @param {Item["others"][0]} box */
  #part(box) {
    if (!this.shown) return;
    const { item } = this.shown;
    const { others } = item;
    const words = `The box by ${box.author || "an import"} parted from the call`;
    item.others = others.filter((other) => other !== box);
    steps.make(words, [part(subjectOf(item, box), boxOf(item).id)], () => {
      item.others = others;
      for (const own of this.queue.items.filter((each) => boxOf(each).id === box.id)) this.queue.remove(own);
      this.queue.insert(item);
      this.show();
    });
    say(`${words}.`);
    this.redraw();
  }

  /** Makes the call on show one with another. By default that is the one that it overlaps most. */
  join(other = this.shown?.item.overlapping[0]) {
    if (!this.shown || !other) return;
    const { item } = this.shown;
    const { others, overlapping } = item;
    const theirs = this.queue.items.find((each) => boxOf(each).id === other.id);
    const isProposal = other.call_status === "proposed";
    // A verdict stands for the joined call, and a person's box stands before a proposal.
    const givesWay = !isProposal && (Boolean(item.proposal) || other.call_status !== item.annotation?.call_status);
    const words = `Joined to ${nameOf(other)}`;
    steps.make(words, [join(subjectOf(item, other), boxOf(item).id)], () => {
      Object.assign(item, { others, overlapping });
      if (theirs) this.queue.insert(theirs);
      this.queue.insert(item);
      this.show();
    });
    say(`${words}.`);
    item.overlapping = overlapping.filter((each) => each !== other);
    if (!isProposal) item.others = [...others, /** @type {Call} */ (other), ...(theirs?.others ?? [])];
    if (theirs) theirs.overlapping = theirs.overlapping.filter(({ id }) => id !== boxOf(item).id);
    if (!givesWay) {
      if (theirs) this.queue.remove(theirs);
      return this.redraw();
    }
    this.queue.remove(item);
    if (theirs) this.queue.insert(theirs);
    this.show();
  }

  /**
   * Updates the queue after a join or a parting: a parted box comes next, and the call on show is described afresh.
   * @param {Change} change
   */
  async #regrouped({ target, fields }) {
    const item = this.queue.current;
    const [own] = fields.into ? [] : await this.queue.fetchCall(target);
    if (outbox.changes.some(({ action }) => action === "regroup")) return;
    if (own && boxOf(own).id === target) this.queue.insert(own, this.queue.current ? 1 : 0);
    if (item) await this.queue.renew(item);
    if (this.shown) this.redraw();
    else this.show();
  }

  /** @param {Item} item */
  #sceneOf(item) {
    const scene = this.#scenes.get(item) ?? new Scene(item, this.#context, this.stage.canvas);
    this.#scenes.set(item, scene);
    return scene;
  }

  async #prepare() {
    const { queue } = this;
    await this.#scenes.get(queue.items[queue.place])?.loaded;
    const upcoming = queue.upcoming(LOADED_AHEAD);
    this.#scenes = new Map([...this.#scenes].filter(([item]) => item === queue.current || upcoming.includes(item)));
    const unloaded = upcoming.filter((item) => !this.#scenes.has(item));
    await Promise.all([queue.fill(), ...unloaded.map((item) => this.#load(item))]);
  }

  /** @param {Item} item */
  async #load(item) {
    this.#sceneOf(item);
    preloadCards(item, await catalogFor(item.recording.collection));
    await this.queue.renew(item);
  }
}
