// The view transform: which part of a scan is on the canvas, and how large. "Scan" coordinates
// count the scan's own pixels, and "screen" coordinates count CSS pixels from the canvas's top left
// corner.

/** @import { Box, PictureFacts, Point } from "../server/replies.js" */

/** The rulers take up the left and top edges of the canvas, and the scan gets the rest. */
export const RULER_WIDTH_PX = 46;
export const RULER_HEIGHT_PX = 22;

/** Zooms are in screen pixels for each scan pixel. */
const LARGEST_ZOOM = 64;
const LARGEST_FOCUS_ZOOM = { radiograph: 1.5, ultrasound: 4 };
/** The scan can shrink to this share of its fitted size. */
const SMALLEST_SHARE_OF_FIT = 0.5;
/** Panning stops while the scan still reaches this far into the view. */
const SHARE_KEPT_IN_VIEW = 0.1;
/** A box that is brought into view fills at most this share of it. */
const FOCUS_SHARE = 0.5;
/** A smaller magnification is not worth losing sight of the rest of the scan. */
const LEAST_FOCUS_MAGNIFICATION = 1.3;

/**
 * @param {number} value
 * @param {number} lowest
 * @param {number} highest
 */
export function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(highest, value));
}

export class View {
  /**
   * The point of the scan that lies where the rulers meet.
   * @type {Point}
   */
  origin = [0, 0];
  /** The two zooms differ only in ultrasound, whose axes are position and time. */
  zoom = { horizontal: 1, vertical: 1 };
  /** Whether the whole scan is shown, and should stay so when the canvas changes size. */
  isFitted = false;
  #fittedZoom = this.zoom;
  #canvas;
  #rows;
  #columns;
  #isRadiograph;
  #onChange;

  /**
   * The view starts with the whole scan.
   * @param {HTMLCanvasElement} canvas
   * @param {PictureFacts} facts
   * @param {() => void} onChange
   */
  constructor(canvas, facts, onChange) {
    this.#canvas = canvas;
    this.#rows = facts.shape[0];
    this.#columns = facts.shape[1];
    this.#isRadiograph = !facts.traits.is_ultrasound;
    this.#onChange = onChange;
    this.fit();
  }

  get canvasWidth() {
    return this.#canvas.clientWidth;
  }

  get canvasHeight() {
    return this.#canvas.clientHeight;
  }

