// Turns amplitudes into colours, and paints the bar that explains them.

import { element } from "../ui/dom.js";
import { ticksAlong } from "../viewer/paint-rulers.js";
import { clearCanvas, colourOf } from "../viewer/pen.js";

/** @import { SweepFacts } from "../server/replies.js" */
/** @import { Raster } from "../server/routes.js" */

export const NO_DATA_CODE = -32768;
/** A pixel's four bytes are red, green, blue and alpha, and the last is the most significant. */
const OPAQUE = 0xff000000;
const BAR = { left: 6, width: 14, top: 30, bottom: 12, labelSpacing: 45 };

/** @param {number[]} colour */
function pixelOf([red, green, blue]) {
  return OPAQUE | (blue << 16) | (green << 8) | red;
}

export class Palette {
  bar = element("canvas.palette", { "aria-label": "Palette" });
  /** Soft gain changes only the colours and the A-scan's height. Every reading is as recorded. */
  gainDb = 0;
  isInverted = false;
  #facts;
  #pixels;
  #barSetting = "";
  #barSize = [1, 1];
  /** @type {WeakMap<Raster, {canvas: OffscreenCanvas, setting: string}>} */
  #pictures = new WeakMap();

  /** @param {SweepFacts} facts */
  constructor(facts) {
    this.#facts = facts;
    new ResizeObserver(() => {
      this.#barSize = [this.bar.clientWidth, this.bar.clientHeight];
    }).observe(this.bar);
    this.#pixels = Uint32Array.from(facts.palette, pixelOf);
    this.noDataColour = `rgb(${facts.no_data_colour.join()})`;
    this.unit = facts.is_in_percent ? "%" : "stored";
  }

  /** The amplitude at the palette's end. */
  get fullScale() {
    return this.#facts.full_scale * 10 ** (-this.gainDb / 20);
  }

  /** @param {number} share An amplitude, as a share of the full scale. */
  #indexOf(share) {
    const signed = this.isInverted ? -share : share;
    const place = this.#facts.is_palette_signed ? (signed + 1) / 2 : Math.abs(share);
    return Math.round(Math.min(Math.max(place, 0), 1) * (this.#pixels.length - 1));
  }

  /** @param {Raster} raster */
  pictureOf(raster) {
    const setting = `${this.gainDb} ${this.isInverted}`;
    const kept = this.#pictures.get(raster);
    if (kept?.setting === setting) {
      return kept.canvas;
    }
    const { codes, width, step } = raster;
    const image = new ImageData(width, codes.length / width);
    const pixels = new Uint32Array(image.data.buffer);
    const sharePerCode = step / this.fullScale;
    const noData = pixelOf(this.#facts.no_data_colour);
    for (let index = 0; index < pixels.length; index++) {
      const code = codes[index];
      pixels[index] =
        code === NO_DATA_CODE ? noData : this.#pixels[this.#indexOf(code * sharePerCode)];
    }
    const canvas = kept?.canvas ?? new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    this.#pictures.set(raster, { canvas, setting });
    return canvas;
  }

  /** @param {number | null} reference The reference level, which is marked on the bar. */
  paintBar(reference) {
    const [clientWidth, clientHeight] = this.#barSize;
    const setting = [clientWidth, clientHeight, this.gainDb, this.isInverted, reference].join();
    if (setting === this.#barSetting) {
      return;
    }
    this.#barSetting = setting;
    const pen = clearCanvas(this.bar, [clientWidth, clientHeight]);
    pen.fillStyle = colourOf("panel");
    pen.fillRect(0, 0, clientWidth, clientHeight);
    const height = Math.max(clientHeight - BAR.top - BAR.bottom, 1);
    const range = this.#facts.is_palette_signed ? 2 : 1;
    const shareAt = (/** @type {number} */ px) => 1 - (range * px) / height;
    for (let px = 0; px <= height; px++) {
      pen.fillStyle = `rgb(${this.#facts.palette[this.#indexOf(shareAt(px))].join()})`;
      pen.fillRect(BAR.left, BAR.top + px, BAR.width, 2);
    }
    const right = BAR.left + BAR.width;
    pen.fillStyle = colourOf("quiet");
    pen.textAlign = "left";
    pen.fillText(this.unit, BAR.left, 15);
    const ticks = ticksAlong((px) => shareAt(px) * this.fullScale, height, BAR.labelSpacing);
    for (const { px, length, label } of ticks) {
      pen.fillRect(right, BAR.top + px, length / 2, 1);
      pen.fillText(label, right + 6, BAR.top + px + 4);
    }
    if (reference && reference <= this.fullScale) {
      pen.fillStyle = colourOf("geometry");
      const px = ((1 - reference / this.fullScale) * height) / range;
      pen.fillRect(0, BAR.top + px - 1, right + 4, 3);
    }
  }
}
