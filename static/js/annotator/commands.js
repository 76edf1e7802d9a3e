import { keyCap, keyName } from "../keys.js";

/**
 * Something that a person can do. Its keys run it, and so does any button with its id in `data-command`.
 * @typedef {object} Command
 * @property {string} id
 * @property {string} does what the list of keys and a button's tooltip say
 * @property {string[]} keys as `keyName` spells them
 * @property {(key: string) => unknown} run
 * @property {() => boolean} [enabled] whether its buttons can be pressed now
 * @property {() => boolean} [pressed] whether it is switched on
 * @property {boolean} [repeats] whether holding its key, or a double click, runs it again
 */

/** Keys that a focused control needs for itself. @param {EventTarget | null} target @param {string} key */
function belongsTo(target, key) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog[open], details.menu[open]")) return true;
  if (target.matches("[type=range], [type=checkbox]")) return /^(Space|Arrow|Home|End)/.test(key);
  if (target.matches("input, select, textarea")) return true;
  return target.matches("a, button, summary") && ["Space", "Enter"].includes(key);
}

/** Every command of the page, by key and by button. */
export class Commands {
  /** By the heading under which they are listed. @type {Map<string, Command[]>} */
  groups = new Map();
  /** @type {Map<string, Command>} */
  #byKey = new Map();
  /** @type {Map<string, Command>} */
  #byId = new Map();

  constructor() {
    document.addEventListener("keydown", (event) => this.#press(event));
    document.addEventListener("click", ({ target }) => {
      const button = target instanceof Element && target.closest("[data-command]");
      if (button instanceof HTMLElement) this.run(button.dataset.command ?? "");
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

  /** @param {string} id */
  run(id, key = "") {
    this.#byId.get(id)?.run(key);
    this.refresh();
  }

  /** Brings the buttons up to date. */
  refresh() {
    for (const button of document.querySelectorAll("button")) {
      const command = this.#byId.get(button.dataset.command ?? "");
      if (!command) continue;
      button.title = command.does + (command.keys.length ? ` (${keyCap(command.keys[0])})` : "");
      button.toggleAttribute("data-repeats", Boolean(command.repeats));
      if (command.enabled) button.disabled = !command.enabled();
      if (command.pressed) button.ariaPressed = String(command.pressed());
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const key = event.defaultPrevented ? null : keyName(event);
    const command = key && !belongsTo(event.target, key) && this.#byKey.get(key);
    if (!command) return;
    event.preventDefault();
    if (command.repeats || !event.repeat) this.run(command.id, key);
  }
}
