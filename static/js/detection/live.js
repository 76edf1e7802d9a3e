/** While scans or trainings run, renews the parts of the page that show them, and leaves the form as it is. */

const EVERY_MS = 1500;

/** @param {Document} fresh */
function renew(fresh) {
  const focused = document.activeElement;
  const link = focused?.getAttribute("href");
  for (const part of document.querySelectorAll("[data-live]")) {
    const now = fresh.getElementById(part.id);
    if (!now) continue;
    part.toggleAttribute("data-busy", now.hasAttribute("data-busy"));
    const hadFocus = part.contains(focused);
    part.replaceChildren(...now.childNodes);
    if (!hadFocus) continue;
    const controls = [...part.querySelectorAll("a, button")];
    const same = controls.find((each) => (link ? each.getAttribute("href") === link : each.id === focused?.id));
    if (same instanceof HTMLElement) same.focus({ preventScroll: true });
  }
}

while (document.querySelector("[data-busy]")) {
  await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  if (document.hidden) continue;
  const reply = await fetch(location.href).catch(() => null);
  if (reply?.ok) renew(new DOMParser().parseFromString(await reply.text(), "text/html"));
}
