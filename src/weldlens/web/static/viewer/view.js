// The view transform: which part of a picture is on the canvas, and how large. "Scan" coordinates
// are the picture's own, such as a scan's pixels or millimetres, and "screen" coordinates count CSS
// pixels from the canvas's top left corner.

/** @import { Box, Point, Span } from "../server/replies.js" */

/**
 * @typedef {0 | 1} Direction The horizontal one is 0, and the vertical one is 1.
 *
 * @typedef {object} Frame What there is to show.
 * @property {Box} extent
 * @property {Box} [home] The part that is shown at first. By default it is all.
 * @property {boolean} [keepsShape] Otherwise the picture is stretched to fill the canvas.
 */

/** The rulers take up the left and top edges of the canvas, and the scan gets the rest. */
export const RULER_WIDTH_PX = 46;
export const RULER_HEIGHT_PX = 22;
/** @type {Direction[]} */
export const BOTH_DIRECTIONS = [0, 1];

/** Zooms are in screen pixels for each unit of the scan. */
const LARGEST_ZOOM = 64;
/** A picture that keeps its shape can shrink to this share of its fitted size. */
const SMALLEST_SHARE_OF_FIT = 0.5;
/** Panning it stops while it still reaches this far into the view. */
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

/**
 * @param {Box} box
 * @param {Direction} direction
 * @returns {Span}
 */
export function spanOf(box, direction) {
  return [box[direction], box[direction + 2]];
}

/**
 * Returns the box that has these spans.
 * @param {(direction: Direction) => Span} spanIn
 * @returns {Box}
 */
function boxOf(spanIn) {
  const [[left, right], [top, bottom]] = BOTH_DIRECTIONS.map(spanIn);
  return [left, top, right, bottom];
}

/** @param {Span} span */
function lengthOf([start, end]) {
  return end - start;
}

export class View {
  /**
   * All that the canvas has room for. Its top left corner lies where the rulers meet.
   * @type {Box}
   */
  window = [0, 0, 1, 1];
  /** @type {Point} */
  zoom = [1, 1];
  /**
   * The size on the screen of the area that the rulers leave for the scan.
   * @type {Point}
   */
  room = [1, 1];
  /** @type {(() => void)[]} */
  listeners = [];
  /** The box that was asked for, which stays in view when the canvas changes size. */
  #wanted;
  #canvas;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Frame} frame
   */
  constructor(canvas, frame) {
    this.#canvas = canvas;
    this.frame = frame;
    this.#wanted = frame.home ?? frame.extent;
    this.measure();
  }

  get canvasWidth() {
    return RULER_WIDTH_PX + this.room[0];
  }

  get canvasHeight() {
    return RULER_HEIGHT_PX + this.room[1];
  }

