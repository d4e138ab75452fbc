// Shows a radiograph, from its tiles.

import { paintHeatMap } from "../viewer/paint-overlays.js";
import { Pane } from "../viewer/pane.js";
import { axisRuler, axisValue, unitOf } from "../viewer/units.js";
import { FilmControls } from "./controls.js";
import { Greys, levelAndWidth, windowAround } from "./greys.js";
import { paintTiles } from "./paint-tiles.js";
import { Tiles } from "./tiles.js";

/** @import { Axis, PictureFacts, Span } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */
/** @import { Pen } from "../viewer/pen.js" */
/** @import { Line, ScanBox, Viewer } from "../viewer/viewer.js" */

/** In screen pixels for each pixel of the scan. */
const LARGEST_FOCUS_ZOOM = 1.5;
/** A drag this far down raises the window by its own width. */
const LEVEL_DRAG_PX = 300;
/** A drag this far to the right doubles the window's width. */
const WIDTH_DRAG_PX = 150;

export class FilmDisplay extends Pane {
  greys = new Greys();
  #hadEveryTile = false;

  /**
   * @param {Viewer} viewer
   * @param {ScanId} id
   * @param {PictureFacts} facts
   * @param {FilmDisplay | null} before Another frame of the same size gives its view and its window.
   */
  constructor(viewer, id, facts, before) {
    const [rows, columns] = facts.shape;
    super(viewer, "Scan", { extent: [0, 0, columns, rows], keepsShape: true });
    this.id = id;
    this.facts = facts;
    this.element = this.canvas;
    /** @type {Pane[]} */
    this.panes = [this];
    this.tiles = new Tiles(id, facts, () => viewer.redraw());
    /** @type {FilmControls} */
    this.controls = new FilmControls(this);
    const kept = before?.isOfShape(facts.shape) ? before : null;
    if (kept) {
      this.view.show(kept.view.window);
    }
    this.setWindow(kept?.greys.window ?? facts.window);
  }

  /**
   * @param {number[]} shape
   * @returns {boolean}
   */
  isOfShape(shape) {
    return shape.join() === this.facts.shape.join();
  }

  /** @param {number} index */
  holds(index) {
    return index === this.id.index;
  }

  /** It holds one scan, which is shown already. */
  showScan() {}

  /** @param {ScanBox} mark */
  focusOn({ box }) {
    this.view.focusOn(box, LARGEST_FOCUS_ZOOM);
  }

  /** @param {Span} span The codes that become black and white. */
  setWindow(span) {
    this.greys.setWindow(span, this.viewer.isInverted);
    this.controls.showWindow();
    this.viewer.redraw();
  }

  shapes() {
    return this.viewer.shapes;
  }

  rulers() {
    const { columns, rows } = this.facts.axes;
    return { top: axisRuler(columns), left: axisRuler(rows) };
  }

  /** @param {Pen} pen */
  paintPicture(pen) {
    this.#hadEveryTile = paintTiles(pen, this);
    if (this.viewer.heatMap) {
      paintHeatMap(pen, this.view, this.viewer.heatMap);
    }
  }

  get isWhole() {
    return this.#hadEveryTile;
  }

  startAdjusting() {
    const { level, width } = levelAndWidth(this.greys.window);
    return (/** @type {number} */ rightPx, /** @type {number} */ downPx) => {
      const newLevel = level + (downPx * width) / LEVEL_DRAG_PX;
      this.setWindow(windowAround(newLevel, width * 2 ** (rightPx / WIDTH_DRAG_PX)));
    };
  }

  /** @param {Line} line */
  lengthText([[startX, startY], [endX, endY]]) {
    const { columns, rows } = this.facts.axes;
    const width = (endX - startX) * (columns?.step ?? 1);
    const height = (endY - startY) * (rows?.step ?? 1);
    return `${Math.hypot(width, height).toFixed(2)} ${unitOf(columns)}`;
  }

  /** Describes where the pointer is, and the scan's value there. It returns "" beside the scan. */
  readings() {
    const { axes, shape, low, step } = this.facts;
    const [scanX, scanY] = this.pointer.position ?? [-1, -1];
    const isOnScan = scanX >= 0 && scanX < shape[1] && scanY >= 0 && scanY < shape[0];
    const code = isOnScan ? this.tiles.codeAt([scanX, scanY]) : undefined;
    if (code === undefined) {
      return "";
    }
    const value = Number((low + code * step).toPrecision(6));
    return `${positionText(axes.columns, scanX)},  ${positionText(axes.rows, scanY)}   value ${value}`;
  }
}

/**
 * @param {Axis | null} axis
 * @param {number} coordinate
 */
function positionText(axis, coordinate) {
  return `${axisValue(axis, coordinate).toFixed(axis ? 2 : 0)} ${unitOf(axis)}`;
}
