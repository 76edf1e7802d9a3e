import { ApiError, request } from "../../api.js";
import { stopCards, toggleCard } from "../../cards.js";
import { element, find } from "../../dom.js";
import { formatMoment } from "../format.js";
import { keyCap, keyName } from "../../keys.js";
import { Signal } from "../signal.js";
import { audioUrl } from "../urls.js";
import { actionsFor } from "./actions.js";
import { Bench } from "./bench.js";
import { CloseUp } from "./close-up.js";
import { contourUrl, Draft } from "./draft.js";
import { followPointer } from "./pointer.js";
import { stopTone } from "./tone.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Command} from "../commands.js" */
/** @import {Annotation} from "../types.js" */
/** @import {Correction, Standing, Version} from "./types.js" */

const HINTS = {
  retrace: "Draw along the voice to replace that stretch.",
  select: "Drag across a stretch, then erase, smooth, halve or double it. Tap to take the whole voice again.",
  boundaries: "Drag an end of the voice, or a boundary between subunits. Tap to add or remove a boundary.",
};

/** Who made a contour what it is. @param {Correction | null} correction */
export function origin(correction) {
  if (!correction) return "Traced automatically";
  const did = { corrected: "Corrected", checked: "Checked", restored: "Restored" }[correction.kind];
  return `${did} by ${correction.author}, ${formatMoment(correction.at)}`;
}

