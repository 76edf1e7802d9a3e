/** Announcements and offered cuts: finding them, stepping through them, and their marks with those of the cuts. */

import { request } from "../../toolkit/api.js";
import { drawMarks } from "../../toolkit/canvas/boxes.js";
import { drawTag, INK, strokeWithEdge, TAG_HEIGHT } from "../../toolkit/canvas/ink.js";
import { Signal } from "../../toolkit/signal.js";
import { offersFrom } from "./offers.js";
import { describe } from "./words.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Bounds} from "../../toolkit/types.js" */
/** @import {Offer} from "./offers.js" */

const VOICE = "voice-over";
const AROUND_BREAK_S = 3;
const LONGEST_PLAYED_S = 60;
const OFFER_TAG_PX = 70;

/** The open file's offers, kept up to date. */
export class Announcements {
  changed = new Signal();
  /** One has begun to play. @type {Signal<Offer>} */
  played = new Signal();
  /** @type {Offer[]} */
  all = [];
  /** The stations' names, once the breaks have come. @type {string[]} */
  stations = [];
  /** The one that was last played, with what the player was given. @type {{offer: Offer, span: Bounds} | null} */
  #played = null;
  /** @type {{url: string, times_s: number[], loaded: Promise<void>} | null} */
  #breaks = null;
  /** The addresses that were asked unprompted, which is done once, and only for what looks like a tape. */
  #asked = new Set();
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
    const { store, segments, settings, files } = annotator;
    for (const { changed } of [store, segments, settings]) changed.on(() => this.#update());
    files.shifted.on(() => (this.#played = null));
  }

  get #url() {
    const { recording, settings } = this.#annotator;
    return `/api/recordings/${recording.id}/cut-offers/?channel=${settings.values.channel}`;
  }

  /** Asks, once, where the background breaks. Only those who can cut are told. */
  async findBreaks() {
    const url = this.#url;
    if (!this.#annotator.may.cut || url === this.#breaks?.url) return this.#breaks?.loaded;
    const ask = async () => {
      const found = await request("GET", url).catch(() => null);
      if (url !== this.#breaks?.url) return;
      if (!found) return void (this.#breaks = null);
      [this.#breaks.times_s, this.stations] = [found.breaks_s, found.stations];
      this.#update();
    };
    this.#breaks = { url, times_s: [], loaded: ask() };
    return this.#breaks.loaded;
  }

  /** Shows one and plays it. @param {Offer} offer */
  play(offer) {
    const { viewport, player, recording } = this.#annotator;
    const { at_s, voice } = offer;
    const around = { start_s: Math.max(at_s - AROUND_BREAK_S, 0), end_s: at_s + AROUND_BREAK_S };
    const wanted = voice
      ? {
          start_s: at_s <= voice.start_s ? Math.max(at_s, voice.start_s - 0.5) : voice.start_s,
          end_s: voice.end_s + 0.5,
        }
      : around;
    const { start_s } = wanted;
    const end_s = Math.min(wanted.end_s, start_s + LONGEST_PLAYED_S, recording.duration_s);
    viewport.glide({ ...viewport.target, start_s: Math.min(at_s, start_s) - 8, end_s: end_s + 8 });
    this.#played = { offer, span: { start_s, end_s, low_hz: null, high_hz: null } };
    player.play(this.#played.span);
    this.played.emit(offer);
  }

  /** Plays the first after the last one played, or else after the cursor, and then begins again. */
  async playNext() {
    const { player, say } = this.#annotator;
    await this.findBreaks();
    const from_s = this.heard ? this.heard.at_s + 0.001 : player.position_s;
    const next = this.all.find(({ at_s }) => at_s >= from_s) ?? this.all[0];
    if (!next) return say("No announcement has been found. A box labelled voice-over counts as one.");
    this.play(next);
  }

  /** The offer that is playing, or was the last thing played, unless the cursor has been moved since. */
  get heard() {
    return this.#played?.span === this.#annotator.player.box ? this.#played.offer : null;
  }

  #update() {
    const { store, segments, settings, recording } = this.#annotator;
    /** @param {{label_name: string | null, channel: number}} box */
    const isVoice = ({ label_name, channel }) => label_name === VOICE && channel === settings.values.channel;
    const boxed = store.calls.filter(({ lead, status }) => isVoice(lead) && status !== "rejected");
    const voices = [
      ...boxed.map(({ lead }) => ({ ...lead, sure: true })),
      ...store.proposals.filter(isVoice).map((each) => ({ ...each, sure: false })),
    ];
    const breaks_s = this.#breaks?.url === this.#url ? this.#breaks.times_s : [];
    const all = offersFrom(
      voices,
      breaks_s,
      segments.all.map(({ start_s }) => start_s),
    );
    if (store.loaded && !this.#asked.has(this.#url) && (all.length || recording.tape)) {
      this.#asked.add(this.#url);
      void this.findBreaks();
    }
    if (JSON.stringify(all) === JSON.stringify(this.all)) return;
    this.all = all;
    this.changed.emit();
  }
}

/** @param {Offer} offer */
export function reasonFor({ voice, isBreak }) {
  return [voice && "a voice", isBreak && "a change of background"].filter(Boolean).join(" and ");
}

/**
 * Draws cuts as solid lines, offered ones as dashed lines, and announcements as bars along the top.
 * @param {Annotator} annotator @param {Announcements} announcements
 */
export function markTape({ stage, overview, segments, settings, may }, announcements) {
  /** @param {boolean} tagged @returns {import("../../toolkit/canvas/surface.js").Layer} */
  const layer = (tagged) => ({
    order: tagged ? 32 : 55,
    draw(context, scale) {
      const voices = announcements.all.flatMap(({ voice }) => voice ?? []);
      drawMarks(context, scale, voices, 0, tagged ? 4 : 8, () => INK.other);
      const offered = may.cut ? announcements.all.filter(({ isCut }) => !isCut) : [];
      const lines = [
        ...segments.all
          .slice(1)
          .map((each) => ({ at_s: each.start_s, cut: true, tag: `${describe(each, settings.values.channel)} ›` })),
        ...offered.map(({ at_s }) => ({ at_s, cut: false, tag: "Cut here?" })),
      ].sort((one, other) => one.at_s - other.at_s);
      let free = 0;
      for (const { at_s, cut, tag } of lines) {
        const x = Math.round(scale.x(at_s));
        if (x < 0 || x > scale.width) continue;
        context.setLineDash(cut ? [] : [4, 4]);
        context.beginPath();
        context.moveTo(x, 0);
        context.lineTo(x, scale.height);
        strokeWithEdge(context, cut ? INK.plain : INK.other, cut ? 2 : 1.5);
        context.setLineDash([]);
        if (tagged && x >= free)
          free = x + drawTag(context, tag, x, scale.height - TAG_HEIGHT - 8, cut ? INK.plain : INK.other);
      }
    },
  });
  /** A tap on an offer's tag plays it. @type {import("../../toolkit/canvas/surface.js").Layer["tap"]} */
  const tap = ({ x, y }, reach) => {
    const { scale } = stage;
    /** @param {Offer} offer */
    const isHit = ({ at_s, isCut }) => !isCut && x >= scale.x(at_s) - reach && x <= scale.x(at_s) + OFFER_TAG_PX;
    const hit = may.cut && y >= scale.height - TAG_HEIGHT - 8 - reach && announcements.all.find(isHit);
    if (hit) announcements.play(hit);
    return Boolean(hit);
  };
  stage.add({ order: 55, draw() {}, tap });
  stage.add(layer(true), segments.changed, announcements.changed);
  overview.add(layer(false), segments.changed, announcements.changed);
}
