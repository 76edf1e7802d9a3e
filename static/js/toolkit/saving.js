/** The page's outbox and undo stack, connected to the server and to this browser's other tabs. */

import { ApiError, userHeaders, request } from "./api.js";
import { find } from "./dom.js";
import { requestFor } from "./edits.js";
import { STATUS_BADGES } from "./format.js";
import { Outbox } from "./outbox.js";
import { poll } from "./polling.js";
import { UndoStack } from "./undo.js";

/** @import {Annotation, Revision} from "./types.js" */
/** @import {Change, Reply} from "./outbox.js" */

const PATIENCE_MS = 15_000;

export const username = find("#alerts", HTMLElement).dataset.username ?? "";
export const outbox = new Outbox(username, localStorage, send);
export const steps = new UndoStack(outbox);

/** Who decided what last on a call that is in conflict. @param {Change} change @param {Annotation} now */
async function latestDecision({ target, version }, now) {
  const id = now.id === target && now.version !== version ? now.id : now.lead;
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  /** @type {Revision[]} */
  const [last] = await request("GET", `/api/annotations/${id}/history/`, undefined, options).catch(() => []);
  if (!last) return "";
  const label = now.call_status in STATUS_BADGES ? `${last.state.label_name || "unlabelled"}, ` : "";
  const state = last.state.deleted ? "deleted" : label + now.call_status;
  return ` ${last.editor || "Somebody"} left it ${state}${last.comment ? ` (“${last.comment}”)` : ""}.`;
}

/** @param {Change} change @returns {Promise<Reply>} */
async function send(change) {
  const { url, body } = requestFor(change);
  const options = { headers: userHeaders(username), signal: AbortSignal.timeout(PATIENCE_MS) };
  try {
    return { status: 200, body: await request(change.method, url, body, options), message: "" };
  } catch (error) {
    const { status, body, message } = error instanceof ApiError ? error : new ApiError(0, null);
    return { status, body, message: message + (body?.current?.lead ? await latestDecision(change, body.current) : "") };
  }
}

addEventListener("storage", ({ key, newValue }) => outbox.notice(key, newValue));
addEventListener("pageshow", () => outbox.notice(null, null));
addEventListener("beforeunload", (event) => outbox.atRisk && event.preventDefault());
void poll(() => void outbox.flush());
