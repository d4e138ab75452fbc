// Paints a radiograph's tiles.

import { clamp } from "../viewer/view.js";

/** @import { Pen } from "../viewer/pen.js" */
/** @import { FilmDisplay } from "./display.js" */

/** A coarser level takes over this much of a level early, which saves tiles and barely blurs. */
const LEVEL_BIAS = 0.3;
/** From this zoom on, a radiograph's pixels are shown as squares. */
const SQUARE_PIXELS_ZOOM = 4;

/**
 * Paints coarse tiles first, so that something shows while the fine ones are on their way.
 * @param {Pen} pen
 * @param {FilmDisplay} scan
 * @returns {boolean} Whether every tile was here.
 */
export function paintTiles(pen, scan) {
  const zoom = scan.view.zoom[0] * devicePixelRatio;
  const coarsest = scan.facts.levels - 1;
  const finest = clamp(Math.floor(LEVEL_BIAS - Math.log2(zoom)), 0, coarsest);
  const between = Math.min(finest + 2, coarsest);
  pen.imageSmoothingEnabled = zoom < SQUARE_PIXELS_ZOOM;
  let missingTiles = 0;
  for (const level of new Set([coarsest, between, finest])) {
    missingTiles += paintLevel(pen, scan, level);
  }
  return missingTiles === 0;
}

/**
 * @param {Pen} pen
 * @param {FilmDisplay} scan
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
