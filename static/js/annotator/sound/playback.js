import { confine, speedParameter } from "../../toolkit/parts.js";
import { audio, playSound, stopSound } from "../../toolkit/player.js";
import { Signal } from "../../toolkit/signal.js";
import { audioUrl } from "../../toolkit/urls.js";
import { clamp, audioExtent, shift } from "../../toolkit/canvas/scale.js";

/** @import {Settings} from "../settings.js" */
/** @import {Bounds} from "../../toolkit/types.js" */
/** @import {Viewport} from "../view/viewport.js" */

/** The least sound that is played, so that an instant or a click can be heard. */
const SHORTEST_EXCERPT_S = 0.25;
/** How far past its end a file is asked for. The server joins on what follows, so the seam is not heard. */
const RUN_ON_S = 600;

/**
 * Plays the recording. The server makes the sound slower, louder or narrower; every `play` starts at once, as phones
 * require.
 */
export class Playback {
  /** It has started, stopped, begun to wait, or been given other options. */
  changed = new Signal();
  moved = new Signal();
  /** @type {Signal<string>} */
  failed = new Signal();
  playing = false;
  /** Whether it wants to play but has no sound yet. */
  waiting = false;
  options = { speed: 1, loop: false, bandOnly: false };
  /** The box being played, if it is not the whole recording. @type {Bounds | null} */
  box = null;
  /** What is loaded, and how its clock maps to the recording's. */
  #source = { url: "", start_s: 0, end_s: 0, speed: 1 };
  #cursor_s = 0;
  #files;
  #settings;
  #viewport;

  /** @param {import("../view/files.js").Files} files @param {Settings} settings @param {Viewport} viewport */
  constructor(files, settings, viewport) {
    this.#files = files;
    this.#settings = settings;
    this.#viewport = viewport;
    audio.addEventListener("waiting", () => this.playing && this.#report(true, true));
    audio.addEventListener("playing", () => this.playing && this.#report(true, false));
    for (const { changed } of [settings, files]) changed.on(() => this.#adapt());
    files.shifted.on((by_s) => {
      if (this.box) this.pause();
      this.#source = shift(this.#source, by_s);
      this.#cursor_s += by_s;
      this.changed.emit();
    });
  }

  /** Where the cursor is in the recording. */
  get position_s() {
    const { start_s, speed } = this.#source;
    return this.playing && audio.readyState ? start_s + audio.currentTime * speed : this.#cursor_s;
  }

  /** @param {Partial<Playback["options"]>} options */
  set(options) {
    Object.assign(this.options, options);
    this.#adapt();
    this.changed.emit();
  }

  /** Plays a box from its start or, without one, the recording from the cursor. @param {Bounds | null} box */
  play(box = null) {
    const from_s = this.position_s;
    this.box = box;
    this.#start(box ? this.#wanted().start_s : from_s);
  }

  pause() {
    if (this.playing) stopSound();
  }

  /** @param {number} seconds */
  seek(seconds) {
    const [first_s, last_s] = audioExtent(this.#viewport.limits);
    this.#cursor_s = clamp(seconds, first_s, last_s);
    this.box = null;
    if (this.playing) this.#start(this.#cursor_s);
    this.moved.emit();
  }

  #wanted(from_s = this.#cursor_s) {
    const { box } = this;
    const file = this.#files.at(box ? 0 : from_s);
    const { id, duration_s } = file.recording;
    const { speed, bandOnly } = this.options;
    const { channel, gain_db } = this.#settings.values;
    const margin_s = box ? Math.max(SHORTEST_EXCERPT_S * Math.min(speed, 1) - (box.end_s - box.start_s), 0) / 2 : 0;
    const part = this.#files.partAt(box?.start_s ?? from_s);
    const wanted = box
      ? {
          start_s: Math.max(box.start_s - margin_s, 0),
          end_s: Math.min(box.end_s + margin_s, Math.max(duration_s, box.end_s)),
        }
      : { start_s: file.start_s, end_s: file.end_s + (this.#files.others.length ? RUN_ON_S : 0) };
    // The server plays one part at a time, each at its own speed.
    const { start_s, end_s } = confine(wanted, part);
    const isWhole = !box && !this.#files.others.length && !file.recording.cuts.length;
    const excerpt = isWhole
      ? {}
      : { start: start_s - file.start_s, end: end_s - file.start_s, ...speedParameter(part.speed) };
    const { low_hz, high_hz } = box ?? this.#viewport.target;
    const band = bandOnly ? { low_hz, high_hz } : {};
    return {
      url: audioUrl(id, { channel, speed, gain_db, ...excerpt, ...band }),
      start_s,
      end_s,
      speed: speed / part.speed,
    };
  }

  /** Carries on from the same moment with the options as they are now. */
  #adapt() {
    if (!this.playing) return;
    audio.loop = this.options.loop && this.box !== null;
    if (this.#wanted(this.position_s).url !== this.#source.url) this.#start(this.position_s);
  }

  /** @param {number} from_s */
  #start(from_s) {
    const { url, start_s, speed } = (this.#source = this.#wanted(from_s));
    this.#cursor_s = from_s;
    playSound(url, this.#stopped, { from_s: (from_s - start_s) / speed, loop: this.options.loop && this.box !== null });
    this.#report(true, audio.readyState < audio.HAVE_FUTURE_DATA);
  }

  /** @param {boolean} failed */
  #stopped = (failed) => {
    // With no error, the browser has only refused to play before a person asks.
    if (failed && audio.error) this.failed.emit("The sound could not be loaded. Press play to try again.");
    const { position_s } = this;
    const [, last_s] = audioExtent(this.#viewport.limits);
    // The sound's own length is rounded, and must not leave the cursor just short of a cut.
    const next_s = Math.abs(position_s - this.#source.end_s) < 0.1 ? this.#source.end_s : position_s;
    const goesOn = (position_s > this.#cursor_s + 0.01 || next_s > position_s) && next_s < last_s - 0.01;
    if (!failed && !this.box && audio.ended && goesOn) return this.#start(next_s);
    this.#cursor_s = this.box && audio.ended ? this.box.start_s : this.position_s;
    this.#report(false, false);
    this.moved.emit();
  };

  /** @param {boolean} playing @param {boolean} waiting */
  #report(playing, waiting) {
    Object.assign(this, { playing, waiting });
    this.changed.emit();
  }
}
