// Paints the rulers along the top and left edges of the canvas.

import { colourOf } from "./pen.js";
import { axisValue, unitOf } from "./units.js";
import { RULER_HEIGHT_PX, RULER_WIDTH_PX } from "./view.js";

/** @import { Axes, Span } from "../server/replies.js" */
/** @import { Pen } from "./pen.js" */
/** @import { View } from "./view.js" */

const TICKS_PER_LABEL = 5;
const LONG_TICK_PX = 7;
const SHORT_TICK_PX = 3;
const LEAST_LABEL_SPACING_PX = { horizontal: 85, vertical: 55 };
/** No label is this close to the corner, where the units are written. */
const CORNER_CLEARANCE_PX = 8;

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {Axes} axes
 */
export function paintRulers(pen, view, { columns, rows }) {
  const { canvasWidth, canvasHeight } = view;
  pen.fillStyle = colourOf("panel");
  pen.fillRect(0, 0, canvasWidth, RULER_HEIGHT_PX);
  pen.fillRect(0, 0, RULER_WIDTH_PX, canvasHeight);
  pen.fillStyle = colourOf("quiet");
  const [left, top] = view.origin;
  const [right, bottom] = view.toScan([canvasWidth, canvasHeight]);

  const topTicks = ticksBetween(
    [RULER_WIDTH_PX, canvasWidth],
    [axisValue(columns, left), axisValue(columns, right)],
    LEAST_LABEL_SPACING_PX.horizontal,
  );
  pen.textAlign = "center";
  for (const { position, length, label } of topTicks) {
    pen.fillRect(position, RULER_HEIGHT_PX - length, 1, length);
    pen.fillText(label, position, 12);
  }

  const leftTicks = ticksBetween(
    [RULER_HEIGHT_PX, canvasHeight],
    [axisValue(rows, top), axisValue(rows, bottom)],
    LEAST_LABEL_SPACING_PX.vertical,
  );
  pen.textAlign = "right";
  for (const { position, length, label } of leftTicks) {
    pen.fillRect(RULER_WIDTH_PX - length, position, length, 1);
    pen.fillText(label, RULER_WIDTH_PX - 9, position + 4);
  }

  const units = new Set([unitOf(rows), unitOf(columns)]);
  pen.textAlign = "left";
  pen.fillText([...units].join("\\"), 3, 13);
}

/**
 * Returns one ruler's ticks. Most have an empty label.
 * @param {Span} screenSpan Where the ruler starts and ends on the screen.
 * @param {Span} valueSpan The axis's values at those two ends.
 * @param {number} leastLabelSpacingPx
 */
function ticksBetween([startPx, endPx], [firstValue, lastValue], leastLabelSpacingPx) {
  const valuePerPx = (lastValue - firstValue) / (endPx - startPx);
  const step = roundUpToNiceNumber(valuePerPx * leastLabelSpacingPx) / TICKS_PER_LABEL;
  const ticks = [];
  for (let count = Math.ceil(firstValue / step); count * step < lastValue; count++) {
    const value = count * step;
    const position = Math.round(startPx + (value - firstValue) / valuePerPx);
    const isLong = count % TICKS_PER_LABEL === 0;
    const hasLabel = isLong && position > startPx + CORNER_CLEARANCE_PX;
    ticks.push({
      position,
      length: isLong ? LONG_TICK_PX : SHORT_TICK_PX,
      // Rounding turns 0.30000000000000004 into 0.3.
      label: hasLabel ? String(Number(value.toPrecision(7))) : "",
    });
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
