// What the pointer and the wheel do on the canvas. A drag with the right button sets the window. A
// drag with the left button uses the present tool, or resizes the chosen shape, or else pans.

import { showingErrors } from "../ui/dom.js";
import { levelAndWidth, windowAround } from "./greys.js";
import { FRAME_MARGIN_PX } from "./paint-overlays.js";
import { cornersOf } from "./pen.js";

/** @import { Box, Point, Span } from "../server/replies.js" */
/** @import { Shape } from "./paint-overlays.js" */
/** @import { View } from "./view.js" */
/** @import { Line, OpenScan, Tool, Viewer } from "./viewer.js" */

/**
 * @typedef {object} Drag
 * @property {number} button
 * @property {Point} pressedAt In screen coordinates.
 * @property {boolean} hasMoved A press that has not moved is a click.
 * @property {Point} originAtPress
 * @property {Span} windowAtPress
 * @property {Sketch | null} sketch
 */

/**
 * @typedef {object} Sketch What a drag with a tool has drawn so far, in scan coordinates.
 * @property {Tool} tool
 * @property {Point} start
 * @property {Point} [end]
 * @property {Point} grip How far the end lies from the pointer, so that a held corner does not
 *   jump.
 */

const LEFT_BUTTON = 0;
const RIGHT_BUTTON = 2;
const LONGEST_CLICK_PX = 3;
const HANDLE_REACH_PX = 6;
const PICK_MARGIN_PX = FRAME_MARGIN_PX + 2;
/** A drag this far down raises the window by its own width. */
const LEVEL_DRAG_PX = 300;
/** A drag this far to the right doubles the window's width. */
const WIDTH_DRAG_PX = 150;
/** Browsers report the wheel in pixels or in lines. */
const ZOOM_RATE = { perPixel: 0.002, perLine: 0.05 };

export class PointerInput {
  /**
   * Where the pointer last was, in scan coordinates.
   * @type {Point | null}
   */
  position = null;
  /** @type {Drag | null} */
  drag = null;
  #viewer;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#listen("pointerdown", (event, scan) => this.#press(event, scan));
    this.#listen("pointermove", (event, scan) => this.#move(event, scan));
    this.#listen("pointerup", (event, scan) => this.#release(event, scan));
    this.#listen("wheel", zoomByWheel);
    viewer.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /**
   * The handler hears only of events that come while a scan is open.
   * @template {keyof HTMLElementEventMap} Name
   * @param {Name} name
   * @param {(event: HTMLElementEventMap[Name], scan: OpenScan) => unknown} handler
   */
  #listen(name, handler) {
    const viewer = this.#viewer;
    /** @param {HTMLElementEventMap[Name]} event */
    const listener = (event) => viewer.scan && handler(event, viewer.scan);
    viewer.canvas.addEventListener(name, showingErrors(listener), { passive: false });
  }

  /**
   * @param {PointerEvent} event
   * @param {OpenScan} scan
   */
  #press(event, { view, greys }) {
    // A control that kept the focus would keep the keys too.
    if (document.activeElement instanceof HTMLElement) {
      document.activeElement.blur();
    }
    this.#viewer.canvas.setPointerCapture(event.pointerId);
    const pressedAt = screenPointOf(event);
    this.drag = {
      button: event.button,
      pressedAt,
      hasMoved: false,
      originAtPress: view.origin,
      windowAtPress: greys.window,
      sketch: event.button === LEFT_BUTTON ? this.#startSketch(view, pressedAt) : null,
    };
  }

  /**
   * @param {View} view
   * @param {Point} pressedAt
   * @returns {Sketch | null}
   */
  #startSketch(view, pressedAt) {
    const { tool, visibleShapes, listeners } = this.#viewer;
    if (tool) {
      return { tool, start: view.toScan(pressedAt), grip: [0, 0] };
    }
    const chosen = visibleShapes.find((shape) => shape.chosen);
    const corner = chosen && cornerAt(view, chosen.box, pressedAt);
    if (!corner || !listeners.onResize) {
      return null;
    }
    return {
      tool: { draws: "box", onDrawn: listeners.onResize },
      start: corner.opposite,
      grip: difference(corner.held, view.toScan(pressedAt)),
    };
  }

  /**
   * @param {PointerEvent} event
   * @param {OpenScan} scan
   */
  #move(event, { view }) {
    const screenPoint = screenPointOf(event);
    if (this.drag) {
      this.#continueDrag(this.drag, view, screenPoint);
    }
    this.position = view.toScan(screenPoint);
    this.#viewer.redraw();
  }

  /**
   * @param {Drag} drag
   * @param {View} view
   * @param {Point} screenPoint
   */
  #continueDrag(drag, view, screenPoint) {
    const [rightPx, downPx] = difference(screenPoint, drag.pressedAt);
    if (Math.hypot(rightPx, downPx) > LONGEST_CLICK_PX) {
      drag.hasMoved = true;
    }
    if (drag.sketch) {
      const [scanX, scanY] = view.toScan(screenPoint);
      const [gripX, gripY] = drag.sketch.grip;
      drag.sketch.end = [scanX + gripX, scanY + gripY];
    } else if (drag.button === RIGHT_BUTTON) {
      const { level, width } = levelAndWidth(drag.windowAtPress);
      const newLevel = level + (downPx * width) / LEVEL_DRAG_PX;
      const newWidth = width * 2 ** (rightPx / WIDTH_DRAG_PX);
      this.#viewer.setWindow(windowAround(newLevel, newWidth));
    } else if (drag.hasMoved) {
      const { horizontal, vertical } = view.zoom;
      view.moveTo(difference(drag.originAtPress, [rightPx / horizontal, downPx / vertical]));
    }
  }

  /**
   * @param {PointerEvent} event
   * @param {OpenScan} scan
   */
  async #release(event, { view }) {
    const { drag } = this;
    this.drag = null;
    this.#viewer.redraw();
    if (drag?.button !== LEFT_BUTTON) {
      return;
    }
    if (!drag.hasMoved) {
      const shape = smallestShapeAt(view, this.#viewer.visibleShapes, screenPointOf(event));
      await this.#viewer.listeners.onPick?.(shape?.id ?? null);
    } else if (drag.sketch?.end) {
      const { tool, start, end } = drag.sketch;
      await tool.onDrawn(boxAround([start, end]), [start, end]);
    }
  }
}

