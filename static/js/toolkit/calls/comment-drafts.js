/** Comments that are typed and not yet posted. This browser keeps them, each for its writer and its subject. */

import { username } from "../saving.js";
import { Signal } from "../signal.js";

/** @typedef {{text: string, replyingTo: {id: string, author: string} | null}} CommentDraft */
/** @typedef {{call: string} | {encounter: number}} On */

/** Fires when a draft is stored or forgotten, in this tab or another. */
export const draftsChanged = new Signal();
addEventListener("storage", () => draftsChanged.emit());

/** @param {On} on */
function storageKey(on) {
  return `orchive.comment/${username}/${Object.entries(on)[0].join("/")}`;
}

/** @param {On} on @returns {CommentDraft | null} */
export function readDraft(on) {
  return JSON.parse(localStorage.getItem(storageKey(on)) ?? "null");
}

/** The ids of the boxes that have a draft. */
export function draftedBoxes() {
  const prefix = storageKey({ call: "" });
  return Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
}

/** Stores a draft, or forgets it if it has no text. @param {On} on @param {CommentDraft} draft */
export function keepDraft(on, draft) {
  try {
    if (draft.text.trim()) localStorage.setItem(storageKey(on), JSON.stringify(draft));
    else localStorage.removeItem(storageKey(on));
  } catch {
    // The storage is full. The text is still in its field, and can be posted.
  }
  draftsChanged.emit();
}
