/** A link that ends in #listen plays on arrival, where the browser allows it. A fragment outlasts redirects. */

/** How much is heard before a linked call. */
const LEAD_IN_S = 0.5;

/** @param {import("../annotator.js").Annotator} annotator */
export function installPlayOnArrival({ player, store, viewport }) {
  if (location.hash !== "#listen") return;
  // Reloading and going back are quiet, also where the browser has kept the page alive.
  history.replaceState(null, "", location.pathname + location.search);
  addEventListener("pagehide", () => player.pause());
  const query = new URLSearchParams(location.search);
  let waiting = true;
  player.changed.on(() => (waiting &&= !player.playing));
  store.changed.on(() => {
    if (!waiting || !store.loaded) return;
    const linked = store.get(query.get("call") ?? "") ?? store.proposals.find(({ id }) => id === query.get("proposal"));
    player.seek(linked ? Math.max(linked.start_s - LEAD_IN_S, 0) : viewport.target.start_s);
    player.play();
  });
}
