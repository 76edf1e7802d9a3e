/** One call after another: showing each, sending its verdict, and taking verdicts back. */

import { counted, formatTime } from "../annotator/format.js";
import { overlaps } from "../annotator/view/scale.js";
import { element, find, pageData } from "../dom.js";
import { catalogFor, forgetCatalogs } from "./catalogs.js";
import { commands, messageOf, say, verdicts, warn } from "./desk.js";
import { preloadCards, showDossier } from "./dossier.js";
import { Lineup } from "./lineup.js";
import { boxOf, Scene } from "./scene.js";
import { Stage } from "./stage.js";
import { conflictOf, lastChange } from "./verdicts.js";

/** @import {Annotation, Call, Label, Status} from "../annotator/types.js" */
/** @import {Catalog} from "./catalogs.js" */
/** @import {Item} from "./types.js" */
/** @import {Given} from "./verdicts.js" */

const LOADED_AHEAD = 2;

/** A new item, so that no verdict meant for the old one can apply to it. @param {Item} item @param {Annotation} now */
function updated(item, now) {
  const page = `/recordings/${now.recording}/?call=${now.id}`;
  const annotation = /** @type {Call} */ ({ ...item.annotation, ...now, page });
  return { ...item, annotation, proposal: null, label: now.label ?? item.label, bounds: undefined };
}

/** @param {Item} item @param {Status} status @param {Label} [label] */
function inWords(item, status, label) {
  const former = item.annotation?.label_name;
  if (!label) return `${former || "Unlabelled call"} ${status === "rejected" ? "rejected" : "marked as uncertain"}`;
  return former && former !== label.name ? `${former} corrected to ${label.name}` : `${label.name} verified`;
}

export class Review {
  lineup = new Lineup(pageData("most-counted"));
  stage = new Stage(() => this.redraw());
  /** Null while nothing is on show, when no key may give a verdict. @type {{item: Item, catalog: Catalog} | null} */
  shown = null;
  /** @type {{item: Item, given: Given, exemplar?: true, words: string}[]} */
  done = [];
  #context = 1;
  /** @type {Map<Item, Scene>} */
  #scenes = new Map();
  #showing = 0;

  /** Shows the current call, and gets the next ones ready. */
  async show() {
    const turn = ++this.#showing;
    this.shown = null;
    this.stage.stop();
    try {
      if (!this.lineup.current) await this.lineup.fill();
      const item = this.lineup.current;
      const catalog = item && (await catalogFor(item.recording.collection));
      if (turn !== this.#showing) return;
      this.shown = item && catalog ? { item, catalog } : null;
    } catch (error) {
      const again = element("button", { class: "small", onclick: () => this.show() }, "Try again");
      warn(`The queue could not be loaded. ${messageOf(error)}`, again);
    }
    find("#loading", HTMLElement).hidden = true;
    find("#review", HTMLElement).hidden = !this.shown;
    find("#finished", HTMLElement).hidden = Boolean(this.lineup.current) || !this.lineup.finished;
    this.redraw();
    if (!this.shown) return;
    this.stage.show(this.shown.item, this.#sceneOf(this.shown.item));
    if (find("#autoplay", HTMLInputElement).checked) this.stage.play();
    // What fails here is reported when the call is due.
    this.#prepare().catch(() => null);
  }

  redraw() {
    const { left, uncounted, place } = this.lineup;
    const waiting = `${uncounted ? "over " : ""}${(uncounted ? left - 1 : left).toLocaleString("en")} to go`;
    find("#progress", HTMLElement).textContent = `${this.done.length} done · ${waiting}`;
    find("#skipped", HTMLElement).textContent = place ? `You skipped ${counted(place, "call")}.` : "";
    if (this.shown) showDossier(this.shown.item, this.shown.catalog, (label) => this.judge("verified", label));
    this.stage.repaint();
    commands.refresh();
  }

  /** @param {number} steps */
  move(steps) {
    const { lineup } = this;
    if (lineup.place + steps < 0 || lineup.place + steps > lineup.items.length) return;
    lineup.place += steps;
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
    const suggestionShown = item.reasons.some(({ kind }) => kind === "matcher" || kind === "game");
    const given = verdicts.give(item, { fields, comment: item.comment?.trim(), suggestionShown, exemplar });
    const entry = { item, given, exemplar, words: inWords(item, status, label) };
    this.done.push(entry);
    given.saved.then(
      () => {
        if (exemplar) forgetCatalogs();
        this.#renewOverlapping(item);
      },
      (error) => {
        this.done = this.done.filter((each) => each !== entry);
        this.#refused(item, error, "Your verdict on");
      },
    );
    say(`${entry.words}${exemplar ? " and made an exemplar" : ""}.`);
    this.lineup.remove(item);
    this.show();
  }

  async undo() {
    const entry = this.done.pop();
    if (!entry) return;
    this.shown = null;
    say("Undoing…");
    try {
      await entry.given.undo();
      if (entry.exemplar) forgetCatalogs();
      this.lineup.insert(entry.item);
      this.#renewOverlapping(entry.item);
      // Keys do nothing until the call is back on show, so the news waits for that.
      await this.show();
      say(`Undone: ${entry.words}.`);
    } catch (error) {
      await this.#refused(entry.item, error, "Your undo of");
      this.show();
    }
  }

  /** Offers the call again as it now is, with the comment kept. @param {Item} item @param {unknown} error */
  async #refused(item, error, /** @type {string} */ what) {
    const now = conflictOf(error);
    const again = now ? updated(item, now) : item;
    const call = `${item.recording.name} at ${formatTime(boxOf(item).start_s, 1)}`;
    const look = () => {
      this.lineup.insert(again);
      this.show();
    };
    const why = now ? await lastChange(now) : messageOf(error);
    forgetCatalogs();
    say("");
    const button = element("button", { class: "small", onclick: look }, "Look again");
    warn(`${what} ${call} did not go through. ${why}`, button);
    this.redraw();
  }

  /** @param {Item} item */
  #sceneOf(item) {
    const scene = this.#scenes.get(item) ?? new Scene(item, this.#context, this.stage.canvas);
    this.#scenes.set(item, scene);
    return scene;
  }

  async #prepare() {
    const { lineup } = this;
    await this.#scenes.get(lineup.items[lineup.place])?.loaded;
    const upcoming = lineup.upcoming(LOADED_AHEAD);
    this.#scenes = new Map([...this.#scenes].filter(([item]) => item === lineup.current || upcoming.includes(item)));
    const unloaded = upcoming.filter((item) => !this.#scenes.has(item));
    await Promise.all([lineup.fill(), ...unloaded.map((item) => this.#load(item))]);
  }

  /** @param {Item} item */
  async #load(item) {
    this.#sceneOf(item);
    preloadCards(item, await catalogFor(item.recording.collection));
    await this.lineup.renew(item);
  }

  /** A verdict changes what is said about other people's boxes round the same call. @param {Item} judged */
  async #renewOverlapping(judged) {
    const near = this.lineup.items.filter(
      (item) => item.recording.id === judged.recording.id && overlaps(boxOf(item), boxOf(judged)),
    );
    await Promise.allSettled(near.map((item) => this.lineup.renew(item)));
    if (near.length) this.redraw();
  }
}
