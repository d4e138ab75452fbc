// What the pointer and the wheel do in a pane. A drag with the right button sets the brightness. A
// drag with the left button uses the present tool, or resizes the chosen shape, or moves the cursor
// where there is one, or else pans. With Shift or with the middle button, it always pans.

import { showingErrors } from "../ui/dom.js";
import { FRAME_MARGIN_PX } from "./paint-overlays.js";
import { cornersOf } from "./pen.js";
import { BOTH_DIRECTIONS, clamp, RULER_HEIGHT_PX, RULER_WIDTH_PX } from "./view.js";

/** @import { Box, Point } from "../server/replies.js" */
/** @import { Shortcut } from "../ui/keys.js" */
/** @import { Shape } from "./paint-overlays.js" */
/** @import { Pane } from "./pane.js" */
/** @import { View } from "./view.js" */
/** @import { Line, Tool } from "./viewer.js" */

/**
 * @typedef {object} Drag
 * @property {number} button
 * @property {Point} pressedAt In screen coordinates.
 * @property {boolean} hasMoved A press that has not moved is a click.
 * @property {(screenPoint: Point) => unknown} follow
 * @property {Sketch} [sketch]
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
/** Browsers report the wheel in pixels or in lines. */
const ZOOM_RATE = { perPixel: 0.002, perLine: 0.05 };
const KEY_ZOOM_STEP = 1.5;

export class PointerInput {
  /**
   * Where the pointer last was, in scan coordinates.
   * @type {Point | null}
   */
  position = null;
  /** @type {Drag | null} */
  drag = null;
  #pane;

  /** @param {Pane} pane */
  constructor(pane) {
    this.#pane = pane;
    this.#listen("pointerdown", (event) => this.#press(event));
    this.#listen("pointermove", (event) => this.#move(event));
    this.#listen("pointerup", (event) => this.#release(event));
    this.#listen("wheel", (event) => this.#zoom(event));
    this.#listen("contextmenu", (event) => event.preventDefault());
  }