/** The dialog in which a contour is corrected. */
export class ContourEditor {
  closed = new Signal();
  /** @type {Signal<Standing>} */
  saved = new Signal();
  #dialog = find("#contour-editor", HTMLDialogElement);
  #notice = find("#contour-notice", HTMLElement);
  #status = find("#contour-status", HTMLElement);
  #sound = find("#contour-sound", HTMLButtonElement);
  /** @type {Command[]} */
  #actions = [];
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
    this.closeUp = new CloseUp(annotator);
    followPointer(this.closeUp);
    addEventListener("keydown", (event) => this.#press(event), { capture: true });
    addEventListener("beforeunload", (event) => this.closeUp.bench?.draft.unsaved && event.preventDefault());
    this.#dialog.addEventListener("click", ({ target }) => {
      const button = target instanceof Element && target.closest("[data-action]");
      if (button instanceof HTMLElement) this.#run(button.dataset.action);
    });
    this.#dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      this.#run("leave");
    });
    this.#dialog.addEventListener("close", () => {
      if (this.#dialog.open) return;
      this.closeUp.bench = null;
      stopTone();
      stopCards();
      this.closed.emit();
    });
  }

  /** @param {Annotation} call @param {Standing} standing */
  open(call, standing) {
    const { username, viewport } = this.#annotator;
    const draft = new Draft(username, call.id, standing);
    const bench = new Bench(call, draft, standing.subunits, viewport.limits.nyquist_hz);
    const play = () => toggleCard(this.#sound);
    this.#actions = [
      ...actionsFor(bench, this.closeUp),
      { id: "play", keys: ["a", "Space"], does: "Hear the call", run: play },
      { id: "save", keys: ["Ctrl+s", "Ctrl+Enter"], does: "Save", run: () => bench.inTurn(() => this.#save(bench)) },
      { id: "leave", keys: ["Escape"], does: "Drop the selection, or close", run: (key) => this.#leave(bench, key) },
    ];
    bench.said.on((text) => (this.#status.textContent = text));
    bench.changed.on(() => this.#refresh(bench));
    find("#contour-editor-title", HTMLElement).textContent = `Contour of ${call.label_name || "this call"}`;
    this.#status.textContent = "";
    this.#tell(draft.resume() ? "This is the correction that you left unsaved. Undo goes back to the saved one." : "");
    bench.inTurn(() => {});
    this.#listKeys();
    this.#refresh(bench);
    this.#dialog.showModal();
    this.closeUp.open(bench);
    this.closeUp.surface.canvas.focus();
    void this.#listVersions(bench);
  }

  /** @param {string | undefined} id */
  #run(id, key = "") {
    this.#status.textContent = "";
    this.#actions.find((action) => action.id === id)?.run(key);
  }

  /** The page's own keys must never act behind the dialog, wherever the focus is. @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#dialog.open) return;
    event.stopPropagation();
    const key = keyName(event) ?? "";
    const onControl = event.target instanceof Element && event.target.matches("a, button, summary");
    const action = this.#actions.find(({ keys }) => keys.includes(key));
    if (!action || (onControl && ["Space", "Enter"].includes(key))) return;
    event.preventDefault();
    if (action.repeats || !event.repeat) this.#run(action.id, key);
  }

  /** @param {Bench} bench */
  #refresh({ call, span, tool, draft, voice }) {
    for (const button of this.#dialog.querySelectorAll("button")) {
      const action = this.#actions.find(({ id }) => id === button.dataset.action);
      if (!action) continue;
      button.title = `${action.does} (${keyCap(action.keys[0])})`;
      if (action.pressed) button.ariaPressed = String(action.pressed());
      if (action.id === "save") button.textContent = draft.unsaved ? "Save" : "Right as it is";
      if (action.id === "rules") button.hidden = !draft.contour.cuts[voice];
    }
    find("#contour-hint", HTMLElement).textContent = HINTS[tool];
    const { start_s: start, end_s: end } = span.end_s - span.start_s > 0.02 ? span : call;
    this.#sound.dataset.sound = audioUrl(call.recording, { channel: call.channel, start, end });
  }

  /** @param {string} text @param {Record<string, () => unknown>} [choices] by the words on their buttons */
  #tell(text, choices = {}) {
    const buttons = Object.entries(choices).map(([words, choose]) => {
      const onclick = () => {
        this.#tell("");
        this.closeUp.surface.canvas.focus();
        choose();
      };
      return element("button", { type: "button", class: "small", onclick }, words);
    });
    this.#notice.replaceChildren(...(text ? [element("span", {}, text), ...buttons] : []));
    buttons[0]?.focus();
  }

  /** @param {Bench} bench @param {string} key */
  #leave(bench, key) {
    if (key && (bench.selection || bench.stroke.length)) return bench.set({ selection: null, stroke: [] });
    const { draft } = bench;
    const discard = () => {
      draft.discard();
      this.#dialog.close();
    };
    const choices = { "Save and close": () => this.#run("save"), Discard: discard, "Keep editing": () => {} };
    bench.inTurn(() => (draft.unsaved ? this.#tell("This correction is not saved.", choices) : this.#dialog.close()));
  }

  /** @param {Bench} bench */
  async #save(bench) {
    const { draft } = bench;
    if (this.closeUp.bench !== bench) return;
    try {
      this.saved.emit(await draft.save());
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) return this.#resolve(bench, error);
      const cause = error instanceof ApiError && error.status === 401 ? "Sign in again in another tab." : "";
      const words = `Not saved. ${cause || /** @type {Error} */ (error).message} Your work is kept in this browser.`;
      return this.#tell(words, { "Try again": () => this.#run("save") });
    }
    draft.discard();
    this.closeUp.bench = null;
    this.#dialog.close();
    this.#annotator.say("The contour is saved.");
  }

  /** @param {Bench} bench @param {ApiError} conflict */
  #resolve(bench, { message, body }) {
    const { draft } = bench;
    /** @type {Standing} */
    const current = body.current;
    const look = () => {
      draft.rebase(current);
      draft.change(current.contour ?? {});
      bench.said.emit("This is the saved contour. Undo brings yours back.");
    };
    const insist = () => {
      draft.rebase(current);
      return this.#save(bench);
    };
    this.#tell(`Not saved. ${message}`, {
      "Show the saved one": () => bench.inTurn(look),
      "Save mine after it": () => bench.inTurn(insist),
    });
    void this.#listVersions(bench);
  }

  /** @param {Bench} bench */
  async #listVersions(bench) {
    const list = find("#contour-versions", HTMLElement);
    list.replaceChildren();
    /** @param {Version} version */
    const row = ({ contour, correction }) => {
      const restore = () => {
        bench.draft.change(contour);
        bench.said.emit("This is the version that you picked. Save it to make it stand.");
      };
      const button = element("button", { class: "small quiet", onclick: () => bench.inTurn(restore) }, "Restore");
      return element("li", {}, origin(correction), button);
    };
    const rows = await request("GET", `${contourUrl(bench.call.id)}history/`).then(
      (versions) => versions.map(row),
      (error) => [element("li", {}, error.message)],
    );
    if (this.closeUp.bench === bench) list.replaceChildren(...rows);
  }

  #listKeys() {
    const rows = this.#actions.map(({ does, keys }) => {
      const caps = keys.map((key) => element("kbd", {}, keyCap(key)));
      return element("div", {}, element("dt", {}, does), element("dd", {}, ...caps));
    });
    find("#contour-keys", HTMLElement).replaceChildren(...rows);
  }
}
