/**
 * One person's changes on their way to the server, from whichever page they were made on.
 *
 * Each change is written to the browser's storage, under a key of its own, before it is sent, and leaves only when the
 * server has it or the person discards it. Any tab may send it, and more than once: the server knows it by its id.
 */

import { Signal } from "./signal.js";
import { uuid } from "./uuid.js";

/**
 * @typedef {object} Change Browsers hold these across releases, so a new property must be optional.
 * @property {string} id
 * @property {number} order
 * @property {number} recording
 * @property {"annotations" | "proposals" | "judgements" | "contours" | "notes" | "stretches" | "comments" | "groups"
 *   | "segments"} kind
 * @property {string} target the id of what is changed
 * @property {"POST" | "PATCH" | "PUT" | "DELETE"} method
 * @property {Record<string, any>} fields
 * @property {"regroup" | "exemplar" | "dismiss" | "reopen" | "undo"} [action]
 * @property {any} [preview] what to show until it is saved, where its fields do not tell
 * @property {string} [accepts] the proposal on which a new box is drawn
 * @property {number} [version] the version of an annotation that it builds on
 * @property {string} [undoes] the change that it takes back
 * @property {string} [needs] a change without which it makes no sense
 * @property {string} [page] where it was made, if not on a recording
 * @property {string} [about] such as "the call at 0:12.50"
 * @property {{conflict: boolean, message: string, current?: any}} [problem] why it waits for the person to decide
 *
 * @typedef {Omit<Change, "id" | "order">} Draft
 * @typedef {{status: number, body: any, message: string}} Reply Status 0 means that the server was not reached.
 * @typedef {{change: Change, saved: any}} Receipt
 */

const PREFIX = "orchive.outbox/";
const USUAL_SAVE_MS = 1000;
const SERVER_ERRORS_BEFORE_ASKING = 5;

/** @param {Storage} storage @param {string} prefix */
function keysOf(storage, prefix) {
  const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
  return keys.filter((key) => key.startsWith(prefix));
}

/** Whose each change in this browser is. @param {Storage} storage */
export function ownersOfChanges(storage) {
  return keysOf(storage, PREFIX).map((key) => decodeURIComponent(key.split("/")[1]));
}

/** @param {Draft} change */
export function creates({ method, action, kind }) {
  return method === "POST" && !action && !["contours", "groups", "segments"].includes(kind);
}

/** Whether later changes to the same thing must wait for the person's decision. @param {Change} change */
function blocks(change) {
  return Boolean(change.problem && !change.undoes && (change.problem.conflict || creates(change)));
}

export class Outbox {
  changed = new Signal();
  /** The server has stored a change, sent from this tab or another. @type {Signal<Receipt>} */
  delivered = new Signal();
  /** A change has come back with a problem. @type {Signal<Change>} */
  refused = new Signal();
  /** The waiting changes, oldest first. @type {Change[]} */
  changes = [];
  /** The ids of the changes that were given up in this tab. @type {Set<string>} */
  discarded = new Set();
  /** Whether something has waited longer than a save takes. Marking boxes sooner would only make them flicker. */
  overdue = false;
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

  /** @param {Pick<Change, "kind" | "target">} thing */
  changesTo({ kind, target }) {
    return this.changes.filter((change) => change.kind === kind && change.target === target);
  }

  /** Keeps a change and starts to send it. A refused one that it puts right is dropped. @param {Draft} draft */
  add(draft) {
    const change = { ...draft, id: uuid(), order: Math.max(Date.now(), (this.changes.at(-1)?.order ?? 0) + 1) };
    for (const old of this.changesTo(draft)) {
      const replaced = old.action === draft.action && Object.keys(old.fields).every((name) => name in draft.fields);
      const samePlace = old.fields.at_s === draft.fields.at_s;
      if (old.problem && !blocks(old) && replaced && samePlace) this.#drop(old);
    }
    this.#write(change);
    this.#read();
    void this.flush();
    return change;
  }

  /** Gives up a change, and only those others that were built on it. @param {Change} change */
  discard(change) {
    const later = this.changesTo(change).filter(({ order }) => blocks(change) && order > change.order);
    for (const each of [change, ...later]) this.#drop(each);
    this.#read();
  }

