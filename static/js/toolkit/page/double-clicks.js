/** A double click, a double tap or a held Enter does a thing once, on every button and form of the site. */

/** What ignores a second press. A button that is meant to be pressed in quick succession has `data-repeats`. */
const PRESSABLE = ":is(button, a, summary, [type=submit], [role=option]):not([data-repeats])";
const DOUBLE_TAP = { ms: 400, px: 30 };
/** How long until a form can be sent again. A page is not told when its loading is stopped. */
const RESEND_AFTER_MS = 10_000;

let touching = false;
let second = false;
let last = { timeStamp: -Infinity, clientX: 0, clientY: 0 };
/** When each form was sent. @type {Map<EventTarget | null, number>} */
const sent = new Map();

/**
 * Whether a click is the second of a pair. Phones count every tap as a first one, so taps go by time and place.
 * @param {MouseEvent} press
 */
function isSecondClick({ detail, timeStamp, clientX, clientY }) {
  if (!touching) return detail > 1;
  const near = Math.hypot(clientX - last.clientX, clientY - last.clientY) < DOUBLE_TAP.px;
  return near && timeStamp - last.timeStamp < DOUBLE_TAP.ms;
}

/** @param {Event} event */
function ignore(event) {
  if (!(event.target instanceof Element && event.target.closest(PRESSABLE))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("pointerdown", ({ pointerType }) => (touching = pointerType !== "mouse"), true);
addEventListener(
  "mousedown",
  (event) => {
    second = isSecondClick(event);
    last = event;
    // Otherwise the button would get the focus, and with it the next Space.
    if (second) ignore(event);
  },
  true,
);
// Whatever lies under the pointer by now: the first click may have brought up the next call.
addEventListener("click", (event) => second && event.detail > 0 && ignore(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof Element && form.matches("[method=post i]"))) return;
  if (event.timeStamp - (sent.get(form) ?? -Infinity) < RESEND_AFTER_MS) event.preventDefault();
  else sent.set(form, event.timeStamp);
});
addEventListener("pageshow", () => sent.clear());
