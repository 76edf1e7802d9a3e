/** One call of the grid or of a search: a picture that plays, that can be picked, and that follows the outbox. */

import { playable } from "./cards.js";
import { element } from "../dom.js";
import { withPendingChanges } from "../edits.js";
import { STATUS_BADGES } from "../format.js";
import { outbox } from "../saving.js";

/** @import {Call} from "../types.js" */
/** @import {Change} from "../outbox.js" */

export class CallTile {
  /** The box as it is shown; null for a proposal. @type {Call | null} */
  annotation = null;
  exemplar = false;
  #name = element("span");
  #badge = element("span");
  /** What the server has. */
  #saved;
  #shown = "";

  /**
   * @param {{call: Call | null, proposal?: Call | null, exemplar?: boolean}} row
   * @param {string} caption the words of the link to the call
   */
  constructor({ call, proposal = null, exemplar = false }, caption) {
    const { page, recording_name, author } = (this.found = /** @type {Call} */ (call ?? proposal));
    this.proposal = proposal;
    this.#saved = { call, exemplar };
    const where = `${recording_name}${author ? `, by ${author}` : ""}`;
    const link = element("a", { href: page, target: "_blank", title: `Open ${where}` }, caption);
    this.tick = element("input", { type: "checkbox", "aria-label": `Pick the call from ${where}` });
    this.play = playable(this.found);
    const words = element("figcaption", {}, element("label", {}, this.tick, this.#name), link);
    this.element = element("figure", { class: "card tile" }, this.play, this.#badge, words);
    outbox.delivered.on(({ change, saved }) => this.#learn(change, saved));
    outbox.refused.on(
      (change) => change.problem?.current?.id === change.target && this.#learn(change, change.problem.current),
    );
    outbox.changed.on(() => this.element.isConnected && this.#show());
    this.#show();
  }

  /** "proposal", "deleted", "exemplar" or the call's status. */
  get state() {
    return this.element.dataset.state;
  }

  /** Whether no expert has judged it, so that picking many at once may take it. */
  get waiting() {
    return !this.tick.disabled && (this.state === "unverified" || this.state === "proposal");
  }

  /** @param {Change} change @param {Call | null} now */
  #learn({ kind, target, accepts, action, method, problem }, now) {
    if (kind !== "annotations" || !(target === this.#saved.call?.id || accepts === this.found.id)) return;
    if (now) this.#saved.call = { ...this.found, ...now };
    if (action === "exemplar" && !problem) this.#saved.exemplar = method === "PUT";
  }

  #show() {
    const accepting = outbox.changes.findLast(({ accepts }) => accepts === this.found.id);
    const fresh = accepting &&
      !accepting.problem && { ...this.found, id: accepting.target, version: 0, status: "unverified", can_edit: true };
    const saved = /** @type {Call | null} */ (fresh || this.#saved.call);
    const changes = outbox.changesTo({ kind: "annotations", target: accepting?.target ?? saved?.id ?? "" });
    const shown = JSON.stringify([this.#saved, changes]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const call = saved && withPendingChanges(saved, changes);
    // The verdict may sit on a colleague's box.
    const judged = fresh || changes.some(({ fields, problem }) => fields.status && !problem);
    if (call) call.call_status = judged ? call.status : (saved.call_status ?? call.status);
    const choice = changes.findLast(({ action, problem }) => action === "exemplar" && !problem);
    this.exemplar = choice ? choice.method === "PUT" : this.#saved.exemplar;
    this.annotation = call?.deleted && this.proposal ? null : call;

    const { label_name, unsure, deleted, call_status: status, can_edit = true } = this.annotation ?? {};
    const state = !status
      ? "proposal"
      : deleted
        ? "deleted"
        : status === "verified" && this.exemplar
          ? "exemplar"
          : status;
    const refused = changes.some(({ problem }) => problem);
    this.#name.textContent = status ? (label_name || "Unlabelled") + (unsure ? "?" : "") : "Proposal";
    this.#badge.textContent = state === "unverified" || state === "proposal" ? "" : state;
    this.#badge.className = `badge ${deleted || !status ? "bad" : STATUS_BADGES[status === "sealed" ? "unverified" : status]}`;
    this.element.dataset.state = state;
    this.element.classList.toggle("refused", refused);
    this.tick.disabled = refused || Boolean(deleted) || !can_edit;
    this.tick.checked &&= !this.tick.disabled;
  }
}
