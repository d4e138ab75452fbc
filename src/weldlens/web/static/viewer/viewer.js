// Shows one scan at a time. This module holds what is shown, and the others in this folder each do
// one job for it. After changing `shapes`, `heatMap` or `showsOverlays`, call `redraw`.

import { getPictureFacts } from "../server/routes.js";
import { element } from "../ui/dom.js";
import { Controls } from "./controls.js";
import { Greys } from "./greys.js";
import { PointerInput } from "./input.js";
import { paintHeatMap, paintShape, paintSketch } from "./paint-overlays.js";
import { paintRulers } from "./paint-rulers.js";
import { paintAScan, paintTiles } from "./paint-scan.js";
import { clearCanvas } from "./pen.js";
import { Tiles, Traces } from "./tiles.js";
import { pointText } from "./units.js";
import { View } from "./view.js";

/** @import { Box, PictureFacts, Point, Span } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */
/** @import { HeatMap, Shape } from "./paint-overlays.js" */
/** @import { Pen } from "./pen.js" */

/**
 * @typedef {object} OpenScan
 * @property {ScanId} id
 * @property {PictureFacts} facts
 * @property {View} view
 * @property {Greys} greys
 * @property {Tiles} tiles
 * @property {Traces} traces
 */

/**
 * @typedef {[start: Point, end: Point]} Line In scan coordinates.
 *
 * @typedef {object} Tool What a drag with the left button means.
 * @property {"box" | "line" | "rows"} draws
 * @property {(box: Box, line: Line) => unknown} onDrawn
 * @property {string} [name]
 * @property {string} [hint] It is shown in place of the readout.
 */

/**
 * @typedef {object} ViewerListeners
 * @property {(id: string | null) => unknown} [onPick] A shape was clicked, or the scan beside them.
 * @property {(box: Box) => unknown} [onResize] A corner of the chosen shape was dragged.
 * @property {() => void} [onToolChange]
 */

export class Viewer {
  canvas = element("canvas.scan", { "aria-label": "Scan" });
  #aScanCanvas = element("canvas.trace", { hidden: true, "aria-label": "A-scan" });
  element = element("div.glass", this.canvas, this.#aScanCanvas);
  readout = element("span.grow");
  /** @type {Controls} */
  controls = new Controls(this);
  /** @type {ViewerListeners} */
  listeners = {};

  /** @type {OpenScan | null} */
  scan = null;
  /** @type {Shape[]} */
  shapes = [];
  /** @type {HeatMap | null} */
  heatMap = null;
  /** @type {Line | null} */
  measuredLine = null;
  /** @type {Tool | null} */
  tool = null;
  showsOverlays = true;
  isInverted = false;

  /** @type {PointerInput} */
  #pointer = new PointerInput(this);
  /**
   * The scan that was asked for last.
   * @type {ScanId | null}
   */
  #wantedScan = null;
  #isRedrawDue = false;

  constructor() {
    new ResizeObserver(() => this.#onCanvasResize()).observe(this.canvas);
  }

  get visibleShapes() {
    return this.showsOverlays ? this.shapes : [];
  }

  /**
   * Opens a scan. Another beam of the same shot keeps the view and the window.
   * @param {ScanId} id
   */
  async open(id) {
    this.#wantedScan = id;
    const facts = await getPictureFacts(id);
    if (id.shotId !== this.#wantedScan?.shotId || id.index !== this.#wantedScan.index) {
      return;
    }
    const redraw = () => this.redraw();
    const isAlike =
      this.scan?.id.shotId === id.shotId && this.scan.facts.shape.join() === facts.shape.join();
    const kept = isAlike ? this.scan : null;
    // The A-scan takes room from the canvas, so it is shown or hidden before the view is fitted.
    this.#aScanCanvas.hidden = !facts.traits.is_ultrasound;
    this.scan = {
      id,
      facts,
      view: kept?.view ?? new View(this.canvas, facts, redraw),
      greys: new Greys(),
      tiles: new Tiles(id, facts, redraw),
      traces: new Traces(id, redraw),
    };
    this.heatMap = null;
    this.measuredLine = null;
    this.setWindow(kept?.greys.window ?? facts.window);
  }

  close() {
    this.scan = null;
    this.#wantedScan = null;
    this.redraw();
  }

  /** @param {Span} span The codes that become black and white. */
  setWindow(span) {
    if (this.scan) {
      this.scan.greys.setWindow(span, this.isInverted);
      this.controls.showWindow(this.scan);
      this.redraw();
    }
  }

  /** @param {Tool | null} tool */
  setTool(tool) {
    this.tool = tool;
    this.measuredLine = null;
    this.#pointer.drag = null;
    this.canvas.style.cursor = tool ? "crosshair" : "";
    this.listeners.onToolChange?.();
    this.redraw();
  }

  /** Paints at the next frame, once, however often this is called before then. */
  redraw() {
    if (this.#isRedrawDue) {
      return;
    }
    this.#isRedrawDue = true;
    requestAnimationFrame(() => {
      this.#isRedrawDue = false;
      this.#paint();
    });
  }

  #onCanvasResize() {
    if (this.scan?.view.isFitted) {
      this.scan.view.fit();
    }
    this.redraw();
  }

  #paint() {
    const { scan } = this;
    const pen = clearCanvas(this.canvas);
    const isWhole = scan !== null && paintTiles(pen, scan);
    // Tests and benchmarks wait for this attribute.
    this.canvas.dataset.whole = String(isWhole);
    if (!scan) {
      return;
    }
    this.#paintOverlays(pen, scan);
    paintRulers(pen, scan.view, scan.facts.axes);
    const { position } = this.#pointer;
    const underPointer = position ? pointText(scan.facts, scan.tiles, position) : "";
    this.readout.textContent = this.tool?.hint ?? underPointer;
    if (!this.#aScanCanvas.hidden) {
      paintAScan(this.#aScanCanvas, scan, position);
    }
  }

  /**
   * @param {Pen} pen
   * @param {OpenScan} scan
   */
  #paintOverlays(pen, scan) {
    if (this.heatMap) {
      paintHeatMap(pen, scan.view, this.heatMap);
    }
    for (const shape of this.visibleShapes) {
      paintShape(pen, scan.view, shape);
    }
    const sketch = this.#pointer.drag?.sketch;
    if (sketch?.end) {
      paintSketch(pen, scan, sketch.tool.draws, [sketch.start, sketch.end]);
    } else if (this.measuredLine) {
      paintSketch(pen, scan, "line", this.measuredLine);
    }
  }
}
