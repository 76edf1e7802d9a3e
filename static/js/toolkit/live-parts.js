/** While a part with `data-busy` shows a job, renews every part with `data-live`. If one is gone, the wait is over. */

import { poll } from "./polling.js";

async function renew() {
  if (!document.querySelector("[data-busy]")) return true;
  const page = await fetch(location.href)
    .then((reply) => (reply.ok ? reply.text() : ""))
    .catch(() => "");
  if (!page) return;
  const fresh = new DOMParser().parseFromString(page, "text/html");
  const focused = document.activeElement;
  const link = focused?.getAttribute("href");
  for (const part of document.querySelectorAll("[data-live]")) {
    const now = fresh.getElementById(part.id);
    if (!now) return location.reload() ?? true;
    if (now.isEqualNode(part)) continue;
    const hadFocus = part.contains(focused);
    part.replaceWith(now);
    const controls = hadFocus ? [...now.querySelectorAll("a, button")] : [];
    const same = controls.find((each) => (link ? each.getAttribute("href") === link : each.id === focused?.id));
    if (same instanceof HTMLElement) same.focus({ preventScroll: true });
  }
}

/** Starts renewing. A page calls it again when it has started more work. */
export function followJobs() {
  void poll(renew, { first_ms: 500, longest_ms: 1500 });
}

followJobs();
