import { find } from "../toolkit/dom.js";
import { Commands } from "../toolkit/page/commands.js";
import { CallPanel } from "./panels/call/call-panel.js";
import { files, firstPicture, page, settings, spectrogram, stage, usualBand, viewport, whole } from "./picture.js";
import { Playback } from "./sound/playback.js";
import { reveal } from "../toolkit/canvas/scale.js";
import { Surface } from "../toolkit/canvas/surface.js";
import { AnalysisWatch } from "./work/analysis.js";
import { Editor } from "./work/editor.js";
import { labFields } from "./work/lab-fields.js";
import { Labeller } from "./work/labeller.js";
import { outbox, steps, username } from "../toolkit/saving.js";
import { Selection } from "./work/selection.js";
import { Store } from "./work/store.js";
import { Segments } from "./tape/segments.js";
import { Feed } from "./work/feed.js";
import { Vocabulary } from "./work/vocabulary.js";

/** @import {Annotation} from "../toolkit/types.js" */
/** @import {BoxedCall} from "../toolkit/calls/boxed-calls.js" */

const SAY_FOR_MS = 3000;

/**
 * What the features of the page share. A feature is a function of this, listed in main.js. It can add a layer to the
 * `stage` or the `overview`, keys and buttons to the `commands`, and a section to the selected call's `panel`.
 */
export class Annotator {
  #sayTimer = 0;

  constructor() {
    const { recording, labels, may } = page;
    this.recording = recording;
    this.files = files;
    this.username = username;
    this.may = may;
    labFields.push(...page.fields);
    this.vocabulary = new Vocabulary(labels, recording.collection.id, page.campaign?.labels);

    this.settings = settings;
    this.usualBand = usualBand;
    this.viewport = viewport;
    this.spectrogram = spectrogram;
    this.stage = stage;
    this.firstPicture = firstPicture;
    this.overview = new Surface(find("#overview", HTMLCanvasElement), () => ({ ...whole(), ...usualBand() }));
    this.player = new Playback(files, this.settings, this.viewport);

    this.outbox = outbox;
    this.store = new Store(files, username, outbox);
    this.feed = new Feed(files, this.store, this.viewport, page.campaign?.proposals ?? true);
    this.segments = new Segments(files, outbox, steps, this.feed, page.segments);
    this.editor = new Editor(files, this.store, steps);
    steps.versionOf = (id) => this.store.saved(id)?.version ?? 0;
    this.selection = new Selection(this.store);
    this.analysis = new AnalysisWatch(this.selection, this.store);
    this.labeller = new Labeller(this);

    this.commands = new Commands();
    this.panel = new CallPanel(this.selection);
    for (const { changed } of [this.selection, this.settings, this.analysis]) changed.on(() => this.commands.refresh());
  }

  /** Selects a box and brings it into view. @param {Annotation} call */
  goTo(call) {
    if (call.channel !== this.settings.values.channel) this.settings.show({ channel: call.channel });
    this.selection.select(call.id);
    this.viewport.glide(reveal(this.viewport.target, call));
  }

  /** Goes to a volunteer's own box round a call, or else to the one that stands for it. @param {BoxedCall} call */
  goToCall({ lead, boxes }) {
    this.goTo((!this.may.verify && boxes.find(({ author }) => author === username)) || lead);
  }

  /** Shows a passing remark, which screen readers speak. @param {string} text */
  say = (text) => {
    const remark = find("#remark", HTMLElement);
    remark.textContent = text;
    clearTimeout(this.#sayTimer);
    this.#sayTimer = setTimeout(() => (remark.textContent = ""), SAY_FOR_MS);
  };
}
