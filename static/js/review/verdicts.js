/** Sends verdicts one after another in the background, each against the version that was on show. */

import { ApiError, request } from "../api.js";
import { Signal } from "../annotator/signal.js";
import { inNameOf } from "../annotator/urls.js";
import { uuid } from "../annotator/work/uuid.js";

/** @import {Annotation, Call, Content, Revision} from "../annotator/types.js" */
/** @import {Subject, Verdict} from "./types.js" */
/** @typedef {{saved: Promise<void>, undo: () => Promise<void>}} Given */

const RETRY_MS = 1500;

/** Whether the same request may yet succeed. @param {unknown} error @returns {error is ApiError} */
function passing(error) {
  return error instanceof ApiError && [0, 401, 429, 502, 503, 504].includes(error.status);
}

/** The annotation as somebody else left it, if that is why a verdict failed. @returns {Annotation | undefined} */
export function conflictOf(/** @type {unknown} */ error) {
  return error instanceof ApiError && error.status === 409 ? error.body?.current : undefined;
}

/** Who changed a call last, and into what. @param {Annotation} call */
export async function lastChange(call) {
  /** @type {Revision[]} */
  const [last] = await request("GET", `/api/annotations/${call.id}/history/`).catch(() => []);
  const state = call.deleted ? "deleted" : `${call.label_name || "unlabelled"}, ${call.status}`;
  const comment = last?.comment ? ` (“${last.comment}”)` : "";
  return `${last?.editor || "Somebody"} changed it first: it is now ${state}${comment}.`;
}

export class Verdicts {
  changed = new Signal();
  unsaved = 0;
  /** What is holding them up, if anything. @type {ApiError | null} */
  obstacle = null;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #headers;

  /** @param {string} username */
  constructor(username) {
    this.#headers = inNameOf(username);
    addEventListener("beforeunload", (event) => this.unsaved && event.preventDefault());
  }

  /** Resolves when all that was given so far has been saved or refused. */
  settled() {
    return this.#last;
  }

  /** A verdict is saved whole or not at all. @param {Subject} subject @param {Verdict} verdict @returns {Given} */
  give(subject, verdict) {
    /** @type {(() => Promise<unknown>)[]} */
    const reversals = [];
    const reverse = async () => {
      for (const reversal of reversals.splice(0)) await reversal();
    };
    const saved = this.#inTurn(async () => {
      if (Object.keys(verdict.fields).length) {
        reversals.unshift(await (subject.annotation ? this.#judge(subject, verdict) : this.#decide(subject, verdict)));
      }
      if (verdict.exemplar === undefined) return;
      try {
        await this.#display(subject, verdict.exemplar);
      } catch (error) {
        await reverse();
        throw error;
      }
      reversals.unshift(() => this.#display(subject, !verdict.exemplar));
    });
    return { saved, undo: () => this.#inTurn(reverse) };
  }

  /** @param {Subject} subject @param {Verdict} verdict */
  async #judge(subject, { fields, comment, suggestionShown }) {
    const before = Object.fromEntries(Object.entries(subject.annotation ?? {}).filter(([name]) => name in fields));
    await this.#change(subject, { ...fields, comment, suggestion_shown: suggestionShown });
    return () => this.#change(subject, before);
  }

  /** @param {Subject} subject @param {Verdict} verdict */
  async #decide(subject, { fields, comment, suggestionShown }) {
    const url = `/api/proposals/${subject.proposal?.id}/`;
    const reopen = () => this.#send("POST", `${url}reopen/`);
    if (fields.status === "rejected") {
      await this.#send("POST", `${url}dismiss/`);
      return reopen;
    }
    const drawn = { ...fields, comment, suggestion_shown: suggestionShown, change_id: uuid() };
    const saved = await this.#send("POST", `${url}accept/`, drawn);
    subject.annotation = { ...saved, version: saved.saved_version };
    return async () => {
      await this.#change(subject, { deleted: true });
      await reopen();
      subject.annotation = null;
    };
  }

  /** @param {Subject} subject @param {Partial<Content> & {comment?: string, suggestion_shown?: boolean}} fields */
  async #change(subject, fields) {
    const seen = /** @type {Call} */ (subject.annotation);
    const change = { ...fields, version: seen.version, change_id: uuid() };
    const saved = await this.#send("PATCH", `/api/annotations/${seen.id}/`, change);
    subject.annotation = { ...seen, ...saved, version: saved.saved_version };
  }

  /** @param {Subject} subject @param {boolean} exemplar */
  #display({ annotation }, exemplar) {
    const url = `/api/annotations/${annotation?.id}/exemplar/`;
    return exemplar ? this.#send("PUT", url, { version: annotation?.version }) : this.#send("DELETE", url);
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.unsaved++;
    this.changed.emit();
    const done = this.#last.then(work).finally(() => {
      this.unsaved--;
      this.changed.emit();
    });
    this.#last = done.catch(() => null);
    return done;
  }

  /**
   * Every request here is harmless to repeat.
   * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method @param {string} url @param {object} [body]
   */
  async #send(method, url, body) {
    for (;;) {
      try {
        return await request(method, url, body, { headers: this.#headers });
      } catch (error) {
        if (!passing(error)) throw error;
        this.obstacle = error;
        this.changed.emit();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      } finally {
        this.obstacle = null;
      }
    }
  }
}
