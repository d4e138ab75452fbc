// Paints what lies over a scan: a heat map, shapes, and what a tool is drawing.

import {
  colourOf,
  cornersOf,
  strokeBox,
  strokeHorizontal,
  strokePath,
  writeCaption,
} from "./pen.js";
import { RULER_HEIGHT_PX, RULER_WIDTH_PX } from "./view.js";

/** @import { Box, Point } from "../server/replies.js" */
/** @import { Pane } from "./pane.js" */
/** @import { Pen, Tint } from "./pen.js" */
/** @import { View } from "./view.js" */
/** @import { Line, ScanBox, Tool } from "./viewer.js" */

/**
 * @typedef {object} Shape A box on the scan. It is painted as a frame unless it has a `shade`.
 * @property {Box} box
 * @property {Tint} tint
 * @property {number} [shade] The opacity with which the box is filled.
 * @property {string} [id] A shape that has an id can be clicked.
 * @property {string} [label]
 * @property {boolean} [faint] A faint frame is dashed.
 * @property {boolean} [chosen] The chosen frame is thicker, and shows its outline.
 * @property {ScanBox} [resizes] The mark that the handles of the chosen frame change, if it has any.
 * @property {Point[] | null} [outline]
 * @property {number[] | null} [tipRows]
 *
 * @typedef {{picture: ImageBitmap, box: Box, scan: number}} HeatMap
 */

/** A frame stands this far clear of its flaw, which a line right on it would hide. */
export const FRAME_MARGIN_PX = 5;
/** With less room than this for each, labels would hide the scan, and only the chosen one shows. */
const ROOM_FOR_A_LABEL_PX2 = 6000;
const HANDLE_PX = 6;
const TIP_OVERHANG_PX = 14;
const FAINT_OPACITY = 0.7;
const OUTLINE_OPACITY = 0.5;

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {HeatMap} heatMap
 */
export function paintHeatMap(pen, view, { picture, box }) {
  const [left, top, right, bottom] = view.boxToScreen(box);
  pen.drawImage(picture, left, top, right - left, bottom - top);
}

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {Shape[]} shapes
 */
export function paintShapes(pen, view, shapes) {
  const inView = shapes.filter(({ box }) => {
    const [left, top, right, bottom] = view.boxToScreen(box, FRAME_MARGIN_PX);
    return right >= 0 && bottom >= 0 && left <= view.canvasWidth && top <= view.canvasHeight;
  });
  const labelCount = inView.filter((shape) => shape.label).length;
  const isCrowded = labelCount > (view.room[0] * view.room[1]) / ROOM_FOR_A_LABEL_PX2;
  for (const shape of inView) {
    paintShape(pen, view, isCrowded && !shape.chosen ? { ...shape, label: "" } : shape);
  }
}

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {Shape} shape
 */
function paintShape(pen, view, shape) {
  const onScreen = view.boxToScreen(shape.box, shape.shade ? 0 : FRAME_MARGIN_PX);
  const [left, top, right, bottom] = onScreen;
  pen.fillStyle = colourOf(shape.tint);
  if (shape.shade) {
    pen.globalAlpha = shape.shade;
    pen.fillRect(left, top, right - left, Math.max(bottom - top, 1));
  } else {
    pen.globalAlpha = shape.faint && !shape.chosen ? FAINT_OPACITY : 1;
    paintFrame(pen, onScreen, shape);
  }
  for (const row of shape.tipRows ?? []) {
    const line = {
      left: left - TIP_OVERHANG_PX,
      right: right + TIP_OVERHANG_PX,
      screenY: view.rowToScreen(row),
    };
    strokeHorizontal(pen, line, "accent");
  }
  if (shape.chosen && shape.outline) {
    const points = shape.outline.map((point) => view.toScreen(point));
    pen.globalAlpha = OUTLINE_OPACITY;
    strokePath(pen, points, shape.tint, { closed: true, width: 1 });
  }
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {Box} onScreen
 * @param {Shape} shape
 */
function paintFrame(pen, onScreen, { tint, chosen, faint, label, resizes }) {
  const [left, top, right, bottom] = onScreen;
  const width = chosen && !faint ? 2 : 1;
  // The dark edge keeps the frame visible on a white picture.
  if (!faint) {
    strokeBox(pen, [left - 1, top - 1, right + 1, bottom + 1], "panel", { width });
  }
  strokeBox(pen, onScreen, tint, { width, dash: faint ? [4, 3] : [] });
  if (chosen && resizes) {
    for (const [cornerX, cornerY] of cornersOf(onScreen)) {
      pen.fillRect(cornerX - HANDLE_PX / 2, cornerY - HANDLE_PX / 2, HANDLE_PX, HANDLE_PX);
    }
  }
  if (label) {
    pen.globalAlpha = 1;
    writeCaption(
      pen,
      label,
      [Math.max(left, RULER_WIDTH_PX) + 3, Math.max(top - 7, RULER_HEIGHT_PX + 12)],
      tint,
    );
  }
}

/**
 * Paints the box, the measured line or the two rows that a drag spans.
 * @param {Pen} pen
 * @param {Pane} pane
 * @param {Tool["draws"]} draws
 * @param {Line} line The ends of the drag.
 */
export function paintSketch(pen, pane, draws, line) {
  const { view } = pane;
  const [start, end] = line.map((point) => view.toScreen(point));
  const [, startY] = start;
  const [endX, endY] = end;
  if (draws === "box") {
    strokePath(pen, cornersOf([...start, ...end]), "accent", { closed: true });
  } else if (draws === "rows") {
    for (const screenY of [startY, endY]) {
      strokeHorizontal(pen, { left: 0, right: view.canvasWidth, screenY }, "accent");
    }
  } else {
    strokePath(pen, [start, end], "accent");
    writeCaption(pen, pane.lengthText(line), [endX + 10, endY - 6], "accent");
  }
}