/**
 * @param {WheelEvent} event
 * @param {OpenScan} scan
 */
function zoomByWheel(event, { view }) {
  event.preventDefault();
  const countsPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
  const rate = countsPixels ? ZOOM_RATE.perPixel : ZOOM_RATE.perLine;
  view.zoomBy(Math.exp(-event.deltaY * rate), screenPointOf(event));
}

/**
 * @param {MouseEvent} event
 * @returns {Point}
 */
function screenPointOf(event) {
  return [event.offsetX, event.offsetY];
}

/**
 * @param {Point} point
 * @param {Point} subtracted
 * @returns {Point}
 */
function difference(point, subtracted) {
  return [point[0] - subtracted[0], point[1] - subtracted[1]];
}

/**
 * @param {Line} line
 * @returns {Box}
 */
function boxAround([[startX, startY], [endX, endY]]) {
  return [
    Math.min(startX, endX),
    Math.min(startY, endY),
    Math.max(startX, endX),
    Math.max(startY, endY),
  ];
}

/**
 * Returns the corner of a box whose handle is at a screen point, with the corner opposite it.
 * @param {View} view
 * @param {Box} box
 * @param {Point} screenPoint
 */
function cornerAt(view, box, screenPoint) {
  const corners = cornersOf(box);
  const handles = cornersOf(view.boxToScreen(box, FRAME_MARGIN_PX));
  const index = handles.findIndex((handle) =>
    difference(handle, screenPoint).every((offset) => Math.abs(offset) < HANDLE_REACH_PX),
  );
  if (index < 0) {
    return null;
  }
  // The corners go round the box, so the opposite one is two further on.
  return { held: corners[index], opposite: corners[(index + 2) % corners.length] };
}

/**
 * The smallest shape wins, since one that lies inside another could not be clicked otherwise.
 * @param {View} view
 * @param {Shape[]} shapes
 * @param {Point} screenPoint
 */
function smallestShapeAt(view, shapes, [screenX, screenY]) {
  const underPoint = shapes.filter((shape) => {
    const [left, top, right, bottom] = view.boxToScreen(shape.box, PICK_MARGIN_PX);
    return shape.id && left < screenX && screenX <= right && top < screenY && screenY <= bottom;
  });
  return underPoint.sort((first, second) => areaOf(first.box) - areaOf(second.box)).at(0);
}

/** @param {Box} box */
function areaOf([left, top, right, bottom]) {
  return (right - left) * (bottom - top);
}
