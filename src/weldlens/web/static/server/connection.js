// Who is signed in, and how requests reach the server on their behalf.

/** @import { OwnAccount, Role } from "./replies.js" */

/**
 * Each role may do all that the roles before it may.
 * @type {Role[]}
 */
export const ROLES = ["inspector", "approver", "admin"];
const NOT_SIGNED_IN = 401;
const DOWNLOAD_LIFETIME_MS = 60_000;

/** The server answered, but did not do what was asked. */
export class RefusalError extends Error {
  /**
   * @param {string} message
   * @param {number} status The HTTP status.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * The account that is signed in. No page starts until it is known.
 * @type {OwnAccount}
 */
export const me = await get("me");

/**
 * Whether the signed-in account has this role or a higher one.
 * @param {Role} role
 */
export function hasRole(role) {
  return ROLES.indexOf(me.role) >= ROLES.indexOf(role);
}

/**
 * Returns a successful response, or throws an error whose message can be shown as it is.
 * @param {string} path What follows "/api/".
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error(
      "The server does not answer. Reload to see whether your last change was saved.",
    );
  });
  if (response.ok) {
    return response;
  }
  if (response.status === NOT_SIGNED_IN) {
    location.assign("/sign-in");
  }
  /** @type {{error?: string}} */
  const reply = await response.json().catch(() => ({}));
  throw new RefusalError(reply.error ?? `The server failed (${response.status}).`, response.status);
}

/**
 * @template Reply
 * @param {string} path
 * @returns {Promise<Reply>}
 */
export async function get(path) {
  const response = await request(path);
  return response.json();
}

/**
 * @template Reply
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export async function post(path, body = {}) {
  const headers = { "x-csrf-token": me.csrf, "content-type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  return response.json();
}

/**
 * Sends a file. It uses XMLHttpRequest because fetch does not tell how much has gone.
 * @param {string} path
 * @param {Blob} content
 * @param {(sentBytes: number) => void} [onProgress]
 * @returns {Promise<void>}
 */
export function upload(path, content, onProgress) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.responseType = "json";
    transfer.open("POST", `/api/${path}`);
    transfer.setRequestHeader("x-csrf-token", me.csrf);
    transfer.upload.onprogress = (event) => onProgress?.(event.loaded);
    transfer.onloadend = () => {
      if (transfer.status === 200) {
        resolve();
      } else {
        reject(new Error(transfer.response?.error ?? "The upload failed."));
      }
    };
    transfer.send(content);
  });
}

/**
 * Saves a file. It is fetched first, so that a refusal shows as a message and not as a broken file.
 * @param {string} path
 */
export async function download(path) {
  const response = await request(path);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  // The header reads: attachment; filename="name"
  link.download = response.headers.get("content-disposition")?.split('"')[1] ?? "";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_LIFETIME_MS);
}

/**
 * Repeats `refresh` until the page is left. A failure is not shown, since another try follows.
 * @param {number} intervalMs
 * @param {() => Promise<void>} refresh
 * @param {AbortSignal} leaving
 */
export function poll(intervalMs, refresh, leaving) {
  // The page may have been left while it was still loading.
  if (leaving.aborted) {
    return;
  }
  const timer = setInterval(() => refresh().catch(() => {}), intervalMs);
  leaving.addEventListener("abort", () => clearInterval(timer));
}
