/**
 * The page's one player, so that one thing sounds at a time. Safari grants the right to play to an element, once a
 * person has started it, so every call goes through the same element.
 */

/** @typedef {(failed: boolean) => void} OnStop told once, however the sound ends, while `audio` still has its time */

const MOST_PRELOADED = 8;

export const audio = new Audio();
/** @type {{onStop: OnStop, url?: string} | null} */
let current = null;
let loaded = "";
/** The local address of each sound that was fetched ahead. @type {Map<string, string>} */
const preloaded = new Map();

/** Silences whatever is sounding. */
export function stopSound(failed = false) {
  const stopped = current;
  current = null;
  audio.pause();
  stopped?.onStop(failed);
  if (failed) loaded = "";
}

/** Stops what is playing, for a sound that does not come from a file. @param {OnStop} onStop */
export function claimPlayer(onStop) {
  stopSound();
  current = { onStop };
}

/**
 * Plays a sound. Whoever is playing already may call this again, with the same `onStop`, to carry on with another.
 * @param {string} url @param {OnStop} onStop
 */
export function playSound(url, onStop, { from_s = 0, loop = false } = {}) {
  if (current?.onStop !== onStop) stopSound();
  const mine = (current = { onStop, url });
  if (url !== loaded || audio.error) audio.src = preloaded.get(url) ?? url;
  loaded = url;
  audio.currentTime = from_s;
  audio.loop = loop;
  audio.play().catch((error) => error.name !== "AbortError" && current === mine && stopSound(true));
}

/** Fetches a short sound that will soon be wanted. A failure shows when it is played. @param {string} url */
export async function preloadSound(url) {
  // Asked for as a range, it waits behind no download. One that is too long for a single reply is not kept.
  const isWhole = (/** @type {Response} */ { headers }) =>
    headers.get("Content-Range")?.endsWith(`/${headers.get("Content-Length")}`);
  const sound = await fetch(url, { headers: { Range: "bytes=0-" } })
    .then((reply) => (reply.ok && isWhole(reply) ? reply.blob() : null))
    .catch(() => null);
  if (!sound || preloaded.has(url)) return;
  preloaded.set(url, URL.createObjectURL(sound));
  for (const [old, address] of [...preloaded].slice(0, -MOST_PRELOADED)) {
    if (old === loaded) continue;
    URL.revokeObjectURL(address);
    preloaded.delete(old);
  }
}

audio.addEventListener("pause", () => current?.url && audio.paused && stopSound());
audio.addEventListener("ended", () => current?.url && audio.ended && stopSound());
audio.addEventListener("error", () => current?.url && stopSound(true));
// Loading during a click or a key press earns the right, for a sound that only comes after a request.
for (const gesture of ["click", "keydown"]) {
  addEventListener(gesture, () => current || audio.load(), { capture: true, once: true });
}
