/** Names for key presses that hold on any keyboard layout. */

/**
 * Such as "n", "Shift+n", "Ctrl+z", "?" or "ArrowLeft"; null for a press that belongs to the browser.
 * @param {Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">} event
 */
export function keyName({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  // Some layouts need Shift or AltGr (which arrives as Ctrl+Alt) just to type a digit or a bracket.
  const symbol = /^[^\p{L} ]$/u.test(key);
  if (altKey && !symbol) return null;
  const control = (ctrlKey && !altKey) || metaKey;
  const name = key === " " ? "Space" : key.length === 1 ? key.toLowerCase() : key;
  return `${control ? "Ctrl+" : ""}${shiftKey && !symbol ? "Shift+" : ""}${name}`;
}

/** A key's name as it is printed on the key. @param {string} name */
export function keyCap(name) {
  /** @type {Record<string, string>} */
  const caps = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
  return name.replace(/[A-Za-z]+$/, (key) => caps[key] ?? (key.length === 1 ? key.toUpperCase() : key));
}
