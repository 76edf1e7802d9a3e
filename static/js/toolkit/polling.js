/** The one way to ask the server again and again. */

import { isTransient, request } from "./api.js";

const HIDDEN_MS = 15_000;
const SLOWING = 1.15;

/**
 * Asks until the answer is not `undefined`, through any outage. The pauses grow from `first_ms` to `longest_ms`. They
 * are long in a hidden tab, and end when the tab or the network comes back.
 * @template T
 * @param {() => T | undefined | Promise<T | undefined>} ask
 * @param {{first_ms?: number, longest_ms?: number, signal?: AbortSignal, wake?: import("./signal.js").Signal}}
 * [options]
 * @returns {Promise<T>}
 */
export async function poll(ask, { longest_ms = 1000, first_ms = longest_ms, signal, wake } = {}) {
  let resume = () => {};
  wake?.on(() => resume());
  for (let pause_ms = first_ms; ; pause_ms = Math.min(pause_ms * SLOWING, longest_ms)) {
    signal?.throwIfAborted();
    try {
      const answer = await ask();
      if (answer !== undefined) return answer;
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    const pause = new AbortController();
    await new Promise((resolve) => {
      resume = () => resolve(pause.abort());
      for (const event of ["online", "visibilitychange"]) addEventListener(event, resume, { signal: pause.signal });
      setTimeout(resume, document.hidden ? HIDDEN_MS : pause_ms);
    });
  }
}

/**
 * Waits for a job that this person started, and returns its result.
 * @param {number} id @param {(share: number) => void} onProgress
 */
export async function jobResult(id, onProgress) {
  const ask = async () => {
    const job = await request("GET", `/api/jobs/${id}/`);
    if (job.state === "failed") throw new Error(job.error);
    return job.state === "done" ? job : void onProgress(job.progress);
  };
  return (await poll(ask, { first_ms: 150 })).result;
}
