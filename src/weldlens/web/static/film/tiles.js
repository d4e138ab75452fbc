// Fetches a radiograph's tiles as they are needed. They hold the scan's 16-bit codes.

import { getTile } from "../server/routes.js";

/** @import { PictureFacts, Point } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */

/** @typedef {{width: number, codes: Uint16Array}} Tile */

const MOST_TILES_KEPT = 500;
const RETRY_MS = 2000;

/**
 * @param {number} level
 * @param {number} row
 * @param {number} column
 */
function tileKey(level, row, column) {
  return `${level}/${row}/${column}`;
}

export class Tiles {
  /**
   * The most recently used tile is last. An entry has no tile while that is on its way.
   * @type {Map<string, {tile?: Tile}>}
   */
  #cache = new Map();
  #scanId;
  #facts;
  #onArrival;

  /**
   * @param {ScanId} scanId
   * @param {PictureFacts} facts
   * @param {() => void} onArrival
   */
  constructor(scanId, facts, onArrival) {
    this.#scanId = scanId;
    this.#facts = facts;
    this.#onArrival = onArrival;
  }

  /**
   * Returns the tile if it is here. Otherwise it is sent for.
   * @param {number} level
   * @param {number} row
   * @param {number} column
   */
  get(level, row, column) {
    const key = tileKey(level, row, column);
    const entry = this.#cache.get(key) ?? this.#sendFor(level, row, column);
    // A Map keeps the order of insertion, so this moves the entry to the end.
    this.#cache.delete(key);
    this.#cache.set(key, entry);
    if (this.#cache.size > MOST_TILES_KEPT) {
      const [oldestKey] = this.#cache.keys();
      this.#cache.delete(oldestKey);
    }
    return entry.tile;
  }

  /**
   * Returns the code at a point of the scan, from the finest tile that is here.
   * @param {Point} scanPoint
   */
  codeAt([scanX, scanY]) {
    const side = this.#facts.tile;
    for (let level = 0; level < this.#facts.levels; level++) {
      const column = Math.floor(scanX / 2 ** level);
      const row = Math.floor(scanY / 2 ** level);
      const key = tileKey(level, Math.floor(row / side), Math.floor(column / side));
      const tile = this.#cache.get(key)?.tile;
      if (tile) {
        return tile.codes[(row % side) * tile.width + (column % side)];
      }
    }
    return undefined;
  }

  /**
   * @param {number} level
   * @param {number} row
   * @param {number} column
   */
  #sendFor(level, row, column) {
    const side = this.#facts.tile;
    const [, scanColumns] = this.#facts.shape;
    // The tiles at the scan's right edge are narrower than the rest.
    const width = Math.min(side, Math.ceil(scanColumns / 2 ** level) - column * side);
    /** @type {{tile?: Tile}} */
    const entry = {};
    // Once a failed entry is gone, the next painting asks for the tile again if it still needs it.
    const forget = () => {
      this.#cache.delete(tileKey(level, row, column));
      this.#onArrival();
    };
    getTile(this.#scanId, level, row, column).then(
      (codes) => {
        entry.tile = { width, codes };
        this.#onArrival();
      },
      () => setTimeout(forget, RETRY_MS),
    );
    return entry;
  }
}
