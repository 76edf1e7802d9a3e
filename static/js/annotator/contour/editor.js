import { Commands, keyList } from "../../toolkit/page/commands.js";
import { request } from "../../toolkit/api.js";
import { stopCards, toggleCard } from "../../toolkit/calls/cards.js";
import { element, find } from "../../toolkit/dom.js";
import { formatMoment } from "../../toolkit/format.js";
import { Signal } from "../../toolkit/signal.js";
import { audioUrl } from "../../toolkit/urls.js";
import { actionsFor } from "./actions.js";
import { EditorState } from "./editor-state.js";
import { speedParameter } from "../../toolkit/parts.js";
import { CloseUp } from "./close-up.js";
import { contourUrl, Draft } from "./draft.js";
import { addGestures } from "./gestures.js";
import { stopTone } from "./tone.js";

/** @import {Annotator} from "../annotator.js" */
/** @import {Command} from "../../toolkit/page/commands.js" */
/** @import {Annotation} from "../../toolkit/types.js" */
/** @import {Correction, StoredContour, Version} from "./types.js" */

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
  #dialog = find("#contour-editor", HTMLDialogElement);
  #notice = find("#contour-notice", HTMLElement);
  #status = find("#contour-status", HTMLElement);
  #sound = find("#contour-sound", HTMLButtonElement);
  #commands = new Commands(this.#dialog);
  #annotator;

  /** @param {Annotator} annotator */
  constructor(annotator) {
    this.#annotator = annotator;
    this.closeUp = new CloseUp(annotator);
    addGestures(this.closeUp);
    addEventListener("beforeunload", (event) => this.closeUp.state?.draft.unsaved && event.preventDefault());
    for (const press of ["keydown", "click"])
      this.#dialog.addEventListener(press, () => (this.#status.textContent = ""), true);
    this.#dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      this.#commands.run("leave");
    });
    this.#dialog.addEventListener("close", () => {
      if (this.#dialog.open) return;
      this.closeUp.state = null;
      stopTone();
      stopCards();
      this.closed.emit();
    });
  }

  /** @param {Annotation} call @param {StoredContour} standing */
  open(call, standing) {
    const { viewport } = this.#annotator;
    const draft = new Draft(call.id, standing);
    const state = new EditorState(call, draft, standing.subunits, viewport.limits.nyquist_hz);
    const play = () => toggleCard(this.#sound);
    /** @type {Command[]} */
    const actions = [
      ...actionsFor(state, this.closeUp),
      { id: "play", keys: ["a", "Space"], does: "Hear the call", run: play },
      { id: "save", keys: ["Ctrl+s", "Ctrl+Enter"], does: "Save", run: () => state.enqueue(() => this.#save(state)) },
      { id: "leave", keys: ["Escape"], does: "Drop the selection, or close", run: (key) => this.#leave(state, key) },
    ];
    this.#commands.clear();
    this.#commands.add("Contour", actions);
    state.said.on((text) => (this.#status.textContent = text));
    state.changed.on(() => this.#refresh(state));
    find("#contour-editor-title", HTMLElement).textContent = `Contour of ${call.label_name || "this call"}`;
    this.#status.textContent = "";
    this.#tell(draft.resume() ? "This is the correction that you left unsaved. Undo goes back to the saved one." : "");
    state.enqueue(() => {});
    find("#contour-keys", HTMLElement).replaceChildren(...keyList(actions));
    this.#refresh(state);
    this.#dialog.showModal();
    this.closeUp.open(state);
    this.closeUp.surface.canvas.focus();
    void this.#listVersions(state);
    this.follow(standing);
  }

  /** @param {EditorState} state */
  #refresh({ call, span, tool, draft, voice }) {
    this.#commands.refresh();
    find("[data-action=save]", HTMLElement).textContent = draft.unsaved ? "Save" : "Right as it is";
    find("[data-action=rules]", HTMLElement).hidden = !draft.contour.cuts[voice];
    find("#contour-hint", HTMLElement).textContent = HINTS[tool];
    const { start_s: start, end_s: end } = span.end_s - span.start_s > 0.02 ? span : call;
    this.#sound.dataset.sound = audioUrl(call.recording, {
      channel: call.channel,
      start,
      end,
      ...speedParameter(this.closeUp.part.speed),
    });
  }

  /** @param {string} text @param {Record<string, () => unknown>} [choices] by the words on their buttons */
  #tell(text, choices = {}, asking = true) {
    const buttons = Object.entries(choices).map(([words, choose]) => {
      const onclick = () => {
        this.#tell("");
        this.closeUp.surface.canvas.focus();
        choose();
      };
      return element("button", { type: "button", class: "small", onclick }, words);
    });
    this.#notice.replaceChildren(...(text ? [element("span", {}, text), ...buttons] : []));
    if (asking) buttons[0]?.focus();
  }

  /** @param {EditorState} state @param {string} key */
  #leave(state, key) {
    if (key && (state.selection || state.stroke.length)) return state.set({ selection: null, stroke: [] });
    const { draft } = state;
    const discard = () => {
      draft.discard();
      this.#dialog.close();
    };
    const choices = { "Save and close": () => this.#commands.run("save"), Discard: discard, "Keep editing": () => {} };
    state.enqueue(() => (draft.unsaved ? this.#tell("This correction is not saved.", choices) : this.#dialog.close()));
  }

  /** @param {EditorState} state */
  #save(state) {
    if (this.closeUp.state !== state) return;
    this.#annotator.editor.make("contour correction", state.draft.finish(state.call));
    this.closeUp.state = null;
    this.#dialog.close();
  }

  /**
   * Takes in what a colleague has saved meanwhile, and asks first if that would hide any work.
   * @param {StoredContour} now
   */
  follow(now) {
    const { state } = this.closeUp;
    if (!state?.draft.isBehind(now)) return;
    const { draft } = state;
    const look = () => {
      const mine = draft.unsaved;
      draft.rebase(now);
      draft.change(now.contour ?? {});
      state.said.emit(`${origin(now.correction)}.${mine ? " Undo brings yours back." : ""}`);
    };
    const insist = () => {
      draft.rebase(now);
      this.#save(state);
    };
    const choices = {
      "Show the saved one": () => state.enqueue(look),
      "Save mine after it": () => state.enqueue(insist),
    };
    const news = `${now.correction?.author ?? "Somebody"} has saved this contour since you opened it.`;
    if (draft.unsaved) this.#tell(news, choices, false);
    else state.enqueue(look);
    void this.#listVersions(state);
  }

  /** @param {EditorState} state */
  async #listVersions(state) {
    const list = find("#contour-versions", HTMLElement);
    list.replaceChildren();
    /** @param {Version} version */
    const row = ({ contour, correction }) => {
      const restore = () => {
        state.draft.change(contour);
        state.said.emit("This is the version that you picked. Save it to make it stand.");
      };
      const button = element("button", { class: "small quiet", onclick: () => state.enqueue(restore) }, "Restore");
      return element("li", {}, origin(correction), button);
    };
    const rows = await request("GET", `${contourUrl(state.call.id)}history/`).then(
      (versions) => versions.map(row),
      (error) => [element("li", {}, error.message)],
    );
    if (this.closeUp.state === state) list.replaceChildren(...rows);
  }
}
