// One canvas of a viewer, with its view, its rulers and what lies over its picture. A radiograph has
// one pane, and ultrasound has one for each of its views. Each kind overrides what it needs to.

import { element } from "../ui/dom.js";
import { PointerInput } from "./input.js";
import { paintShapes, paintSketch } from "./paint-overlays.js";
import { paintRulers } from "./paint-rulers.js";
import { clearCanvas } from "./pen.js";
import { BOTH_DIRECTIONS, RULER_HEIGHT_PX, RULER_WIDTH_PX, View } from "./view.js";

/** @import { Box, Point } from "../server/replies.js" */
/** @import { Shape } from "./paint-overlays.js" */
/** @import { Rulers } from "./paint-rulers.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Frame } from "./view.js" */
/** @import { Line, Tool, Viewer } from "./viewer.js" */

export class Pane {
  /** Whether it runs along the scan from left to right, in columns, so that it can set the scale. */
  isAlongScan = true;
  /** The directions in which the wheel zooms. With Shift, a pane along the scan zooms in the other. */
  zoomDirections = BOTH_DIRECTIONS;
  /** Whether the picture, the shapes or the rulers have changed since they were painted. */
  isStale = true;
  #stillLayer = element("canvas");
  #movingPainted = "";

  /**
   * @param {Viewer} viewer
   * @param {string} label
   * @param {Frame} frame
   */
  constructor(viewer, label, frame) {
    this.viewer = viewer;
    this.canvas = element("canvas.scan", { "aria-label": label });
    this.view = new View(this.canvas, frame);
    this.view.listeners.push(() => viewer.redraw([this]));
    /** @type {PointerInput} */
    this.pointer = new PointerInput(this);
    new ResizeObserver(() => {
      this.view.measure();
      viewer.redraw();
    }).observe(this.canvas);
  }

  /**
   * The shapes in this pane's own coordinates, or null if none can ever be clicked in it.
   * @returns {Shape[] | null}
   */
  shapes() {
    return null;
  }

  /** @returns {Rulers} */
  rulers() {
    throw new Error("Each kind of pane has its own rulers.");
  }

  /**
   * Paints all that lies under the shapes.
   * @param {Pen} _pen
   */
  paintPicture(_pen) {}

  /** Whether all of the picture has arrived. */
  get isWhole() {
    return true;
  }

  /**
   * Paints what moves too often for the picture to be painted again each time, such as a cursor.
   * @param {Pen} _pen
   */
  paintMoving(_pen) {}

  /**
   * Returns all that `paintMoving` depends on, but for what makes the pane stale.
   * @returns {unknown}
   */
  movingState() {
    return null;
  }

  /**
   * Describes a measured line.
   * @param {Line} _line
   */
  lengthText(_line) {
    return "";
  }

  /**
   * Whether a drag in this pane uses the tool.
   * @param {Tool} _tool
   */
  accepts(_tool) {
    return true;
  }

  /**
   * Gives the tool the box of the scan that this box of the pane stands for.
   * @param {Tool} tool
   * @param {Box} box
   * @returns {unknown}
   */
  applyTool(tool, box) {
    return tool.onDrawn?.(box);
  }

  /**
   * Returns what a plain drag does with each point that it passes. With null, it pans.
   * @param {Point} _scanPoint Where it starts.
   * @returns {((scanPoint: Point) => unknown) | null}
   */
  startPointing(_scanPoint) {
    return null;
  }

  /**
   * Returns what a drag with the right button does, given how far it has gone.
   * @returns {(rightPx: number, downPx: number) => void}
   */
  startAdjusting() {
    return () => {};
  }

  visibleShapes() {
    return this.viewer.showsOverlays ? (this.shapes() ?? []) : [];
  }

  /** Paints the picture afresh if it is stale, and then what moves over it. */
  paint() {
    const { canvas, view, viewer } = this;
    if (this.isStale) {
      this.#paintStillLayer();
    }
    const sketch = this.pointer.drag?.sketch;
    const measured = viewer.measured?.pane === this ? viewer.measured.line : null;
    const moving = JSON.stringify([this.movingState(), sketch?.start, sketch?.end, measured]);
    if (this.isStale || moving !== this.#movingPainted) {
      const pen = clearCanvas(canvas, [view.canvasWidth, view.canvasHeight]);
      pen.drawImage(this.#stillLayer, 0, 0, view.canvasWidth, view.canvasHeight);
      pen.save();
      pen.beginPath();
      pen.rect(RULER_WIDTH_PX, RULER_HEIGHT_PX, ...view.room);
      pen.clip();
      this.paintMoving(pen);
      if (sketch?.end) {
        paintSketch(pen, this, sketch.tool.draws, [sketch.start, sketch.end]);
      } else if (measured) {
        paintSketch(pen, this, "line", measured);
      }
      pen.restore();
    }
    this.isStale = false;
    this.#movingPainted = moving;
    // Tests and benchmarks wait for the first of these, and find places by the second.
    canvas.dataset.whole = String(this.isWhole);
    canvas.dataset.window = view.window.join();
  }

  #paintStillLayer() {
    const { canvas, view, viewer } = this;
    const pen = clearCanvas(this.#stillLayer, [view.canvasWidth, view.canvasHeight]);
    this.paintPicture(pen);
    paintShapes(pen, view, this.visibleShapes());
    paintRulers(pen, view, this.rulers());
    canvas.style.cursor = viewer.tool && this.accepts(viewer.tool) ? "crosshair" : "";
  }
}