  /**
   * Sends a held-up change again, with those that wait behind it.
   * @param {Change} change @param {object} [fields] to put in @param {number} [version] the annotation's now
   */
  retry(change, fields = {}, version = undefined) {
    const held = blocks(change) ? this.changesTo(change).filter(({ order }) => order >= change.order) : [change];
    // What kept a new box out may have been put right by a later change to it.
    const mended = creates(change) ? held.map((each) => each.fields) : [];
    for (const each of held) {
      const own = each.id === change.id ? Object.assign({}, each.fields, ...mended, fields) : each.fields;
      this.#write({ ...each, fields: own, version: version ?? each.version, problem: undefined });
    }
    this.#serverErrors.delete(change.id);
    this.#read();
    void this.flush();
  }

  /** Takes in what another tab wrote to the storage. @param {string | null} key @param {string | null} value */
  notice(key, value) {
    if (key === this.#receiptKey && value) this.delivered.emit(JSON.parse(value));
    else if (key === null || key.startsWith(this.#prefix)) this.#read();
  }

  /** Sends all that can be sent, in order. Resolves when nothing more can be done for now. */
  flush() {
    if (this.overdue !== this.#isOverdue()) this.#read();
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

  /** The oldest change that neither has a problem nor waits for one that has. */
  #next() {
    /** @type {Set<string | undefined>} */
    const held = new Set();
    return this.changes.find((change) => {
      const thing = `${change.kind} ${change.target}`;
      if (!change.problem && ![thing, change.undoes, change.needs].some((each) => held.has(each))) return true;
      held.add(change.id);
      if (blocks(change)) held.add(thing);
      return false;
    });
  }

  /** @param {Change} change @param {Reply} reply @returns {Outbox["obstacle"]} */
  #settle(change, { status, body, message }) {
    if (status === 401) return "signed-out";
    if ([0, 408, 429, 502, 503, 504].includes(status)) return "offline";
    if (status < 300 || (status === 404 && change.method === "DELETE")) return this.#deliver(change, body);
    if (status >= 500) {
      const errors = (this.#serverErrors.get(change.id) ?? 0) + 1;
      this.#serverErrors.set(change.id, errors);
      if (errors < SERVER_ERRORS_BEFORE_ASKING) return "offline";
    }
    if (!this.changes.some(({ id }) => id === change.id)) return null;
    const refused = { ...change, problem: { conflict: status === 409, message, current: body?.current } };
    /** @param {Change | undefined} undone */
    const undoOf = (undone) => undone && this.changes.find(({ undoes }) => undoes === undone.id);
    // Nobody needs to hear about a change that they have already taken back.
    if (undoOf(change) && !undoOf(undoOf(change))) this.#drop(change);
    else this.#write(refused);
    this.refused.emit(refused);
    return null;
  }

  /** @param {Change} change @param {any} saved */
  #deliver(change, saved) {
    const version = change.kind === "segments" ? saved.version : saved?.saved_version;
    for (const other of this.changesTo(change)) {
      if (other.id !== change.id && (other.version ?? 0) < version) this.#write({ ...other, version });
    }
    // Other tabs hear of the result first, so that they never fall back to the state before the change.
    this.#store(this.#receiptKey, { change, saved });
    this.#storage.removeItem(this.#receiptKey);
    this.#remove(change);
    this.#read(false);
    this.delivered.emit({ change, saved });
    return null;
  }

  /** Writes to the browser's storage, and says whether there was room. @param {string} key @param {object} value */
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

  /** @param {Change} change */
  #drop(change) {
    this.discarded.add(change.id);
    this.#remove(change);
    for (const other of this.changes) if ([other.undoes, other.needs].includes(change.id)) this.#drop(other);
  }

  #isOverdue() {
    return this.changes.some((change) => this.obstacle || change.problem || Date.now() - change.order > USUAL_SAVE_MS);
  }

  #read(announce = true) {
    /** @type {Change[]} */
    const stored = keysOf(this.#storage, this.#prefix)
      .map((key) => JSON.parse(this.#storage.getItem(key) ?? "null"))
      .filter((change) => change && !this.#unstored.has(change.id));
    this.changes = [...stored, ...this.#unstored.values()].sort((one, other) => one.order - other.order);
    this.overdue = this.#isOverdue();
    if (announce) this.changed.emit();
  }
}
