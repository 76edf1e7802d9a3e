import { userHeaders, request } from "../toolkit/api.js";
import { Signal } from "../toolkit/signal.js";

/** @import {Person} from "../toolkit/types.js" */

const PUBLIC_KEY = "orchive.preferences";
const SAVE_AFTER_MS = 400;

export const DISPLAY_DEFAULTS = {
  colour_map: "magma",
  /** The level that is drawn darkest, in decibels above the recording's usual background. */
  floor_db: 0,
  /** How many decibels the colours span. */
  range_db: 42,
  flatten: true,
  /** The analysis window, as a multiple of the one that suits the recording's sample rate. */
  window_factor: 1,
  /** The frequency range to open with, by sample rate. @type {Record<string, [number, number]>} */
  bands: {},
};

const DEFAULTS = {
  ...DISPLAY_DEFAULTS,
  channel: 1,
  gain_db: 0,
  contours: true,
  suggestions: true,
  wide: false,
  proposal_threshold: 0.5,
  other_sounds: false,
};

/** @typedef {typeof DEFAULTS} Preferences */

/** How a person likes to see and hear recordings. It follows an account everywhere, and a visitor in one browser. */
export class Settings {
  changed = new Signal();
  /** @type {Partial<Preferences>} */
  #unsaved = {};
  #timer = 0;
  #person;

  /** @param {Person | null} person @param {Partial<Preferences>} fixed by a campaign, whatever the person chooses */
  constructor(person, fixed = {}) {
    this.fixed = fixed;
    this.#person = person;
    const stored = person?.preferences ?? JSON.parse(localStorage.getItem(PUBLIC_KEY) ?? "{}");
    const usable = Object.entries(DEFAULTS).map(([name, usual]) => [
      name,
      stored[name] !== null && typeof stored[name] === typeof usual ? stored[name] : usual,
    ]);
    /** @type {Preferences} */
    this.values = Object.assign(Object.fromEntries(usable), fixed);
    addEventListener("pagehide", () => this.#save());
  }

  /** Changes settings on this page alone. @param {Partial<Preferences>} values */
  show(values) {
    this.values = { ...this.values, ...values, ...this.fixed };
    this.changed.emit();
  }

  /** Changes settings and remembers them. @param {Partial<Preferences>} values */
  choose(values) {
    this.show(values);
    Object.assign(this.#unsaved, values);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), SAVE_AFTER_MS);
  }

  #save() {
    const preferences = this.#unsaved;
    if (!Object.keys(preferences).length) return;
    this.#unsaved = {};
    if (this.#person) {
      const options = { keepalive: true, headers: userHeaders(this.#person.username) };
      request("PATCH", "/api/me/", { preferences }, options).catch(() => {
        this.#unsaved = { ...preferences, ...this.#unsaved };
      });
    } else {
      const stored = JSON.parse(localStorage.getItem(PUBLIC_KEY) ?? "{}");
      localStorage.setItem(PUBLIC_KEY, JSON.stringify({ ...stored, ...preferences }));
    }
  }
}
