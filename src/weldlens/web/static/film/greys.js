// Turns a scan's 16-bit codes into greys. The "window" is the span of codes from black to white.

import { clamp } from "../viewer/view.js";

/** @import { Box, Span } from "../server/replies.js" */
/** @import { Tile, Tiles } from "./tiles.js" */

const CODE_COUNT = 2 ** 16;
const WHITE = 255;
/** A pixel's four bytes are red, green, blue and alpha, and the last is the most significant. */
const OPAQUE = 0xff000000;
const ONE_OF_EACH_COLOUR = 0x010101;

/** An automatic window looks at a grid of so many points each way, and ignores the extremes. */
const SAMPLES_PER_SIDE = 60;
const DARKEST_QUANTILE = 0.002;
const BRIGHTEST_QUANTILE = 0.998;

export class Greys {
  /** @type {Span} */
  window = [0, CODE_COUNT - 1];
  #pixelOfCode = new Uint32Array(CODE_COUNT);
  /** This counts the changes of window, by which a picture is known to be out of date. */
  #version = 0;
  /** @type {WeakMap<Tile, {canvas: OffscreenCanvas, version: number}>} */
  #pictures = new WeakMap();

  /**
   * @param {Span} span
   * @param {boolean} isInverted
   */
  setWindow([low, wantedHigh], isInverted) {
    const high = Math.max(wantedHigh, low + 1);
    this.window = [low, high];
    for (let code = 0; code < CODE_COUNT; code++) {
      const grey = clamp(Math.round((WHITE * (code - low)) / (high - low)), 0, WHITE);
      this.#pixelOfCode[code] = OPAQUE | (ONE_OF_EACH_COLOUR * (isInverted ? WHITE - grey : grey));
    }
    this.#version += 1;
  }

  /**
   * Returns the tile as it looks through the present window.
   * @param {Tile} tile
   */
  pictureOf(tile) {
    const kept = this.#pictures.get(tile);
    if (kept?.version === this.#version) {
      return kept.canvas;
    }
    const { width, codes } = tile;
    const image = new ImageData(width, codes.length / width);
    const pixels = new Uint32Array(image.data.buffer);
    const pixelOfCode = this.#pixelOfCode;
    for (let index = 0; index < pixels.length; index++) {
      pixels[index] = pixelOfCode[codes[index]];
    }
    const canvas = kept?.canvas ?? new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    this.#pictures.set(tile, { canvas, version: this.#version });
    return canvas;
  }
}

/**
 * @param {number} level The code in the middle of the window.
 * @param {number} width
 * @returns {Span}
 */
export function windowAround(level, width) {
  return [level - width / 2, level + width / 2];
}

/** @param {Span} span */
export function levelAndWidth([low, high]) {
  return { level: (low + high) / 2, width: high - low };
}

/**
 * Returns the window that suits a part of the scan, or null if none of its tiles is here yet.
 * @param {Tiles} tiles
 * @param {Box} box
 * @returns {Span | null}
 */
export function automaticWindow(tiles, [left, top, right, bottom]) {
  const samples = [];
  for (let column = 0; column < SAMPLES_PER_SIDE; column++) {
    for (let row = 0; row < SAMPLES_PER_SIDE; row++) {
      const code = tiles.codeAt([
        left + ((right - left) * (column + 0.5)) / SAMPLES_PER_SIDE,
        top + ((bottom - top) * (row + 0.5)) / SAMPLES_PER_SIDE,
      ]);
      if (code !== undefined) {
        samples.push(code);
      }
    }
  }
  if (samples.length === 0) {
    return null;
  }
  const sorted = Uint16Array.from(samples).sort();
  return [
    sorted[Math.floor(DARKEST_QUANTILE * sorted.length)],
    sorted[Math.floor(BRIGHTEST_QUANTILE * sorted.length)],
  ];
}
