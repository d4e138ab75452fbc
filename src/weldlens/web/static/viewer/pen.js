// The strokes, captions and colours that all painting uses. Positions are in screen coordinates.

/** @import { Box, Point } from "../server/replies.js" */

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {"accent" | "cursor" | "flaw" | "gate-a" | "gate-b" | "geometry" | "line" | "open" |
 *   "panel" | "quiet"} Tint The name of a colour in base.css.
 * @typedef {{width?: number, dash?: number[], closed?: boolean}} LineStyle
 */

const BACKGROUND = "#0b0d10";
const CAPTION_BACKGROUND = "#0b0d10cc";
const FONT = "11px system-ui, sans-serif";
const rootStyle = getComputedStyle(document.documentElement);
/** @type {Partial<Record<Tint, string>>} */
const colours = {};

/** @param {Tint} tint */
export function colourOf(tint) {
  // Reading a style makes the browser work out the page's styles first, so each is read once.
  colours[tint] ??= rootStyle.getPropertyValue(`--${tint}`);
  return colours[tint];
}

/**
 * Sizes a canvas, clears it, and returns a pen that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {Point} size In CSS pixels.
 */
export function clearCanvas(canvas, size) {
  const [width, height] = size.map((px) => Math.round(px * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) {
    canvas.width = width;
    canvas.height = height;
  }
  const pen = canvas.getContext("2d", { alpha: false });
  if (!pen) {
    throw new Error("This browser cannot draw on a canvas.");
  }
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = BACKGROUND;
  pen.fillRect(0, 0, ...size);
  pen.font = FONT;
  return pen;
}

/**
 * @param {Pen} pen
 * @param {Point[]} points
 * @param {Tint} tint
 * @param {LineStyle} [style]
 */
export function strokePath(pen, points, tint, { width = 1.25, dash = [], closed = false } = {}) {
  pen.beginPath();
  for (const point of points) {
    pen.lineTo(...point);
  }
  if (closed) {
    pen.closePath();
  }
  pen.strokeStyle = colourOf(tint);
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.stroke();
}

/**
 * On whole pixels a box is sharp, and hundreds of them are quick to paint.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Tint} tint
 * @param {LineStyle & {width: number}} style Its width is a whole number.
 */
export function strokeBox(pen, box, tint, { width, dash = [] }) {
  const [left, top, right, bottom] = box.map((edge) => Math.round(edge) + (width % 2) / 2);
  pen.strokeStyle = colourOf(tint);
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.strokeRect(left, top, right - left, bottom - top);
}

/**
 * @param {Pen} pen
 * @param {{left: number, right: number, screenY: number}} line
 * @param {Tint} tint
 * @param {LineStyle} [style]
 */
export function strokeHorizontal(pen, { left, right, screenY }, tint, style) {
  strokePath(
    pen,
    [
      [left, screenY],
      [right, screenY],
    ],
    tint,
    style,
  );
}

/**
 * @param {Box} box
 * @returns {Point[]}
 */
export function cornersOf([left, top, right, bottom]) {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/**
 * Writes on a dark patch, so that the text can be read over any part of a scan.
 * @param {Pen} pen
 * @param {string} text
 * @param {Point} start
 * @param {Tint} tint
 */
export function writeCaption(pen, text, [left, baseline], tint) {
  pen.textAlign = "left";
  pen.fillStyle = CAPTION_BACKGROUND;
  pen.fillRect(left - 3, baseline - 11, pen.measureText(text).width + 6, 15);
  pen.fillStyle = colourOf(tint);
  pen.fillText(text, left, baseline);
}
