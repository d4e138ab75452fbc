// Paints the rulers along the top and left edges of the canvas.

import { colourOf } from "./pen.js";
import { RULER_HEIGHT_PX, RULER_WIDTH_PX } from "./view.js";

/** @import { Pen } from "./pen.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Ruler
 * @property {string} unit
 * @property {(coordinate: number) => number} valueAt Its values need not be evenly spaced, and may
 *   turn back, as depths do where sound is reflected.
 *
 * @typedef {{top: Ruler, left: Ruler}} Rulers
 */

const TICKS_PER_LABEL = 5;
const LONG_TICK_PX = 7;
const SHORT_TICK_PX = 3;
const LABEL_SPACING_PX = { horizontal: 48, narrow: 28, vertical: 28 };
/** A narrower view, such as the A-scan beside TOFD, would otherwise have only one label. */
const NARROW_PX = 200;
/** Where values crowd together, a label is left out if it is within this share of the spacing. */
const LEAST_SPACING_SHARE = 0.55;
/** No label is this close to the corner, where the units are written. */
const CORNER_CLEARANCE_PX = 4;

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {Rulers} rulers
 */
export function paintRulers(pen, view, rulers) {
  const { canvasWidth, canvasHeight, window, zoom, room } = view;
  pen.fillStyle = colourOf("panel");
  pen.fillRect(0, 0, canvasWidth, RULER_HEIGHT_PX);
  pen.fillRect(0, 0, RULER_WIDTH_PX, canvasHeight);
  pen.fillStyle = colourOf("quiet");

  const topValueAt = (/** @type {number} */ px) => rulers.top.valueAt(window[0] + px / zoom[0]);
  const spacingPx = LABEL_SPACING_PX[room[0] < NARROW_PX ? "narrow" : "horizontal"];
  pen.textAlign = "center";
  for (const { px, length, label } of ticksAlong(topValueAt, room[0], spacingPx)) {
    pen.fillRect(RULER_WIDTH_PX + px, RULER_HEIGHT_PX - length, 1, length);
    pen.fillText(px > CORNER_CLEARANCE_PX ? label : "", RULER_WIDTH_PX + px, 12);
  }

  const leftValueAt = (/** @type {number} */ px) => rulers.left.valueAt(window[1] + px / zoom[1]);
  pen.textAlign = "right";
  for (const { px, length, label } of ticksAlong(leftValueAt, room[1], LABEL_SPACING_PX.vertical)) {
    pen.fillRect(RULER_WIDTH_PX - length, RULER_HEIGHT_PX + px, length, 1);
    pen.fillText(label, RULER_WIDTH_PX - 9, Math.min(RULER_HEIGHT_PX + px + 4, canvasHeight - 1));
  }

  const units = new Set([rulers.left.unit, rulers.top.unit].filter(Boolean));
  pen.textAlign = "left";
  pen.fillText([...units].join("\\"), 3, 13);
}

/**
 * Returns one ruler's ticks. Most have an empty label.
 * @param {(px: number) => number} valueAt
 * @param {number} lengthPx
 * @param {number} spacingPx About how far apart the labels are, at least.
 */
export function ticksAlong(valueAt, lengthPx, spacingPx) {
  const values = Float64Array.from({ length: lengthPx + 1 }, (_, px) => valueAt(px));
  const changes = values.subarray(1).map((value, px) => Math.abs(value - values[px]));
  const moving = changes.filter((change) => change > 0).sort();
  const step = roundUpToNiceNumber(moving[moving.length >> 1] * spacingPx) / TICKS_PER_LABEL;
  const ticks = [];
  let lastLabelPx = -spacingPx;
  for (const [px, value] of values.entries()) {
    const count = Math.round(value / step);
    // A little over half a pixel, so that no round value slips between two pixels.
    const reach = 0.501 * Math.max(changes[px - 1] ?? 0, changes[px] ?? 0);
    if (Math.abs(value - count * step) < reach) {
      const hasLabel =
        count % TICKS_PER_LABEL === 0 && px - lastLabelPx >= LEAST_SPACING_SHARE * spacingPx;
      lastLabelPx = hasLabel ? px : lastLabelPx;
      // Rounding turns 0.30000000000000004 into 0.3.
      const label = hasLabel ? String(Number((count * step).toPrecision(7))) : "";
      ticks.push({ px, length: hasLabel ? LONG_TICK_PX : SHORT_TICK_PX, label });
    }
  }
  return ticks;
}

/**
 * Rounds up to 1, 2 or 5 times a power of ten.
 * @param {number} value
 */
function roundUpToNiceNumber(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  const multiple = [1, 2, 5].find((candidate) => candidate * decade >= value) ?? 10;
  return multiple * decade;
}
