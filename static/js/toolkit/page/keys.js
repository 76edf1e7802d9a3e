/** Names for key presses that hold on any keyboard layout. */

/** What a US keyboard has on its other keys, without and with Shift. @type {Record<string, string>} */
const US_SYMBOLS = {
  Backquote: "`~",
  Minus: "-_",
  Equal: "=+",
  BracketLeft: "[{",
  BracketRight: "]}",
  Backslash: "\\|",
  Semicolon: ";:",
  Quote: "'\"",
  Comma: ",<",
  Period: ".>",
  Slash: "/?",
};

/**
 * A key press's name, such as "n", "Shift+n", "Ctrl+z", "?" or "ArrowLeft"; null if it belongs to the browser.
 * @param {Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">} event
 */
export function keyName({ key: typed, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const onUsKeyboard = /^Key[A-Z]$/.test(code) ? code[3] : US_SYMBOLS[code]?.[shiftKey ? 1 : 0];
  // Keyboards for other scripts also print the US layout on their keys.
  const key = (/^(?!\p{Script=Latin})[\p{L}\p{M}]+$/u.test(typed) && onUsKeyboard) || typed;
  // Some layouts need Shift to type a digit, and AltGr (which arrives as Ctrl+Alt) or Option to type a bracket.
  const symbol = /^[^\p{L} ]$/u.test(key);
  const typedWithAlt = symbol && (ctrlKey || !(/\d/.test(key) || key === onUsKeyboard));
  if (altKey && !typedWithAlt) return null;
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
