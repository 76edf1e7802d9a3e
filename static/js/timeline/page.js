/** A deployment's timeline: the view, its gestures and address, and loading what it shows. */

import { keyName } from "../toolkit/page/keys.js";
import { clampSpan, iso, panned, zoomed } from "./clock.js";
import { LEFT, paint } from "./picture.js";

/** @import {Span} from "./clock.js" */
/** @import {CallBin, Layout, Picture} from "./picture.js" */

/** The shortest view. Closer than this, the annotator takes over. */
const SHORTEST_S = 60;
const SETTLE_MS = 80;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/**
 * @type {Layout & {first: number, last: number, from: number | null, to: number | null, longest: number,
 *   picture: string, marks: string, moment: string}}
 */
const data = JSON.parse(element("timeline-data").textContent ?? "");
const canvas = /** @type {HTMLCanvasElement} */ (element("timeline"));
const whole = { from: data.first, to: data.last };
const dates = new Intl.DateTimeFormat("en-GB", { timeZone: data.zone, dateStyle: "medium", timeStyle: "short" });

let view = whole;
/** @type {Picture | null} */
let picture = null;
/** @type {CallBin[]} */
let calls = [];
/** @type {(Span & {link: HTMLAnchorElement})[]} */
let encounters = [];
let loading = new AbortController();
let [timer, frame, changedAt] = [0, 0, 0];

function draw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    paint(canvas, view, picture, calls, data);
    element("span").textContent = dates.formatRange(view.from * 1000, view.to * 1000);
    for (const { from, to, link } of encounters) {
      const [left, right] = [Math.max(from, view.from), Math.min(to, view.to)];
      link.hidden = right < left;
      link.style.left = `${(100 * (left - view.from)) / (view.to - view.from)}%`;
      link.style.width = `${(100 * (right - left)) / (view.to - view.from)}%`;
    }
  });
}

/** @param {Span} span */
function show(span, waitMs = SETTLE_MS) {
  view = clampSpan(span, whole, [SHORTEST_S, data.longest]);
  changedAt = performance.now();
  draw();
  clearTimeout(timer);
  timer = setTimeout(load, waitMs);
}

/** @param {string} url @param {AbortSignal} signal */
async function get(url, signal) {
  const reply = await fetch(url, { signal });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply;
}

async function load() {
  loading.abort();
  loading = new AbortController();
  const [{ signal }, span] = [loading, view];
  const query = `from=${iso(span.from)}&to=${iso(span.to)}`;
  const width = Math.min(Math.max(canvas.clientWidth - LEFT, 1), 4096);
  history.replaceState(null, "", `?${query}`);
  for (const link of element("downloads").querySelectorAll("a")) {
    link.search = link.search.endsWith("titled=no") ? `${query}&titled=no` : query;
  }
  element("state").textContent = "Loading…";
  // The picture is of use without its marks.
  loadMarks(query, signal).catch(() => {});
  try {
    const reply = await get(`${data.picture}?${query}&width=${width}`, signal);
    const image = await createImageBitmap(await reply.blob());
    if (signal.aborted) return;
    picture = { ...span, image };
    element("state").textContent = "";
    draw();
  } catch {
    if (!signal.aborted) element("state").textContent = "This view could not be loaded. Move it to try again.";
  }
}

/** @param {string} query @param {AbortSignal} signal */
async function loadMarks(query, signal) {
  /** @typedef {{start: string, end: string}} Mark */
  /** @type {{calls: (Mark & {count: number, verified: number})[], encounters: (Mark & {url: string, title: string})[]}} */
  const marks = await (await get(`${data.marks}&${query}`, signal)).json();
  /** @param {Mark} mark */
  const spanOf = (mark) => ({ from: Date.parse(mark.start) / 1000, to: Date.parse(mark.end) / 1000 });
  calls = marks.calls.map((bin) => ({ ...spanOf(bin), count: bin.count, verified: Number(bin.verified) }));
  encounters = marks.encounters.map(({ url, title, ...mark }) => ({
    ...spanOf(mark),
    link: Object.assign(document.createElement("a"), { href: url, title, textContent: title, hidden: true }),
  }));
  element("encounters").replaceChildren(...encounters.map(({ link }) => link));
  draw();
}

/** @param {number} share of the view */
function listen(share) {
  location.assign(`${data.moment}&at=${iso(view.from + share * (view.to - view.from))}`);
}

/** Zooms the view. A fresh push at the closest view opens the annotator, but a wheel's momentum does not. */
function zoom(factor = 1, share = 0.5) {
  const length = view.to - view.from;
  if (factor >= 1 || length > SHORTEST_S + 0.01) {
    show(zoomed(view, Math.min(Math.max(factor, SHORTEST_S / length), data.longest / length), share));
  } else if (performance.now() - changedAt > 400) {
    listen(share);
  } else {
    element("state").textContent = "Zoom in once more to open the annotator.";
  }
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => show(panned(view, -0.25)),
  ArrowRight: () => show(panned(view, 0.25)),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  0: () => show(whole),
  Enter: () => listen(0.5),
};
for (const button of document.querySelectorAll("button")) {
  if (button.dataset.key) button.addEventListener("click", KEYS[button.dataset.key]);
}
addEventListener("keydown", (event) => {
  const name = keyName(event) ?? "";
  const taken = name === "Enter" ? "input, button, a, summary" : "input";
  if (!Object.hasOwn(KEYS, name) || (event.target instanceof Element && event.target.closest(taken))) return;
  event.preventDefault();
  KEYS[name]();
});

/** @param {MouseEvent} event */
const shareOf = (event) => (event.clientX - canvas.getBoundingClientRect().left - LEFT) / (canvas.clientWidth - LEFT);

canvas.addEventListener("dblclick", (event) => listen(shareOf(event)));
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(panned(view, (event.deltaX * pixels) / canvas.clientWidth));
    else zoom(Math.exp(event.deltaY * pixels * (event.ctrlKey ? 0.01 : 0.003)), shareOf(event));
  },
  { passive: false },
);

/** Where each pointer that is down lies, as a share of the view. @type {Map<number, number>} */
const pointers = new Map();
canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, shareOf(event));
});
canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
canvas.addEventListener("pointermove", (event) => {
  const [was, now] = [pointers.get(event.pointerId), shareOf(event)];
  if (was === undefined || was === now) return;
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, now);
  if (other === undefined) show(panned(view, was - now));
  else if (Math.min(Math.abs(was - other), Math.abs(now - other)) > 0.03) {
    zoom(Math.abs((was - other) / (now - other)), other);
  }
});

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
view = { from: data.from ?? whole.from, to: data.to ?? whole.to };
// It also reports the first size, which starts the page.
new ResizeObserver(() => show(view, picture ? SETTLE_MS : 0)).observe(canvas);
