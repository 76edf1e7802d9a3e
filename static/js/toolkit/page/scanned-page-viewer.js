/** A scanned page that can be zoomed, dragged and turned. */

import { element } from "../dom.js";
import { keyName } from "./keys.js";

const MOST_ZOOM = 16;
const ZOOM_STEP = 1.5;

export class PageViewer {
  /** 1 fits the page's width. */
  #zoom = 1;
  #quarterTurns = 0;
  #image = element("img", { draggable: "false" });
  #trouble = element("p", { class: "notice bad", hidden: true }, "This page could not be loaded.");
  /** What scrolls. */
  sheet = element("div", { class: "page-sheet", tabindex: 0, role: "group", "aria-label": "The page. Plus and minus zoom it." });

  constructor() {
    this.sheet.append(this.#trouble, element("div", {}, this.#image));
    /** @param {string} text @param {string} name @param {() => void} onclick */
    const button = (text, name, onclick) =>
      element("button", { type: "button", class: "small quiet", title: name, "aria-label": name, onclick }, text);
    this.buttons = [
      button("−", "Zoom out of the page", () => this.#zoomBy(1 / ZOOM_STEP)),
      button("+", "Zoom into the page", () => this.#zoomBy(ZOOM_STEP)),
      button("Fit", "Fit the page's width", () => this.#zoomBy(1 / this.#zoom)),
      button("Turn", "Turn the page", () => this.#turn(this.#quarterTurns + 1)),
    ];
    this.#image.addEventListener("load", () => this.#turn(0));
    this.#image.addEventListener("error", () => (this.#trouble.hidden = false));
    this.#listen();
  }

  /** @param {string} url @param {string} name */
  show(url, name) {
    if (this.#image.getAttribute("src") === url) return;
    this.#trouble.hidden = true;
    Object.assign(this.#image, { src: url, alt: `The scanned page ${name}` });
    this.sheet.scrollTo(0, 0);
  }

  #listen() {
    const { sheet } = this;
    sheet.addEventListener("wheel", (event) => {
      // A pinch on a trackpad comes as this too.
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoomBy(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / 100), event);
    });
    sheet.addEventListener("dblclick", (event) => this.#zoomBy(ZOOM_STEP ** 2, event));
    sheet.addEventListener("pointermove", (event) => {
      const isDrag = event.pointerType === "mouse" && event.buttons === 1 && event.target !== sheet;
      if (isDrag) sheet.scrollBy(-event.movementX, -event.movementY);
    });
    sheet.addEventListener("keydown", (event) => {
      const name = keyName(event) ?? "";
      const by = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[name];
      if (by) this.#zoomBy(by);
      // These are the page's keys here, and not the spectrogram's.
      if (by || /^(Arrow|Page|Home|End)/.test(name)) event.stopPropagation();
    });
  }

  /** Zooms, and keeps a point where it is: by default the middle. @param {number} factor @param {MouseEvent} [about] */
  #zoomBy(factor, about) {
    const { sheet } = this;
    const { left, top, width, height } = sheet.getBoundingClientRect();
    const [x, y] = about ? [about.clientX - left, about.clientY - top] : [width / 2, height / 2];
    const zoom = Math.max(1, Math.min(this.#zoom * factor, MOST_ZOOM));
    const by = zoom / this.#zoom;
    const to = { left: (sheet.scrollLeft + x) * by - x, top: (sheet.scrollTop + y) * by - y };
    this.#zoom = zoom;
    sheet.style.setProperty("--zoom", String(zoom));
    sheet.scrollTo(to);
  }

  /** @param {number} quarterTurns */
  #turn(quarterTurns) {
    this.#quarterTurns = quarterTurns % 4;
    const shape = this.#image.naturalWidth / this.#image.naturalHeight;
    const isSideways = quarterTurns % 2 === 1;
    this.sheet.style.setProperty("--shape", String(isSideways ? 1 / shape : shape));
    this.sheet.style.setProperty("--stretch", String(isSideways ? shape : 1));
    this.sheet.style.setProperty("--turn", `${90 * this.#quarterTurns}deg`);
  }
}
