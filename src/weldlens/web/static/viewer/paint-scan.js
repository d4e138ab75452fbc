// Paints the scan itself: its tiles, and in ultrasound the A-scan beside them.

import { clearCanvas, strokeHorizontal, strokePath, writeCaption } from "./pen.js";
import { clamp } from "./view.js";

/** @import { Point } from "../server/replies.js" */
/** @import { Pen } from "./pen.js" */
/** @import { OpenScan } from "./viewer.js" */

/** A coarser level takes over this much of a level early, which saves tiles and barely blurs. */
const LEVEL_BIAS = 0.3;
/** From this zoom on, a radiograph's pixels are shown as squares. */
const SQUARE_PIXELS_ZOOM = 4;
/** The A-scan's full width is this many times the window's reach, so that peaks stay in it. */
const A_SCAN_HEADROOM = 1.6;
/** A signal swings both ways if its window reaches below zero by this share of the part above. */
const LEAST_NEGATIVE_SHARE = 0.2;

/**
 * Paints coarse tiles first, so that something shows while the fine ones are on their way.
 * @param {Pen} pen
 * @param {OpenScan} scan
 * @returns {boolean} Whether every tile was here.
 */
export function paintTiles(pen, scan) {
  const { horizontal, vertical } = scan.view.zoom;
  const zoom = Math.sqrt(horizontal * vertical) * devicePixelRatio;
  const coarsest = scan.facts.levels - 1;
  const finest = clamp(Math.floor(LEVEL_BIAS - Math.log2(zoom)), 0, coarsest);
  const between = Math.min(finest + 2, coarsest);
  pen.imageSmoothingEnabled = scan.facts.traits.is_ultrasound || zoom < SQUARE_PIXELS_ZOOM;
  let missingTiles = 0;
  for (const level of new Set([coarsest, between, finest])) {
    missingTiles += paintLevel(pen, scan, level);
  }
  return missingTiles === 0;
}

/**
 * @param {Pen} pen
 * @param {OpenScan} scan
 * @param {number} level
 * @returns {number} How many of the tiles in view are not here yet.
 */
function paintLevel(pen, { facts, view, tiles, greys }, level) {
  const scale = 2 ** level;
  const span = facts.tile * scale;
  const [viewLeft, viewTop, viewRight, viewBottom] = view.visibleBox();
  let missingTiles = 0;
  for (let row = Math.floor(viewTop / span); row * span < viewBottom; row++) {
    for (let column = Math.floor(viewLeft / span); column * span < viewRight; column++) {
      const tile = tiles.get(level, row, column);
      if (!tile) {
        missingTiles += 1;
        continue;
      }
      const picture = greys.pictureOf(tile);
      const onScreen = view.boxToScreen([
        column * span,
        row * span,
        column * span + picture.width * scale,
        row * span + picture.height * scale,
      ]);
      // Edges on whole pixels leave no seams between tiles.
      const [left, top, right, bottom] = onScreen.map(Math.round);
      pen.drawImage(picture, left, top, right - left, bottom - top);
    }
  }
  return missingTiles;
}

/**
 * Paints the A-scan under the pointer on the scan's own time axis, so that each peak lies beside
 * its echo. Until there is a pointer, it is the A-scan in the middle of the scan.
 * @param {HTMLCanvasElement} canvas
 * @param {OpenScan} scan
 * @param {Point | null} pointer In scan coordinates.
 */
export function paintAScan(canvas, { facts, view, traces, greys }, pointer) {
  const [, columns] = facts.shape;
  const [pointerColumn, pointerRow] = pointer ?? [columns / 2, 0];
  const codes = traces.get(clamp(Math.floor(pointerColumn), 0, columns - 1));

  const width = canvas.clientWidth;
  const zero = facts.zero ?? 0;
  const [low, high] = greys.window;
  const fullScale = A_SCAN_HEADROOM * Math.max(high - zero, zero - low);
  const swingsBothWays = low < zero - LEAST_NEGATIVE_SHARE * (high - zero);
  const baseline = swingsBothWays ? width / 2 : 8;
  const fullScalePx = width - baseline - 6;
  /** @type {Point[]} */
  const points = Array.from(codes, (code, row) => [
    baseline + ((code - zero) / fullScale) * fullScalePx,
    view.rowToScreen(row + 0.5),
  ]);

  const pen = clearCanvas(canvas);
  strokePath(
    pen,
    [
      [baseline, 0],
      [baseline, canvas.clientHeight],
    ],
    "line",
  );
  strokePath(pen, points, "accent", { width: 1 });
  if (pointer) {
    const cursor = { left: 0, right: width, screenY: view.rowToScreen(pointerRow) };
    strokeHorizontal(pen, cursor, "quiet", { width: 0.5 });
  }
  writeCaption(pen, "A-scan", [6, 14], "quiet");
}
