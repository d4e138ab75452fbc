// Fetches what a view needs now. There is one request at a time, so a moving cursor does not pile
// them up, and what was skipped meanwhile is never asked for.

import { messageOf } from "../ui/dom.js";

const RETRY_MS = 2000;

/** @template Value */
export class Latest {
  /**
   * The last that arrived. It may be of an earlier request.
   * @type {Value | null}
   */
  value = null;
  /** Why there is no value, if the last request failed. */
  error = "";
  #wanted = { name: "", fetch: /** @type {(() => Promise<Value>) | null} */ (null) };
  #arrivedName = "";
  #isFetching = false;
  #onArrival;

  /** @param {() => void} onArrival */
  constructor(onArrival) {
    this.#onArrival = onArrival;
  }

  get isPending() {
    return this.#arrivedName !== this.#wanted.name;
  }

  /** Whether `value` is what was wanted last. */
  get isCurrent() {
    return this.value !== null && !this.isPending;
  }

  /**
   * @template {unknown[]} Given
   * @param {(...given: Given) => Promise<Value>} route
   * @param {Given} given
   */
  want(route, ...given) {
    // The arguments are copied, since the caller may change them before their turn comes.
    const copied = structuredClone(given);
    this.#wanted = { name: JSON.stringify(given), fetch: () => route(...copied) };
    this.#catchUp();
  }

  async #catchUp() {
    const { name, fetch } = this.#wanted;
    if (this.#isFetching || name === this.#arrivedName || !fetch) {
      return;
    }
    this.#isFetching = true;
    try {
      this.value = await fetch();
      this.error = "";
    } catch (error) {
      // An old picture under a new cursor would be taken for the new one.
      this.value = null;
      this.error = messageOf(error);
      setTimeout(() => this.#forgetFailure(), RETRY_MS);
    }
    this.#arrivedName = name;
    this.#isFetching = false;
    this.#onArrival();
    await this.#catchUp();
  }

  /** The next painting then asks again, if the view is still on the screen. */
  #forgetFailure() {
    if (this.error) {
      this.#arrivedName = "";
      this.#onArrival();
    }
  }
}
