/** Getting rounds from the site, always one ahead. */

import { poll } from "../toolkit/polling.js";
import { request } from "../toolkit/api.js";

/**
 * @typedef {"left" | "right" | "neither" | "not_sure"} Choice
 * @typedef {{picture: string, sound: string, duration_s: number}} Media
 * @typedef {{id: string | null, call: Media, left: Media, right: Media, simulated: boolean, credits: string[]}} Round
 * @typedef {{call: string | null, left: string, right: string}} Types
 * @typedef {{round: Round | null, types?: Types, why_not?: string | null}} Deal Only practice comes with its types.
 * @typedef {{mean: number, low: number, high: number, probes: number, heeded: boolean}} Skill
 * @typedef {{score: number, streak: number, skill: Skill | null, listed: boolean, taught: boolean}} Player
 * @typedef {{choice: Choice, types: Types, points: number, settled_as?: string | null, player?: Player}} Feedback
 */

export class RoundSource {
  /** @type {Promise<Deal | null> | null} */
  #ahead = null;
  #fetch;

  /** @param {(holding: string | null) => Promise<Deal>} fetch */
  constructor(fetch) {
    this.#fetch = fetch;
  }

  /** @param {string | null} [holding] The round on show. */
  prefetch(holding = null) {
    this.#ahead ??= this.#fetch(holding).catch(() => null);
  }

  /** The next round. A prefetch that failed or found nothing is tried again. */
  async take() {
    const ahead = this.#ahead;
    this.#ahead = null;
    const deal = await ahead;
    return deal?.round ? deal : this.#fetch(null);
  }

  /** Drops the prefetched round, as after leaving one unanswered, which the site will deal again first. */
  forget() {
    this.#ahead = null;
  }
}

export const realRounds = new RoundSource(async (holding) => {
  /** @returns {Promise<Deal | undefined>} */
  const ask = () =>
    request("POST", "/api/game/rounds/", { holding }).then((deal) => (deal.why_not === "preparing" ? undefined : deal));
  // The first failure is the player's to see.
  return (await ask()) ?? poll(ask, { first_ms: 300, longest_ms: 3000 });
});

/** On a drill's page, the way out of it. */
export const drill = /** @type {HTMLElement | null} */ (document.querySelector("#leave-drill"));

export const practiceRounds = new RoundSource(() =>
  request("GET", drill ? `/api/game/drill/${location.search}` : "/api/game/practice/"),
);

/**
 * @param {Deal} deal
 * @param {Choice} choice
 * @returns {Promise<Feedback>}
 */
export async function answer({ round, types }, choice) {
  if (types) return { choice, types, points: 0 };
  return request("PUT", `/api/game/rounds/${round?.id}/answer/`, { choice });
}
