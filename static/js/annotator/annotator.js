import { find } from "../dom.js";
import { Commands } from "./commands.js";
import { CallPanel } from "./panels/call-panel.js";
import { Settings } from "./settings.js";
import { Player } from "./sound/player.js";
import { readAddress } from "./view/address.js";
import { reveal } from "./view/scale.js";
import { Spectrogram } from "./view/spectrogram.js";
import { Surface } from "./view/surface.js";
import { Viewport } from "./view/viewport.js";
import { AnalysisWatch } from "./work/analysis.js";
import { Editor } from "./work/editor.js";
import { Labeller } from "./work/labelling.js";
import { Outbox } from "./work/outbox.js";
import { Selection } from "./work/selection.js";
import { Store } from "./work/store.js";
import { sendChange, Sync } from "./work/sync.js";
import { Vocabulary } from "./work/vocabulary.js";

/** @import {Annotation, Band, Label, Person, Recording} from "./types.js" */
/** @typedef {{annotate: boolean, verify: boolean}} Rights What the person may do on this recording. */

const SAY_FOR_MS = 3000;
const FIRST_PICTURE_MS = 800;

/**
 * What the features of the page share. A feature is a function of this, listed in main.js. It can add a layer to the
 * `stage` or the `overview`, keys and buttons to the `commands`, and a section to the selected call's `panel`.
 */
export class Annotator {
  #sayTimer = 0;

  /** @param {{recording: Recording, person: Person | null, labels: Label[], may: Rights}} page */
  constructor({ recording, person, labels, may }) {
    this.recording = recording;
    this.vocabulary = new Vocabulary(labels, recording.collection.id);
    this.username = person?.username ?? "";
    this.may = may;

    const address = readAddress(location.search);
    this.settings = new Settings(person);
    const channel = address.channel ?? this.settings.values.channel;
    this.settings.show({ channel: channel <= recording.channels ? channel : 1 });

    const whole = { start_s: 0, end_s: recording.duration_s };
    const limits = { duration_s: recording.duration_s, nyquist_hz: recording.rate / 2 };
    this.viewport = new Viewport({ ...(address.span ?? whole), ...(address.band ?? this.usualBand()) }, limits);
    this.spectrogram = new Spectrogram(recording, this.viewport, this.settings);
    this.stage = new Surface(find("#stage", HTMLCanvasElement), () => this.viewport.view);
    this.stage.add(this.spectrogram, this.spectrogram.changed, this.viewport.changed);
    /** Settles once the first picture is up, or is slow. What can wait should, as a browser has few connections. */
    this.firstPicture = new Promise((resolve) => {
      this.stage.painted.on(() => this.spectrogram.complete && resolve(null));
      setTimeout(resolve, FIRST_PICTURE_MS);
    });
    this.overview = new Surface(find("#overview", HTMLCanvasElement), () => ({ ...whole, ...this.usualBand() }));
    this.player = new Player(recording, this.settings, this.viewport);

    this.outbox = new Outbox(this.username, localStorage, (change) => sendChange(this.username, change));
    this.store = new Store(recording.id, this.username, this.outbox);
    this.sync = new Sync(recording.id, this.username, this.store, this.outbox, this.viewport);
    this.editor = new Editor(recording.id, this.store, this.outbox);
    this.selection = new Selection(this.store);
    this.analysis = new AnalysisWatch(this.selection, this.store);
    this.sync.reconnected.on(() => this.analysis.state === "failed" && this.analysis.retry());
    this.labeller = new Labeller(this);

    this.commands = new Commands();
    this.panel = new CallPanel(this.selection);
    for (const { changed } of [this.selection, this.settings, this.analysis]) changed.on(() => this.commands.refresh());
  }

  /** The frequency range that the person has chosen for recordings like this one. @returns {Band} */
  usualBand() {
    const [low_hz, high_hz] = this.settings.values.bands[this.recording.rate] ?? [0, this.recording.default_high_hz];
    return { low_hz, high_hz };
  }

  /** Selects a call and brings it into view. @param {Annotation} call */
  goTo(call) {
    if (call.channel !== this.settings.values.channel) this.settings.show({ channel: call.channel });
    this.selection.select(call.id);
    this.viewport.glide(reveal(this.viewport.target, call));
  }

  /** Shows a passing remark, which screen readers speak. @param {string} text */
  say = (text) => {
    const remark = find("#remark", HTMLElement);
    remark.textContent = text;
    clearTimeout(this.#sayTimer);
    this.#sayTimer = setTimeout(() => (remark.textContent = ""), SAY_FOR_MS);
  };
}
