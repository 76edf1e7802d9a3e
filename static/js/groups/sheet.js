/** One group's calls as pictures that play. It knows which of them the expert has really had before their eyes. */

import { card, toggleCard } from "../toolkit/calls/cards.js";
import { element, find } from "../toolkit/dom.js";
import { formatTime } from "../toolkit/format.js";
import { keyName } from "../toolkit/page/keys.js";

/** @import {Member, Sheet} from "./types.js" */

/** @type {Record<string, string[]>} */
const HEADINGS = {
  typical: ["Most typical", ""],
  doubtful: ["Most doubtful", ""],
  random: ["At random", "Strays here give the error rate of the calls that you do not see."],
  verified: ["Verified", "Another name corrects them all."],
  rejected: ["Not calls", "Another name corrects them all."],
};
/** The parts whose calls have the verdict of the group's name. */
export const JUDGED = ["verified", "rejected"];
const SHARE_IN_VIEW = 0.6;

/** @param {Member} member @param {...Node} more */
export function memberCard(member, ...more) {
  const where = { href: member.page, target: "_blank", title: `Open ${member.recording_name}` };
  return card({ ...member, label_name: null }, ...more, element("a", where, formatTime(member.start_s).split(".")[0]));
}

export class SheetView {
  /** @type {{member: Member, part: string, figure: HTMLElement, tick: HTMLInputElement}[]} */
  #tiles = [];
  #laidOut = "";
  /** @type {WeakSet<Element>} */
  #inView = new WeakSet();
  #watcher = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.intersectionRatio >= SHARE_IN_VIEW && this.#inView.add(entry.target)),
    // The bar at the foot covers this much.
    { threshold: SHARE_IN_VIEW, rootMargin: "0px 0px -48px 0px" },
  );
  #holder;
  #onDrop;

  /** @param {HTMLElement} holder @param {(member: Member, dropped: boolean) => void} onDrop */
  constructor(holder, onDrop) {
    this.#holder = holder;
    this.#onDrop = onDrop;
    document.addEventListener("keydown", (event) => this.#walk(event));
  }

  /** Shows a message in place of calls. @param {...(Node | string)} words */
  say(...words) {
    [this.#tiles, this.#laidOut] = [[], ""];
    this.#holder.replaceChildren(element("p", { class: "empty" }, ...words));
  }

  /** @param {Sheet} sheet @param {(member: Member) => boolean} isDropped */
  show({ parts }, isDropped) {
    const layout = JSON.stringify(parts, (name, value) => (name === "dropped" ? undefined : value));
    if (layout !== this.#laidOut) this.#layOut(parts);
    this.#laidOut = layout;
    const members = Object.values(parts).flat();
    this.#tiles.forEach(({ tick }, place) => (tick.checked = isDropped(members[place])));
  }

  /** The calls whose pictures have loaded and have been on the screen, as the server wants them. */
  shown() {
    return this.#tiles
      .filter(({ figure }) => this.#inView.has(figure) && find("img", HTMLImageElement, figure).naturalWidth)
      .map(({ member: { call, key, status }, part }) => ({ call, key, status, random: part === "random" }));
  }

  toggleFocused() {
    this.#focused()?.tick.click();
  }

  playFocused() {
    const tile = this.#focused() ?? this.#tiles[0];
    if (tile) toggleCard(find(".playable", HTMLElement, tile.figure));
  }

  #focused() {
    return this.#tiles.find(({ figure }) => figure.contains(document.activeElement));
  }

  /** @param {Sheet["parts"]} parts */
  #layOut(parts) {
    // A tile that stays keeps having been seen.
    const former = new Map(this.#tiles.map((tile) => [JSON.stringify([tile.part, tile.member.picture]), tile]));
    this.#watcher.disconnect();
    this.#tiles = [];
    const sections = Object.entries(parts).flatMap(([part, members]) => {
      if (!members.length) return [];
      const figures = members.map((member) => {
        const onchange = (/** @type {any} */ event) => this.#onDrop(member, event.target.checked);
        const tick = element("input", { type: "checkbox", disabled: JUDGED.includes(part), onchange });
        const figure = memberCard(member, element("label", { hidden: JUDGED.includes(part) }, tick, "Stray"));
        const old = former.get(JSON.stringify([part, member.picture]));
        if (old && this.#inView.has(old.figure)) this.#inView.add(figure);
        find("img", HTMLImageElement, figure).loading = "eager";
        this.#tiles.push({ member, part, figure, tick });
        this.#watcher.observe(figure);
        return figure;
      });
      const [title, note] = HEADINGS[part];
      const heading = element("h3", {}, `${title} `, element("span", { class: "muted" }, note));
      return [heading, element("div", { class: "cards" }, ...figures)];
    });
    this.#holder.replaceChildren(...sections);
    if (!sections.length) this.say("Every call of this group has been decided on.");
  }

  /** @param {KeyboardEvent} event */
  #walk(event) {
    const cards = this.#holder.querySelector(".cards");
    const typing = document.activeElement?.matches("select, input:not([type=checkbox]), dialog *");
    if (!cards || event.defaultPrevented || typing) return;
    const columns = getComputedStyle(cards).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[keyName(event) ?? ""];
    if (!step) return;
    event.preventDefault();
    const from = this.#focused();
    const to = this.#tiles[from ? this.#tiles.indexOf(from) + step : 0];
    if (to) find(".playable", HTMLElement, to.figure).focus();
  }
}
