/** Makes each button with `data-cite="call=…"` or the like cite that. */

import { showCitations } from "../toolkit/page/citations.js";

document.addEventListener("click", ({ target }) => {
  const asked = target instanceof Element && target.closest("[data-cite]")?.getAttribute("data-cite");
  if (!asked) return;
  const query = Object.fromEntries(new URLSearchParams(asked));
  showCitations([{ title: `This ${Object.keys(query)[0]}`, query }]);
});
