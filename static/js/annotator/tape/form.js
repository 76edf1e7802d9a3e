/** The form in which an expert fills in one part. */

import { request } from "../../toolkit/api.js";
import { element, find } from "../../toolkit/dom.js";
import { formatTime } from "../../toolkit/format.js";
import { withQuery } from "../../toolkit/urls.js";
import { readSpeed, readStart, spellSpeed, spellStart } from "./typing.js";
import { factsOf } from "./words.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Announcements} from "./announcements.js" */
/** @import {Segment} from "./segments.js" */

const PRECISIONS = {
  second: "",
  day: ": the day, with no time",
  month: ": the month only",
  year: ": the year only",
  "": "",
};
const BEGINNING_S = 20;
/** Hum tells a speed no better than this. */
const NEGLIGIBLE = 0.002;

export class PartForm {
  #form = find("#part-form", HTMLFormElement);
  #start = find("[name=start]", HTMLInputElement, this.#form);
  #speed = find("[name=speed]", HTMLInputElement, this.#form);
  #pods = find("[name=log_pods]", HTMLInputElement, this.#form);
  #notes = find("[name=log_notes]", HTMLTextAreaElement, this.#form);
  #trouble = find("#part-trouble", HTMLElement);
  /** @type {HTMLInputElement[]} */
  #stations = [];
  /** The part as it was when the form was opened, and its file. @type {{part: Segment, recording: number} | null} */
  #seen = null;
  /** A colleague's values that the person has been warned of. */
  #warned = "";
  #annotator;
  #announcements;

