import { element } from "../dom.js";
import { keyCap, keyName } from "./keys.js";

/**
 * Something that a person can do. Its keys run it, and so does any button with its id in `data-command`, or
 * in `data-action` within a dialog that has commands of its own.
 * @typedef {object} Command
 * @property {string} id
 * @property {string} does what the list of keys and a button's tooltip say
 * @property {string[]} keys as `keyName` spells them
 * @property {(key: string) => unknown} run
 * @property {() => boolean} [enabled] whether its buttons can be pressed now
 * @property {() => boolean} [pressed] whether it is switched on
 * @property {boolean} [repeats] whether holding its key, or a double click, runs it again
 */

/** Whether a focused control needs a key for itself. @param {EventTarget | null} target @param {string} key */
function controlNeedsKey(target, key) {
  if (!(target instanceof Element)) return false;
  if (target.matches("[type=range], [type=checkbox]")) return /^(Space|Arrow|Home|End)/.test(key);
  if (target.matches("input, select, textarea")) return true;
  return target.matches("a, button, summary") && ["Space", "Enter"].includes(key);
}

/** The rows of a list of keys. @param {Command[]} commands */
export function keyList(commands) {
  return commands.flatMap(({ keys, does }) => {
    const caps = keys.map((key) => element("kbd", {}, keyCap(key)));
    return caps.length ? element("div", {}, element("dt", {}, does), element("dd", {}, ...caps)) : [];
  });
}

/** Every command of the page, or of a dialog that has its own, by key and by button. */
export class Commands {
  /** The commands, by the heading under which they are listed. @type {Map<string, Command[]>} */
  groups = new Map();
  /** @type {Map<string, Command>} */
  #byKey = new Map();
  /** @type {Map<string, Command>} */
  #byId = new Map();

  #dialog;
  #attribute;

  /** @param {HTMLDialogElement | null} dialog */
  constructor(dialog = null) {
    this.#dialog = dialog;
    this.#attribute = dialog ? "data-action" : "data-command";
    document.addEventListener("keydown", (event) => this.#press(event));
    (dialog ?? document).addEventListener("click", ({ target }) => {
      const button = target instanceof Element && target.closest(`[${this.#attribute}]`);
      if (button) this.run(button.getAttribute(this.#attribute) ?? "");
    });
  }

  /** @param {string} group @param {Command[]} commands */
  add(group, commands) {
    this.groups.set(group, [...(this.groups.get(group) ?? []), ...commands]);
    for (const command of commands) {
      this.#byId.set(command.id, command);
      for (const key of command.keys) {
        if (this.#byKey.has(key)) throw new Error(`Two commands want the key ${key}`);
        this.#byKey.set(key, command);
      }
    }
  }

  clear() {
    for (const map of [this.groups, this.#byKey, this.#byId]) map.clear();
  }

  /** @param {string} id */
  run(id, key = "") {
    this.#byId.get(id)?.run(key);
    this.refresh();
  }

  /** Brings the buttons up to date. */
  refresh() {
    for (const button of document.querySelectorAll("button")) {
      const command = this.#byId.get(button.getAttribute(this.#attribute) ?? "");
      if (!command) continue;
      button.title = command.does + (command.keys.length ? ` (${keyCap(command.keys[0])})` : "");
      button.toggleAttribute("data-repeats", Boolean(command.repeats));
      if (command.enabled) button.disabled = !command.enabled();
      if (command.pressed) button.ariaPressed = String(command.pressed());
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    // No key acts behind a dialog, wherever the focus is, nor in a menu.
    const inMenu = event.target instanceof Element && event.target.closest("details.menu[open]");
    if (inMenu || event.defaultPrevented || document.querySelector("dialog[open]") !== this.#dialog) return;
    const key = keyName(event);
    const command = key && !controlNeedsKey(event.target, key) && this.#byKey.get(key);
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) this.run(command.id, key);
  }
}
