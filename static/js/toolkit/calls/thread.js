/** The comments on a call or an encounter: what the server last said, with the outbox laid over it. */

import { request } from "../api.js";
import { keepDraft, readDraft } from "./comment-drafts.js";
import { element, find, refiller } from "../dom.js";
import { formatMoment } from "../format.js";
import { poll } from "../polling.js";
import { outbox, username } from "../saving.js";
import { Signal } from "../signal.js";
import { uuid } from "../uuid.js";

/** @import {CommentDraft} from "./comment-drafts.js" */

/**
 * @typedef {{on: {call: string} | {encounter: number}, recording: number, stored: boolean}} Subject
 * @typedef {object} Comment
 * @property {string} id
 * @property {string} author
 * @property {string} text
 * @property {string} [created_at] missing until it is saved
 * @property {string | null} reply_to
 * @property {boolean} [removed]
 * @property {boolean} [can_remove]
 */

const EVERY_MS = 8000;

export class Thread {
  changed = new Signal();
  count = 0;
  /** @type {Subject | null} */
  #subject = null;
  /** @type {Comment[]} */
  #saved = [];
  /** @type {CommentDraft["replyingTo"]} */
  #replyingTo = null;
  #watching = new AbortController();
  #deliveries = 0;
  #show = refiller(find("#thread ol", HTMLElement));
  #field = document.querySelector("#thread textarea");

  constructor() {
    outbox.changed.on(() => this.#draw());
    outbox.delivered.on(({ change, saved }) => {
      if (change.kind !== "comments") return;
      this.#deliveries++;
      if (change.method === "DELETE") this.#saved = this.#saved.map((each) => (each.id === change.target ? erased(each) : each));
      else if (this.#isHere(change.fields) && !this.#saved.some(({ id }) => id === saved.id)) this.#saved.push(saved);
      this.#draw();
    });
    const field = this.#field;
    if (!(field instanceof HTMLTextAreaElement)) return;
    field.addEventListener("input", () => this.#keepDraft());
    field.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && field.form?.requestSubmit());
    find("#thread p button", HTMLElement).addEventListener("click", () => this.#replyTo(null));
    field.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      if (field.value.trim()) this.#send("POST", uuid(), { text: field.value.trim(), reply_to: this.#replyingTo?.id ?? null });
      field.value = "";
      this.#replyTo(null);
    });
  }

  get #key() {
    return JSON.stringify(this.#subject?.on);
  }

  /** @param {Subject | null} subject */
  open(subject) {
    if (JSON.stringify(subject) === JSON.stringify(this.#subject)) return;
    const former = this.#key;
    this.#subject = subject;
    if (former !== this.#key) {
      this.#saved = [];
      const draft = subject && readDraft(subject.on);
      this.#showReplyingTo(draft?.replyingTo ?? null);
      if (this.#field instanceof HTMLTextAreaElement) this.#field.value = draft?.text ?? "";
      this.#showUnposted();
    }
    this.#draw();
    this.#watching.abort();
    if (!subject?.stored) return;
    const { signal } = (this.#watching = new AbortController());
    const url = `/api/comments/?${Object.entries(subject.on)[0].join("=")}`;
    const ask = async () => {
      const deliveries = this.#deliveries;
      const saved = await request("GET", url, undefined, { signal });
      // An answer from before a delivery would undo it.
      if (deliveries === this.#deliveries && !signal.aborted) this.#saved = saved;
      this.#draw();
    };
    poll(() => ask().then(() => undefined), { longest_ms: EVERY_MS, signal }).catch(() => null);
  }

  /** @param {Record<string, unknown>} fields */
  #isHere(fields) {
    return Object.entries(this.#subject?.on ?? {}).some(([name, value]) => fields[name] === value);
  }

  /** @param {"POST" | "DELETE"} method @param {string} target @param {object} [fields] */
  #send(method, target, fields) {
    if (!this.#subject) return;
    const { on, recording } = this.#subject;
    const page = "call" in on ? `/calls/${on.call}/thread/` : `/encounters/${on.encounter}/`;
    outbox.add({ kind: "comments", target, recording, method, fields: { ...on, ...fields }, page });
  }

  #keepDraft() {
    if (!this.#subject || !(this.#field instanceof HTMLTextAreaElement)) return;
    keepDraft(this.#subject.on, { text: this.#field.value, replyingTo: this.#replyingTo });
    this.#showUnposted();
  }

  #showUnposted() {
    if (this.#field instanceof HTMLTextAreaElement) find("#not-posted", HTMLElement).hidden = !this.#field.value.trim();
  }

  /** @param {Comment | null} comment */
  #replyTo(comment) {
    this.#showReplyingTo(comment && { id: comment.id, author: comment.author });
    this.#keepDraft();
    if (comment && this.#field instanceof HTMLElement) this.#field.focus();
  }

  /** @param {CommentDraft["replyingTo"]} comment */
  #showReplyingTo(comment) {
    this.#replyingTo = comment;
    if (!(this.#field instanceof HTMLElement)) return;
    find("#thread form p", HTMLElement).hidden = !comment;
    find("#thread form p span", HTMLElement).textContent = `In reply to ${comment?.author}`;
  }

  #draw() {
    const waiting = outbox.changes.filter(({ kind, fields }) => kind === "comments" && this.#isHere(fields));
    const removing = waiting.filter(({ method, problem }) => method === "DELETE" && !problem).map(({ target }) => target);
    const unsaved = waiting
      .filter(({ method, target }) => method === "POST" && !this.#saved.some(({ id }) => id === target))
      .map(({ target, fields }) => ({ id: target, author: username, text: fields.text, reply_to: fields.reply_to }));
    /** @type {Comment[]} */
    const all = [...this.#saved.map((each) => (removing.includes(each.id) ? erased(each) : each)), ...unsaved];
    /** @param {Comment} comment @returns {Comment} */
    const rootOf = (comment) => {
      const parent = all.find(({ id }) => id === comment.reply_to);
      return parent ? rootOf(parent) : comment;
    };
    const roots = all.filter((each) => rootOf(each) === each);
    this.#show(all, () =>
      all.length
        ? roots.flatMap((root) => all.filter((each) => rootOf(each) === root).map((each) => this.#item(each, each !== root)))
        : [element("li", { class: "muted" }, "No comment yet.")],
    );
    this.count = all.filter(({ removed }) => !removed).length;
    this.changed.emit();
  }

  /** @param {Comment} comment @param {boolean} isReply */
  #item(comment, isReply) {
    const { id, author, text, created_at, removed, can_remove } = comment;
    const remove = () => confirm(`Erase this comment by ${author} for good?`) && this.#send("DELETE", id);
    return element(
      "li",
      { class: isReply ? "reply" : null },
      element(
        "div",
        { class: "row" },
        element("strong", {}, author),
        element("span", { class: "muted small" }, created_at ? formatMoment(created_at) : "not saved yet"),
        this.#field && !removed && element("button", { class: "small quiet", onclick: () => this.#replyTo(comment) }, "Reply"),
        can_remove && element("button", { class: "small quiet", onclick: remove }, "Remove"),
      ),
      element("p", { class: removed ? "muted" : null }, removed ? "This comment was removed." : text),
    );
  }
}

/** @param {Comment} comment @returns {Comment} */
function erased(comment) {
  return { ...comment, text: "", removed: true, can_remove: false };
}
