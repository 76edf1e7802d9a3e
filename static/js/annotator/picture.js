/** The spectrogram alone. The page runs this first, so that tiles are on their way while the rest of it loads. */

import { find, pageData } from "../toolkit/dom.js";
import { Settings } from "./settings.js";
import { readAddress } from "./view/address.js";
import { Files } from "./view/files.js";
import { Spectrogram } from "./view/spectrogram.js";
import { Surface } from "../toolkit/canvas/surface.js";
import { Viewport } from "./view/viewport.js";

/** @import {Band, Label, Person, Recording} from "../toolkit/types.js" */

const FIRST_PICTURE_MS = 800;

/**
 * @type {{recording: Recording, neighbours: import("./view/files.js").Neighbours, person: Person | null,
 *   labels: Label[], fields: import("./work/lab-fields.js").LabField[],
 *   may: {annotate: boolean, verify: boolean, cut: boolean}, segments: import("./tape/segments.js").SavedSegments | null,
 *   campaign: import("./panels/recording/campaign.js").CampaignTerms | null}}
 */
export const page = pageData("annotator-data");
const { recording } = page;
const address = readAddress(location.search);

export const settings = new Settings(page.person, page.campaign?.suggestions === false ? { suggestions: false } : {});
const channel = address.channel ?? settings.values.channel;
settings.show({ channel: channel <= recording.channels ? channel : 1 });

/** The frequency range that the person has chosen for recordings like this one. @returns {Band} */
export function usualBand() {
  const [low_hz, high_hz] = settings.values.bands[recording.rate] ?? [0, recording.default_high_hz];
  return { low_hz, high_hz };
}

export const files = new Files(recording, page.neighbours);
settings.changed.on(() => files.follow(settings.values.channel));
files.follow(settings.values.channel);

export const whole = () => ({ start_s: 0, end_s: recording.duration_s });
export const viewport = new Viewport({ ...(address.span ?? whole()), ...(address.band ?? usualBand()) }, files.limits);
files.changed.on(() => viewport.rebase(files.limits));
files.shifted.on((by_s) => viewport.rebase(files.limits, by_s));
export const spectrogram = new Spectrogram(files, viewport, settings);
export const stage = new Surface(find("#stage", HTMLCanvasElement), () => viewport.view);
stage.add(spectrogram, spectrogram.changed, viewport.changed);

const painted = new Promise((resolve) => stage.painted.on(() => spectrogram.complete && resolve(null))).then(() =>
  performance.mark("first picture"),
);
/** Settles once the first picture is up, or is slow. What can wait should, as a browser has few connections. */
export const firstPicture = Promise.race([painted, new Promise((resolve) => setTimeout(resolve, FIRST_PICTURE_MS))]);
