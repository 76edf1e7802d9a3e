/** The player's score, skill and place on the leaderboard. */

import { request } from "../toolkit/api.js";
import { element, find, pageData } from "../toolkit/dom.js";

/** @type {import("./rounds.js").Player} */
export let player = pageData("player");

const sheet = find("#standings", HTMLDialogElement);
const listed = find("#listed", HTMLInputElement);
const place = find("#place", HTMLElement);

/** @param {import("./rounds.js").Player} latest */
export function showPlayer(latest) {
  const [score, streak] = [find("#score", HTMLElement), find("#streak", HTMLElement)];
  if (latest.score > player.score && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    score.parentElement?.animate({ scale: [1, 1.2, 1] }, 300);
  }
  player = latest;
  score.textContent = player.score.toLocaleString("en");
  streak.hidden = player.streak < 2;
  streak.textContent = `${player.streak} checks in a row`;
}

/** @param {{listed?: boolean, taught?: boolean}} changes */
export async function changePlayer(changes) {
  showPlayer(await request("PATCH", "/api/game/player/", changes));
}

/** @param {import("./rounds.js").Skill | null} skill */
function describeSkill(skill) {
  if (!skill) return "Your skill shows here after your first check.";
  const [mean, low, high] = [skill.mean, skill.low, skill.high].map((share) => Math.round(share * 100));
  const checks = `${skill.probes} check${skill.probes === 1 ? "" : "s"}`;
  const advice = skill.heeded ? "" : " Your votes will count once you get more checks right. Practice helps!";
  return `Going by ${checks}, you are right about ${mean}% of the time (likely ${low} to ${high}%).${advice}`;
}

async function fill() {
  /** @type {{leaders: {username: string, score: number}[], place: number, votes: number, settled: number}} */
  const standings = await request("GET", "/api/game/standings/");
  const figures = { points: player.score, votes: standings.votes, "calls settled": standings.settled };
  find("#figures", HTMLElement).replaceChildren(
    ...Object.entries(figures).map(([name, figure]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, figure.toLocaleString("en"))),
    ),
  );
  const leaders = find("#leaders", HTMLElement);
  leaders.replaceChildren(
    ...standings.leaders.map(({ username, score }) => {
      const rank = standings.leaders.findIndex((other) => other.score === score) + 1;
      const cells = [String(rank), username, score.toLocaleString("en")].map((text) => element("span", {}, text));
      return element("li", { "aria-current": username === leaders.dataset.me && "true" }, ...cells);
    }),
  );
  const yours = `You ${player.listed ? "are" : "would be"} number ${standings.place}.`;
  place.textContent = standings.leaders.length ? yours : "Nobody has joined yet. Be the first!";
}

/** @param {Error} error */
function showFailure(error) {
  listed.checked = player.listed;
  place.textContent = error.message;
}

find("#open-standings", HTMLButtonElement).addEventListener("click", () => {
  listed.checked = player.listed;
  find("#skill", HTMLElement).textContent = describeSkill(player.skill);
  sheet.showModal();
  fill().catch(showFailure);
});
listed.addEventListener("change", () => changePlayer({ listed: listed.checked }).then(fill).catch(showFailure));
showPlayer(player);
