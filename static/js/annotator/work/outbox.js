/**
 * One person's changes on their way to the server.
 *
 * Each change is written to the browser's storage, under a key of its own, before it is sent, and leaves only when the
 * server has it or the person discards it. Any tab may send it, and more than once: the server knows it by its id.
 */

import { Signal } from "../signal.js";
import { uuid } from "./uuid.js";

/**
 * @typedef {object} Change
 * @property {string} id
 * @property {number} order
 * @property {number} recording
 * @property {"annotations" | "notes" | "stretches"} kind
 * @property {string} target the id of what is changed
 * @property {"POST" | "PATCH" | "DELETE"} method
 * @property {Record<string, any>} fields
 * @property {number} [version] the version of an annotation that a PATCH builds on
 * @property {{conflict: boolean, message: string}} [problem] why it waits for the person to decide
 *
 * @typedef {Omit<Change, "id" | "order">} Draft
 * @typedef {{status: number, body: any, message: string}} Reply Status 0 means that the server was not reached.
 * @typedef {{change: Change, saved: any}} Receipt
 */

const PREFIX = "orchive.outbox/";
const USUAL_SAVE_MS = 1000;
const SERVER_ERRORS_BEFORE_ASKING = 5;

/** @param {Storage} storage */
function keysOf(storage) {
  return Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
}

/** How many changes wait in this browser, by username. @param {Storage} storage */
export function waitingByPerson(storage) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const key of keysOf(storage).filter((name) => name.startsWith(PREFIX))) {
    const username = decodeURIComponent(key.split("/")[1]);
    counts.set(username, (counts.get(username) ?? 0) + 1);
  }
  return counts;
}

export class Outbox {
  changed = new Signal();
  /** The server has stored a change, sent from this tab or another. @type {Signal<Receipt>} */
  delivered = new Signal();
  /**
   * The server holds a newer annotation than the one that was changed.
   * @type {Signal<import("../types.js").Annotation>}
   */
  overtaken = new Signal();
  /** Oldest first. @type {Change[]} */
  changes = [];
  /** Why the last attempt to send failed. @type {"offline" | "signed-out" | null} */
  obstacle = null;
  /** Changes that the storage had no room for. @type {Map<string, Change>} */
  #unstored = new Map();
  /** @type {Map<string, number>} */
  #serverErrors = new Map();
  /** @type {Promise<void> | null} */
  #sending = null;
  #storage;
  #send;
  #prefix;
  #receiptKey;

  /** @param {string} username @param {Storage} storage @param {(change: Change) => Promise<Reply>} send */
  constructor(username, storage, send) {
    this.#storage = storage;
    this.#send = send;
    this.#prefix = `${PREFIX}${encodeURIComponent(username)}/`;
    this.#receiptKey = `orchive.receipt/${encodeURIComponent(username)}`;
    this.#read();
  }

  /** Whether closing the page would lose work. */
  get atRisk() {
    return this.#unstored.size > 0;
  }

  /** Whether something has waited longer than a save takes. Marking boxes sooner would only make them flicker. */
  get overdue() {
    return this.changes.some((change) => this.obstacle || change.problem || Date.now() - change.order > USUAL_SAVE_MS);
  }

  /** @param {string} target */
  changesTo(target) {
    return this.changes.filter((change) => change.target === target);
  }

  /** @param {Draft} draft */
  add(draft) {
    this.#write({ ...draft, id: uuid(), order: Math.max(Date.now(), (this.changes.at(-1)?.order ?? 0) + 1) });
    this.#read();
  }

  /** Gives up every change to one thing. @param {string} target */
  discard(target) {
    this.changesTo(target).forEach((change) => this.#remove(change));
    this.#read();
  }

  /**
   * Replaces the held-up changes to one thing by their sum.
   * @param {string} target
   * @param {number} [version] the annotation's version now
   * @param {object} [defaults] fields to send unless a change has them
   */
  retry(target, version, defaults = {}) {
    const held = this.changesTo(target);
    if (!held.length) return;
    const { recording, kind, ...first } = held.find((change) => change.method === "DELETE") ?? held[0];
    const method = version ? "PATCH" : first.method;
    const fields = Object.assign({}, defaults, ...held.map((change) => change.fields));
    const stillborn = method === "POST" && fields.deleted;
    if (!stillborn) this.add({ recording, kind, target, method, fields, version: version ?? first.version });
    held.forEach((change) => this.#remove(change));
    this.#read();
  }

  /** Takes in what another tab wrote to the storage. @param {string | null} key @param {string | null} value */
  notice(key, value) {
    if (key === this.#receiptKey && value) this.delivered.emit(JSON.parse(value));
    else if (key === null || key.startsWith(this.#prefix)) this.#read();
  }

  /** Sends all that can be sent, in order. Resolves when nothing more can be done for now. */
  flush() {
    this.#sending ??= this.#drain().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #drain() {
    for (let change = this.#next(); change; change = this.#next()) {
      const reply = await this.#send(change);
      this.#read(false);
      this.obstacle = this.#settle(change, reply);
      this.#read();
      if (this.obstacle) return;
    }
  }

  /** The oldest change that is not held up by a problem with it or with an earlier change to the same thing. */
  #next() {
    const held = new Set();
    return this.changes.find((change) => {
      if (change.problem) held.add(change.target);
      return !held.has(change.target);
    });
  }

  /** @param {Change} change @param {Reply} reply @returns {Outbox["obstacle"]} */
  #settle(change, { status, body, message }) {
    if (status === 401) return "signed-out";
    if ([0, 408, 429, 502, 503, 504].includes(status)) return "offline";
    if (status < 300 || (status === 404 && change.method === "DELETE")) {
      this.#deliver(change, body);
      return null;
    }
    if (status >= 500) {
      const errors = (this.#serverErrors.get(change.id) ?? 0) + 1;
      this.#serverErrors.set(change.id, errors);
      if (errors < SERVER_ERRORS_BEFORE_ASKING) return "offline";
    }
    const conflict = status === 409 && Boolean(body?.current);
    if (conflict) this.overtaken.emit(body.current);
    if (this.changes.some(({ id }) => id === change.id)) this.#write({ ...change, problem: { conflict, message } });
    return null;
  }

  /** @param {Change} change @param {any} saved */
  #deliver(change, saved) {
    const [first, next] = this.changesTo(change.target);
    if (first?.id === change.id && next?.method === "PATCH") this.#write({ ...next, version: saved.saved_version });
    // Other tabs hear of the result first, so that they never fall back to the state before the change.
    this.#store(this.#receiptKey, { change, saved });
    this.#storage.removeItem(this.#receiptKey);
    this.#remove(change);
    this.#read(false);
    this.delivered.emit({ change, saved });
  }

  /** Whether there was room. @param {string} key @param {object} value */
  #store(key, value) {
    try {
      this.#storage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  /** @param {Change} change */
  #write(change) {
    if (this.#store(this.#prefix + change.id, change)) this.#unstored.delete(change.id);
    else this.#unstored.set(change.id, change);
  }

  /** @param {Change} change */
  #remove(change) {
    this.#unstored.delete(change.id);
    this.#storage.removeItem(this.#prefix + change.id);
  }

  #read(announce = true) {
    /** @type {Change[]} */
    const stored = keysOf(this.#storage)
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => JSON.parse(this.#storage.getItem(key) ?? "null"))
      .filter((change) => change && !this.#unstored.has(change.id));
    this.changes = [...stored, ...this.#unstored.values()].sort((one, other) => one.order - other.order);
    if (announce) this.changed.emit();
  }
}
