/** Follows a job's progress by asking for its page again, and reloads once the wait is over. */

import { find } from "./dom.js";

const waiting = find("#waiting", HTMLElement);

async function look() {
  const reply = await fetch(location.href).catch(() => null);
  if (reply?.ok) {
    const now = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("#waiting");
    if (!now) return location.reload();
    waiting.replaceChildren(...now.childNodes);
  }
  setTimeout(look, 1000);
}

setTimeout(look, 300);
