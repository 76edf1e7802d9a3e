/** A contour heard as a tone, to compare with the call. */

import { claimPlayer } from "../../toolkit/player.js";
import { runs, VOICES } from "./edits.js";

/** @import {Contour, Span} from "../../toolkit/types.js" */

const LEVEL = 0.15;
const FADE_S = 0.004;
const HIGHEST_AUDIBLE_HZ = 20_000;
/** Each voice's waveform. Small speakers cannot play a low pulse rate, but its harmonics carry the pitch. */
const WAVES = /** @type {const} */ ({ low: "sawtooth", high: "sine" });

/** @type {AudioContext | null} */
let playing = null;

export function stopTone() {
  void playing?.close();
  playing = null;
}

/**
 * Plays, or stops if it is playing, and says whether there was anything to hear.
 * @param {Contour} contour @param {Span} span @param {number} speed of the tape
 */
export function toggleTone(contour, { start_s, end_s }, speed) {
  if (playing) {
    stopTone();
    return true;
  }
  const stretches = VOICES.flatMap((voice) => {
    const audible = contour[voice].filter(([at_s, hz]) => at_s >= start_s && at_s <= end_s && hz < HIGHEST_AUDIBLE_HZ);
    return runs(audible).map((run) => ({
      voice,
      run: run.map(([at_s, hz]) => [(at_s - start_s) * speed, hz / speed]),
    }));
  });
  if (!stretches.length) return false;
  claimPlayer(stopTone);
  const audio = (playing = new AudioContext());
  const offset_s = audio.currentTime + 0.05;
  let sounding = stretches.length;
  for (const { voice, run } of stretches) {
    const [from_s, to_s] = [run[0][0] + offset_s, run[run.length - 1][0] + offset_s];
    const oscillator = new OscillatorNode(audio, { type: WAVES[voice] });
    const volume = new GainNode(audio, { gain: 0 });
    oscillator.frequency.setValueAtTime(run[0][1], 0);
    for (const [seconds, hertz] of run) oscillator.frequency.linearRampToValueAtTime(hertz, seconds + offset_s);
    volume.gain.setTargetAtTime(LEVEL, from_s, FADE_S).setTargetAtTime(0, to_s, FADE_S);
    oscillator.connect(volume).connect(audio.destination);
    oscillator.onended = () => --sounding || playing !== audio || stopTone();
    oscillator.start(from_s);
    oscillator.stop(to_s + 10 * FADE_S);
  }
  return true;
}