  /** Takes up the canvas's present size. Reading that makes the browser lay out the page. */
  measure() {
    this.room = [
      Math.max(this.#canvas.clientWidth - RULER_WIDTH_PX, 1),
      Math.max(this.#canvas.clientHeight - RULER_HEIGHT_PX, 1),
    ];
    this.#fitWanted();
  }

  #fitWanted() {
    this.zoom = this.#zoomToShow(this.#wanted);
    this.window = boxOf((direction) => {
      const [start, end] = spanOf(this.#wanted, direction);
      const spare = this.room[direction] / this.zoom[direction] - (end - start);
      return [start - spare / 2, end + spare / 2];
    });
  }

  /**
   * @param {Box} box
   * @returns {Point}
   */
  #zoomToShow(box) {
    const [horizontal, vertical] = BOTH_DIRECTIONS.map(
      (direction) => this.room[direction] / lengthOf(spanOf(box, direction)),
    );
    const smaller = Math.min(horizontal, vertical);
    return this.frame.keepsShape ? [smaller, smaller] : [horizontal, vertical];
  }

  /**
   * @param {Point} scanPoint
   * @returns {Point}
   */
  toScreen([scanX, scanY]) {
    return [
      RULER_WIDTH_PX + (scanX - this.window[0]) * this.zoom[0],
      RULER_HEIGHT_PX + (scanY - this.window[1]) * this.zoom[1],
    ];
  }

  /**
   * @param {Point} screenPoint
   * @returns {Point}
   */
  toScan([screenX, screenY]) {
    return [
      this.window[0] + (screenX - RULER_WIDTH_PX) / this.zoom[0],
      this.window[1] + (screenY - RULER_HEIGHT_PX) / this.zoom[1],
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

  /** Returns the part of the scan that is in view. */
  visibleBox() {
    return boxOf((direction) => {
      const [start, end] = spanOf(this.window, direction);
      const [first, last] = spanOf(this.frame.extent, direction);
      return [Math.max(start, first), Math.min(end, last)];
    });
  }

  /**
   * Shows a box, but not so far off that the scan leaves the view.
   * @param {Box} box
   */
  show(box) {
    this.#wanted = boxOf((direction) => {
      const [first, last] = spanOf(this.frame.extent, direction);
      const wanted = spanOf(box, direction);
      const { keepsShape } = this.frame;
      const length = keepsShape ? lengthOf(wanted) : Math.min(lengthOf(wanted), last - first);
      const overhang = keepsShape ? (1 - SHARE_KEPT_IN_VIEW) * length : 0;
      const start = clamp(wanted[0], first - overhang, last - length + overhang);
      return [start, start + length];
    });
    this.#fitWanted();
    for (const listener of this.listeners) {
      listener();
    }
  }

  /**
   * Changes what is in view in one direction only.
   * @param {Direction} changed
   * @param {Span} span
   */
  showSpan(changed, span) {
    this.show(
      boxOf((direction) => (direction === changed ? span : spanOf(this.window, direction))),
    );
  }

  get isHome() {
    const home = this.frame.home ?? this.frame.extent;
    return home.every((edge, index) => Math.abs(edge - this.#wanted[index]) < 1e-6);
  }

  /** Shows what was shown at first, or else all that there is. */
  fit({ all = false } = {}) {
    this.show((all ? null : this.frame.home) ?? this.frame.extent);
  }

  /** @param {Point} corner The point of the scan that is to lie where the rulers meet. */
  moveTo(corner) {
    this.show(
      boxOf((direction) => [
        corner[direction],
        corner[direction] + lengthOf(spanOf(this.window, direction)),
      ]),
    );
  }

  /** @param {number} share How far to pan to the right, as a share of the view's width. */
  panAlong(share) {
    const [left, top, right] = this.window;
    this.moveTo([left + share * (right - left), top]);
  }

  /**
   * Brings a point into view, in each of these directions in which it is not.
   * @param {Point} scanPoint
   * @param {Direction[]} directions
   * @param {{grows: boolean}} options Whether the view grows to hold it, or is centred on it.
   */
  reveal(scanPoint, directions, { grows }) {
    for (const direction of directions) {
      const [start, end] = spanOf(this.window, direction);
      const place = scanPoint[direction];
      const margin = grows ? SHARE_KEPT_IN_VIEW * (end - start) : 0;
      if (place - margin >= start && place + margin <= end) {
        continue;
      }
      const grown = /** @type {Span} */ ([
        Math.min(start, place - margin),
        Math.max(end, place + margin),
      ]);
      const centred = /** @type {Span} */ ([place - (end - start) / 2, place + (end - start) / 2]);
      this.showSpan(direction, grows ? grown : centred);
    }
  }

  /**
   * @param {number} factor
   * @param {Point} [heldPoint] The point of the scan that stays still. By default it is the middle.
   */
  zoomBy(factor, heldPoint, directions = BOTH_DIRECTIONS) {
    const held = heldPoint ?? middleOf(this.window);
    const fitted = this.#zoomToShow(this.frame.extent);
    const smallestShare = this.frame.keepsShape ? SMALLEST_SHARE_OF_FIT : 1;
    this.show(
      boxOf((direction) => {
        const zoom = this.zoom[direction];
        const smallest = smallestShare * fitted[direction];
        const wanted = directions.includes(direction) ? zoom * factor : zoom;
        const scale = zoom / clamp(wanted, smallest, Math.max(LARGEST_ZOOM, zoom));
        const [start, end] = spanOf(this.window, direction);
        const place = held[direction];
        return [place + (start - place) * scale, place + (end - place) * scale];
      }),
    );
  }

  /**
   * Brings a box into view, large enough to judge. Other directions than these stay as they are.
   * @param {Box} box
   * @param {number} largestZoom
   */
  focusOn(box, largestZoom, directions = BOTH_DIRECTIONS) {
    const fitted = this.#zoomToShow(this.frame.extent);
    const filling = this.#zoomToShow(box);
    const magnification = Math.min(
      largestZoom / fitted[0],
      ...directions.map((direction) => (FOCUS_SHARE * filling[direction]) / fitted[direction]),
    );
    const middle = middleOf(box);
    this.show(
      boxOf((direction) => {
        const whole = spanOf(this.frame.extent, direction);
        if (!directions.includes(direction)) {
          return spanOf(this.window, direction);
        }
        if (magnification <= LEAST_FOCUS_MAGNIFICATION) {
          return whole;
        }
        const length = this.room[direction] / (fitted[direction] * magnification);
        const centre =
          direction === 1 && length >= lengthOf(whole) ? whole[1] / 2 : middle[direction];
        return [centre - length / 2, centre + length / 2];
      }),
    );
  }
}

/**
 * @param {Box} box
 * @returns {Point}
 */
export function middleOf([left, top, right, bottom]) {
  return [(left + right) / 2, (top + bottom) / 2];
}

/**
 * Makes two views show the same span from now on, each in its own direction.
 * @param {[View, Direction]} first
 * @param {[View, Direction]} second
 */
export function linkViews(first, second) {
  let isFollowing = false;
  for (const [[leader, led], [follower, followed]] of [
    [first, second],
    [second, first],
  ]) {
    leader.listeners.push(() => {
      if (!isFollowing) {
        isFollowing = true;
        follower.showSpan(followed, spanOf(leader.window, led));
        isFollowing = false;
      }
    });
  }
}