  /**
   * @template {keyof HTMLElementEventMap} Name
   * @param {Name} name
   * @param {(event: HTMLElementEventMap[Name]) => unknown} handler
   */
  #listen(name, handler) {
    this.#pane.canvas.addEventListener(name, showingErrors(handler), { passive: false });
  }

  /** @param {PointerEvent} event */
  #press(event) {
    // A control that kept the focus would keep the keys too.
    if (document.activeElement instanceof HTMLElement) {
      document.activeElement.blur();
    }
    this.#pane.canvas.setPointerCapture(event.pointerId);
    const pressedAt = screenPointOf(event);
    const action = this.#actionOf(event, pressedAt);
    this.drag = { button: event.button, pressedAt, hasMoved: false, ...action };
    return action.startsAtOnce && action.follow(pressedAt);
  }

  /**
   * @param {PointerEvent} event
   * @param {Point} pressedAt
   * @returns {Pick<Drag, "follow" | "sketch"> & {startsAtOnce?: boolean}}
   */
  #actionOf(event, pressedAt) {
    const pane = this.#pane;
    const { view } = pane;
    if (event.button === RIGHT_BUTTON) {
      const adjust = pane.startAdjusting();
      return { follow: (point) => adjust(...difference(point, pressedAt)) };
    }
    const isPlain = event.button === LEFT_BUTTON && !event.shiftKey;
    const sketch = isPlain && this.#startSketch(pressedAt);
    if (sketch) {
      return { sketch, follow: (point) => extend(sketch, view.toScan(point)) };
    }
    const isOnRuler = pressedAt[0] < RULER_WIDTH_PX || pressedAt[1] < RULER_HEIGHT_PX;
    const pointAt = isPlain && !isOnRuler && pane.startPointing(view.toScan(pressedAt));
    if (pointAt) {
      return { startsAtOnce: true, follow: (point) => pointAt(nearestInView(view, point)) };
    }
    const [left, top] = view.window;
    return {
      follow: (point) => {
        const [rightPx, downPx] = difference(point, pressedAt);
        view.moveTo([left - rightPx / view.zoom[0], top - downPx / view.zoom[1]]);
      },
    };
  }

  /**
   * @param {Point} pressedAt
   * @returns {Sketch | null}
   */
  #startSketch(pressedAt) {
    const pane = this.#pane;
    const { view, viewer } = pane;
    if (viewer.tool && pane.accepts(viewer.tool)) {
      return { tool: viewer.tool, start: view.toScan(pressedAt), grip: [0, 0] };
    }
    const chosen = pane.visibleShapes().find((shape) => shape.chosen && shape.resizes);
    const corner = chosen && cornerAt(view, chosen.box, pressedAt);
    if (!corner || !viewer.listeners.onResize) {
      return null;
    }
    return {
      tool: { draws: "box", onDrawn: viewer.listeners.onResize, changes: chosen.resizes },
      start: corner.opposite,
      grip: difference(corner.held, view.toScan(pressedAt)),
    };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const { drag } = this;
    const { view, viewer } = this.#pane;
    const screenPoint = screenPointOf(event);
    this.position = view.toScan(screenPoint);
    viewer.redraw([]);
    if (drag && Math.hypot(...difference(screenPoint, drag.pressedAt)) > LONGEST_CLICK_PX) {
      drag.hasMoved = true;
    }
    return drag?.hasMoved && drag.follow(screenPoint);
  }

  /** @param {PointerEvent} event */
  async #release(event) {
    const { drag } = this;
    const pane = this.#pane;
    const { viewer } = pane;
    this.drag = null;
    viewer.redraw([]);
    if (drag?.button !== LEFT_BUTTON) {
      return;
    }
    if (!drag.hasMoved && pane.shapes()) {
      const shape = smallestShapeAt(pane.view, pane.visibleShapes(), screenPointOf(event));
      await viewer.listeners.onPick?.(shape?.id ?? null);
    } else if (drag.sketch?.end && drag.sketch.tool.draws === "line") {
      viewer.measured = { pane, line: [drag.sketch.start, drag.sketch.end] };
      viewer.listeners.onToolChange?.();
    } else if (drag.sketch?.end) {
      await pane.applyTool(drag.sketch.tool, boxAround([drag.sketch.start, drag.sketch.end]));
    }
  }

  /** @param {WheelEvent} event */
  #zoom(event) {
    event.preventDefault();
    const { view, zoomDirections } = this.#pane;
    const countsPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
    const rate = countsPixels ? ZOOM_RATE.perPixel : ZOOM_RATE.perLine;
    const others = BOTH_DIRECTIONS.filter((direction) => !zoomDirections.includes(direction));
    const wantsOthers = event.shiftKey && others.length > 0 && this.#pane.isAlongScan;
    // With Shift, browsers report the wheel as turning sideways.
    const factor = Math.exp(-(event.deltaY || event.deltaX) * rate);
    view.zoomBy(factor, view.toScan(screenPointOf(event)), wantsOthers ? others : zoomDirections);
  }
}

/**
 * @param {(factor: number) => void} zoomBy
 * @returns {Shortcut[]}
 */
export function zoomShortcuts(zoomBy) {
  return [
    { key: "+", help: "Zoom in (or the wheel)", action: () => zoomBy(KEY_ZOOM_STEP) },
    { key: "=", action: () => zoomBy(KEY_ZOOM_STEP) },
    { key: "-", help: "Zoom out", action: () => zoomBy(1 / KEY_ZOOM_STEP) },
  ];
}

/**
 * @param {Sketch} sketch
 * @param {Point} pointer In scan coordinates.
 */
function extend(sketch, [scanX, scanY]) {
  sketch.end = [scanX + sketch.grip[0], scanY + sketch.grip[1]];
}

/**
 * Returns the scan point under the pointer, or at the edge of the view if the pointer has left it.
 * @param {View} view
 * @param {Point} screenPoint
 */
function nearestInView(view, [screenX, screenY]) {
  return view.toScan([
    clamp(screenX, RULER_WIDTH_PX, view.canvasWidth - 1),
    clamp(screenY, RULER_HEIGHT_PX, view.canvasHeight - 1),
  ]);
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
