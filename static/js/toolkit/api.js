/** Requests to the site's API. */

/** A request that was refused, or that never arrived (status 0). Its message is fit to show. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {any} body
   */
  constructor(status, body) {
    super(explain(status, body));
    this.status = status;
    this.body = body;
  }
}

/**
 * @param {number} status
 * @param {any} body
 */
function explain(status, body) {
  if (status === 0) return "The server cannot be reached.";
  /**
   * The messages in a refusal. A field's errors may be nested, as for each item of a list.
   * @param {any} part @returns {string[]}
   */
  const sentences = (part) => (part && typeof part === "object" ? Object.values(part).flatMap(sentences) : [part]);
  if (body) return [...new Set(sentences(body.detail ?? body))].join(" ");
  return `The server answered with error ${status}.`;
}

/** Whether the same request may yet succeed. @param {unknown} error */
export function isTransient(error) {
  return error instanceof ApiError && (error.status === 0 || error.status >= 429);
}

/** Headers that make the server refuse a request if another tab has signed someone else in. @param {string} username */
export function userHeaders(username) {
  return { "X-Orchive-User": encodeURIComponent(username) };
}

/** The CSRF token, read anew for each request since signing in from another tab changes it. */
export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
}

/**
 * Send `body` as JSON, and return the JSON that comes back, if any.
 * @param {"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} url
 * @param {unknown} [body]
 * @param {{signal?: AbortSignal, keepalive?: boolean, headers?: Record<string, string>}} [options]
 * @returns {Promise<any>}
 */
export async function request(method, url, body, options = {}) {
  let response, text;
  try {
    response = await fetch(url, {
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      ...options,
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken(), ...options.headers },
    });
    text = await response.text();
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
    throw new ApiError(0, null);
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (!response.ok) throw new ApiError(response.status, answer);
  return answer;
}

/**
 * Post files, reporting the share that has been sent. Only XMLHttpRequest can tell that.
 * @param {string} url
 * @param {FormData} form
 * @param {(share: number) => void} onProgress
 * @returns {Promise<any>}
 */
export function upload(url, form, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", url);
    sending.responseType = "json";
    sending.setRequestHeader("X-CSRFToken", csrfToken());
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onloadend = () => {
      if (sending.status >= 200 && sending.status < 300) resolve(sending.response);
      else reject(new ApiError(sending.status, sending.response));
    };
    sending.send(form);
  });
}