  /** The size on the screen of the area that the rulers leave for the scan. */
  get #room() {
    return {
      width: Math.max(this.canvasWidth - RULER_WIDTH_PX, 1),
      height: Math.max(this.canvasHeight - RULER_HEIGHT_PX, 1),
    };
  }

  /**
   * @param {Point} scanPoint
   * @returns {Point}
   */
  toScreen([scanX, scanY]) {
    const [originX, originY] = this.origin;
    return [
      RULER_WIDTH_PX + (scanX - originX) * this.zoom.horizontal,
      RULER_HEIGHT_PX + (scanY - originY) * this.zoom.vertical,
    ];
  }

  /**
   * @param {Point} screenPoint
   * @returns {Point}
   */
  toScan([screenX, screenY]) {
    const [originX, originY] = this.origin;
    return [
      originX + (screenX - RULER_WIDTH_PX) / this.zoom.horizontal,
      originY + (screenY - RULER_HEIGHT_PX) / this.zoom.vertical,
    ];
  }

  /** @param {number} row */
  rowToScreen(row) {
    const [, screenY] = this.toScreen([0, row]);
    return screenY;
  }

  /**
   * Returns where a box of the scan lies on the screen, grown by a margin on every side.
   * @param {Box} box
   * @returns {Box}
   */
  boxToScreen(box, marginPx = 0) {
    const [left, top] = this.toScreen([box[0], box[1]]);
    const [right, bottom] = this.toScreen([box[2], box[3]]);
    return [left - marginPx, top - marginPx, right + marginPx, bottom + marginPx];
  }

  /**
   * Returns the part of the scan that is in view.
   * @returns {Box}
   */
  visibleBox() {
    const [left, top] = this.origin;
    const [right, bottom] = this.toScan([this.canvasWidth, this.canvasHeight]);
    return [
      Math.max(left, 0),
      Math.max(top, 0),
      Math.min(right, this.#columns),
      Math.min(bottom, this.#rows),
    ];
  }

  /** Shows the whole scan. A radiograph keeps its proportions, and ultrasound fills the canvas. */
  fit() {
    const horizontal = this.#room.width / this.#columns;
    const vertical = this.#room.height / this.#rows;
    if (this.#isRadiograph) {
      const smaller = Math.min(horizontal, vertical);
      this.zoom = { horizontal: smaller, vertical: smaller };
    } else {
      this.zoom = { horizontal, vertical };
    }
    this.#fittedZoom = this.zoom;
    this.#centreOn([this.#columns / 2, this.#rows / 2]);
    this.isFitted = true;
  }

  /**
   * Moves the origin, but not so far that the scan leaves the view.
   * @param {Point} origin
   */
  moveTo([originX, originY]) {
    const columnsInView = this.#room.width / this.zoom.horizontal;
    const rowsInView = this.#room.height / this.zoom.vertical;
    this.origin = [
      keptInView(originX, columnsInView, this.#columns),
      keptInView(originY, rowsInView, this.#rows),
    ];
    this.isFitted = false;
    this.#onChange();
  }

  /** @param {number} share How far to pan to the right, as a share of the canvas's width. */
  panAlong(share) {
    const [originX, originY] = this.origin;
    this.moveTo([originX + (share * this.canvasWidth) / this.zoom.horizontal, originY]);
  }

  /**
   * @param {number} factor
   * @param {Point} [screenPoint] The point that stays still, which is by default the middle.
   */
  zoomBy(factor, screenPoint = [this.canvasWidth / 2, this.canvasHeight / 2]) {
    const [heldX, heldY] = this.toScan(screenPoint);
    const { horizontal, vertical } = this.zoom;
    const smallestZoom = SMALLEST_SHARE_OF_FIT * this.#fittedZoom.horizontal;
    const allowed = clamp(factor, smallestZoom / horizontal, LARGEST_ZOOM / horizontal);
    this.zoom = { horizontal: horizontal * allowed, vertical: vertical * allowed };
    const [screenX, screenY] = screenPoint;
    this.moveTo([
      heldX - (screenX - RULER_WIDTH_PX) / this.zoom.horizontal,
      heldY - (screenY - RULER_HEIGHT_PX) / this.zoom.vertical,
    ]);
  }

  /**
   * Brings a box into view, large enough to judge. Ultrasound keeps its whole time axis in view.
   * @param {Box} box
   */
  focusOn([left, top, right, bottom]) {
    const fitted = this.#fittedZoom;
    const { width, height } = this.#room;
    const largestZoom = LARGEST_FOCUS_ZOOM[this.#isRadiograph ? "radiograph" : "ultrasound"];
    const magnification = Math.min(
      (FOCUS_SHARE * width) / (right - left) / fitted.horizontal,
      (FOCUS_SHARE * height) / (bottom - top) / fitted.vertical,
      largestZoom / fitted.horizontal,
    );
    if (magnification <= LEAST_FOCUS_MAGNIFICATION) {
      this.fit();
      return;
    }
    this.zoom = {
      horizontal: fitted.horizontal * magnification,
      vertical: this.#isRadiograph ? fitted.vertical * magnification : fitted.vertical,
    };
    // The spare pixel allows for rounding.
    const allRowsFit = this.zoom.vertical * this.#rows <= height + 1;
    this.#centreOn([(left + right) / 2, allRowsFit ? this.#rows / 2 : (top + bottom) / 2]);
  }

  /** @param {Point} scanPoint */
  #centreOn([scanX, scanY]) {
    this.moveTo([
      scanX - this.#room.width / 2 / this.zoom.horizontal,
      scanY - this.#room.height / 2 / this.zoom.vertical,
    ]);
  }
}

/**
 * Limits the origin along one axis. All three arguments are in scan pixels.
 * @param {number} origin
 * @param {number} viewLength
 * @param {number} scanLength
 */
function keptInView(origin, viewLength, scanLength) {
  const kept = SHARE_KEPT_IN_VIEW * viewLength;
  return clamp(origin, kept - viewLength, scanLength - kept);
}