  /** @param {Annotator} annotator @param {Announcements} announcements */
  constructor(annotator, announcements) {
    this.#annotator = annotator;
    this.#announcements = announcements;
    this.#form.addEventListener("input", () => this.#explain());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
    this.#form.addEventListener("keydown", (event) => event.key === "Escape" && this.#close());
    find("#part-cancel", HTMLElement).addEventListener("click", () => this.#close());
    find("#part-play", HTMLElement).addEventListener("click", () => this.#play());
  }

  /** Whether it holds typing that is not saved. */
  get isInUse() {
    return Boolean(this.#seen) && Object.keys(this.#typed() ?? { mistyped: true }).length > 0;
  }

  /** @param {Segment} part @param {Partial<Segment>} typed values to show in place of the part's own */
  open(part, typed = {}) {
    const { recording, say } = this.#annotator;
    if (this.isInUse) {
      say("Save or cancel the part that you are filling in first.");
      return this.#start.focus();
    }
    const seen = (this.#seen = { part, recording: recording.id });
    const { start, stations, speed, log_pods, log_notes } = { ...part, ...typed };
    find("#part-title", HTMLElement).textContent = `${formatTime(part.start_s, 0)} to ${formatTime(part.end_s, 0)}`;
    [this.#start.value, this.#speed.value] = [spellStart(start), speed === 1 ? "" : String(speed)];
    [this.#pods.value, this.#notes.value] = [log_pods, log_notes];
    this.#stations = part.stations.map((_, place) =>
      element("input", { value: stations[place], list: "station-names", maxlength: 100 }),
    );
    const name = (/** @type {number} */ place) => (stations.length > 1 ? `Station, channel ${place + 1} ` : "Station ");
    find("#part-stations", HTMLElement).replaceChildren(
      ...this.#stations.map((input, place) => element("label", {}, name(place), input)),
    );
    [this.#trouble.hidden, this.#form.hidden, this.#warned] = [true, false, ""];
    this.#explain();
    this.#start.focus();
    void this.#announcements.findBreaks().then(() => {
      const names = this.#knownStations().map((each) => new Option(each));
      find("#station-names", HTMLElement).replaceChildren(...names);
    });
    void this.#offerSpeed(seen);
  }

  #close() {
    [this.#seen, this.#form.hidden] = [null, true];
    this.#annotator.stage.canvas.focus({ preventScroll: true });
  }

  #knownStations() {
    const here = this.#annotator.segments.all.flatMap(({ stations }) => stations);
    return [...new Set([...this.#announcements.stations, ...here])].filter(Boolean);
  }

  #play() {
    const { files, player } = this.#annotator;
    if (!this.#seen || !files.open(this.#seen.recording)) return;
    const { start_s, end_s } = this.#seen.part;
    player.play({ start_s, end_s: Math.min(end_s, start_s + BEGINNING_S), low_hz: null, high_hz: null });
  }

  /** Says under each field how it is understood. */
  #explain() {
    const [start, speed] = [readStart(this.#start.value), readSpeed(this.#speed.value)];
    this.#start.setCustomValidity(typeof start === "string" ? start : "");
    this.#speed.setCustomValidity(typeof speed === "string" ? speed : "");
    const isLocal = typeof start !== "string" && /T[\d:.]+$/.test(start.iso);
    const known = this.#knownStations().map((name) => name.toLowerCase());
    const fresh = this.#stations
      .map(({ value }) => value.trim())
      .filter((name) => name && !known.includes(name.toLowerCase()));
    const lines = {
      start:
        typeof start === "string" ? start : start.words + (isLocal ? this.#clockWords() : PRECISIONS[start.precision]),
      speed: typeof speed === "string" ? speed : speed === 1 ? "" : `The file plays ${spellSpeed(speed)}.`,
      stations: fresh.length ? `A new station: ${fresh.join(", ")}` : "",
    };
    for (const [name, line] of Object.entries(lines)) find(`#part-${name}-read`, HTMLElement).textContent = line;
  }

  /** A station that is new, or not named, has its collection's clock. */
  #clockWords() {
    const name = this.#stations[0].value.trim().toLowerCase();
    if (name === this.#seen?.part.stations[0].toLowerCase()) return `, on the clock of ${this.#seen.part.time_zone}`;
    const isKnown = this.#knownStations().some((each) => each.toLowerCase() === name);
    return isKnown ? ", on the station’s clock" : `, on the clock of ${this.#annotator.recording.collection.time_zone}`;
  }

  /** @param {{part: Segment, recording: number}} seen */
  async #offerSpeed(seen) {
    const line = find("#part-hum", HTMLElement);
    line.textContent = "Listening for mains hum…";
    const query = { start: seen.part.start_s, end: seen.part.end_s, channel: this.#annotator.settings.values.channel };
    const hum = await request("GET", withQuery(`/api/recordings/${seen.recording}/hum/`, query)).catch(
      (error) => error,
    );
    if (seen !== this.#seen) return;
    if (hum instanceof Error) return void (line.textContent = `Its hum could not be measured. ${hum.message}`);
    if (!hum.speed) return void (line.textContent = "No clear mains hum tells its speed.");
    const heard = `Hum at ${hum.heard_hz.toFixed(1)} Hz`;
    if (Math.abs(hum.speed - seen.part.speed) < NEGLIGIBLE) return void (line.textContent = `${heard} agrees.`);
    const use = () => {
      this.#speed.value = String(hum.speed);
      this.#explain();
    };
    const meaning = `${heard}: if that is ${hum.mains_hz} Hz mains, the file plays ${spellSpeed(hum.speed)}. `;
    line.replaceChildren(
      meaning,
      element("button", { type: "button", class: "small", onclick: use }, `Use ${hum.speed}`),
    );
  }

  /** The fields that the person has changed, or null if one cannot be read. @returns {Partial<Segment> | null} */
  #typed() {
    const [start, speed] = [readStart(this.#start.value), readSpeed(this.#speed.value)];
    if (!this.#seen || typeof start === "string" || typeof speed === "string") return null;
    const { part } = this.#seen;
    const stations = this.#stations.map(({ value }) => value.trim());
    const fields = { stations, speed, log_pods: this.#pods.value.trim(), log_notes: this.#notes.value.trim() };
    const changed = Object.entries(fields).filter(([name, value]) => String(value) !== String(Reflect.get(part, name)));
    const isRedated = start.words !== (spellStart(part.start) || "Undated");
    return { ...Object.fromEntries(changed), ...(isRedated && { start: start.iso }) };
  }

  #save() {
    const { segments, files, say } = this.#annotator;
    const [fields, start] = [this.#typed(), readStart(this.#start.value)];
    if (!this.#seen || !fields || typeof start === "string") return;
    const { part, recording } = this.#seen;
    files.open(recording);
    const now = segments.at(part.start_s);
    if (now.start_s !== part.start_s)
      return this.#warn("This part is now joined to the one before. Cut it again, and then save.");
    const others = Object.keys(fields).filter(
      (name) => String(Reflect.get(now, name)) !== String(Reflect.get(part, name)),
    );
    const theirs = factsOf(Object.fromEntries(others.map((name) => [name, Reflect.get(now, name)])));
    const words = theirs.map(({ name, value }) => `${name} ${value || "none"}`).join("; ");
    if (words && words !== this.#warned) {
      this.#warned = words;
      return this.#warn(`Meanwhile it has been given ${words}. Save again to replace that with yours.`);
    }
    this.#close();
    if (!Object.keys(fields).length) return;
    segments.fill(now, fields, start.words);
    say(`The part from ${formatTime(part.start_s, 0)} is filled in.`);
  }

  /** @param {string} text */
  #warn(text) {
    [this.#trouble.textContent, this.#trouble.hidden] = [text, false];
  }
}
