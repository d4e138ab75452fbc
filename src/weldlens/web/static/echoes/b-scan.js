// The B-scan: the cursor's beam along the weld. A mark's box is in this view's own pixels.

import { getBScan, getHyperbola } from "../server/routes.js";
import { paintHeatMap } from "../viewer/paint-overlays.js";
import { axisRuler, unitOf } from "../viewer/units.js";
import { RULER_WIDTH_PX, spanOf } from "../viewer/view.js";
import { EchoPane } from "./echo-pane.js";
import { Latest } from "./latest.js";
import { reflectionsOf } from "./lookup.js";
import { alongText } from "./readings.js";

/** @import { Box, Point } from "../server/replies.js" */
/** @import { Shape } from "../viewer/paint-overlays.js" */
/** @import { Pen } from "../viewer/pen.js" */
/** @import { Direction } from "../viewer/view.js" */
/** @import { Line, Tool } from "../viewer/viewer.js" */
/** @import { EchoDisplay } from "./display.js" */

const GATE_MARK_PX = 4;
/** In screen pixels for each position. */
const LARGEST_FOCUS_ZOOM = 4;
/** A pulse-echo mark is shown with this share of the A-scan on each side, or its own height. */
const FOCUS_MARGIN_SHARE = 0.18;

export class BScan extends EchoPane {
  /** @type {Direction[]} */
  zoomDirections = [0];
  /** @type {Latest<{points: Point[]}>} */
  #hyperbola = new Latest(() => this.viewer.redraw([]));

  /** @param {EchoDisplay} display */
  constructor(display) {
    super(display, "B-scan", { extent: extentOf(display) });
  }

  /** Takes up a new number of rows, and shows them all. */
  reframe() {
    this.view.frame = { extent: extentOf(this.display) };
    this.view.showSpan(1, [0, this.display.rows.count]);
  }

  /**
   * Brings a box of the scan into view. TOFD keeps its rows, since it is read against its landmarks.
   * @param {Box} box
   */
  focusOn(box) {
    const { facts, rows } = this.display;
    this.view.focusOn(box, LARGEST_FOCUS_ZOOM, [0]);
    if (!facts.traits.has_lateral_wave) {
      const [top, bottom] = spanOf(box, 1);
      const margin = Math.max(bottom - top, FOCUS_MARGIN_SHARE * rows.count);
      this.view.showSpan(1, [top - margin, bottom + margin]);
    }
  }

  fetch() {
    const { scanId, processing, showsHyperbola, cursorDepthRow } = this.display;
    this.picture.want(getBScan, scanId, this.view.window, this.cells, processing);
    if (showsHyperbola) {
      this.#hyperbola.want(getHyperbola, scanId, cursorDepthRow);
    }
  }

  subtitle() {
    const { facts, beam, rows } = this.display;
    const down = { mm: "depth", µs: "time" }[this.display.rowRuler().unit] ?? "rows";
    const phrases = [`${down} against ${beam.axes.columns ? "position" : "columns"}`];
    if (!(facts.section || facts.tofd?.depth_mm)) {
      phrases.push(
        facts.why_unplaced ? `no depths: ${facts.why_unplaced}` : "depths are not shown",
      );
    }
    if (this.viewer.heatMap && rows.isStraightened) {
      phrases.push("an explanation shows only on the picture as it was recorded");
    }
    return phrases.join("; ");
  }

  /** @returns {Point} */
  cursorPoint() {
    return [this.display.cursor.column + 0.5, this.display.cursorRowInPicture];
  }

  rulers() {
    return { top: axisRuler(this.display.beam.axes.columns), left: this.display.rowRuler() };
  }

  /** @returns {Shape[]} */
  shapes() {
    const { rows } = this.display;
    if (!rows.isStraightened) {
      return this.viewer.shapes;
    }
    return this.viewer.shapes.map((shape) => {
      const [left, top, right, bottom] = shape.box;
      const lag = rows.lagOver([left, right]);
      const inPicture = (/** @type {number} */ row) => rows.toPicture(row, lag);
      return {
        ...shape,
        box: [left, inPicture(top), right, inPicture(bottom)],
        outline: shape.outline?.map(([column, row]) => [column, inPicture(row)]),
        tipRows: shape.tipRows?.map(inPicture),
      };
    });
  }

  /** @param {Tool} tool */
  accepts({ changes }) {
    return !changes || changes.scan === this.display.cursor.scan;
  }

  /**
   * @param {Tool} tool
   * @param {Box} box
   */
  applyTool(tool, [left, top, right, bottom]) {
    const { rows } = this.display;
    // Tips hold for the whole of their mark, and landmarks for the whole scan.
    const whole = tool.changes?.box ?? this.view.frame.extent;
    const lag = rows.lagOver(tool.draws === "rows" ? spanOf(whole, 0) : [left, right]);
    return tool.onDrawn?.([left, rows.toScan(top, lag), right, rows.toScan(bottom, lag)]);
  }

  startPointing() {
    return (/** @type {Point} */ [column, row]) => this.display.moveCursorInPicture(row, column);
  }

  /** @param {Line} line */
  lengthText([[startX, startY], [endX, endY]]) {
    const { unit, valueAt } = this.display.rowRuler();
    const height = Math.abs(valueAt(endY) - valueAt(startY)).toFixed(unit === "µs" ? 2 : 1);
    const down = unit === unitOf(null) ? "rows" : unit;
    return `${alongText(this.display.beam, endX - startX)}, ${height} ${down} down`;
  }

  /** @param {Pen} pen */
  paintPicture(pen) {
    const { facts, rows, cursor } = this.display;
    const { heatMap } = this.viewer;
    this.paintRaster(pen, { smooth: facts.is_palette_signed });
    if (heatMap?.scan === cursor.scan && !rows.isStraightened) {
      paintHeatMap(pen, this.view, heatMap);
    }
    this.#paintLegsAndGate(pen);
  }

  get isWhole() {
    return super.isWhole && !this.#hyperbola.isPending;
  }

  movingState() {
    return [this.cursorPoint(), this.#hyperbola.value];
  }

  /** @param {Pen} pen */
  paintMoving(pen) {
    if (this.display.showsHyperbola) {
      this.#paintHyperbola(pen);
    }
    super.paintMoving(pen);
  }

  /** @param {Pen} pen */
  #paintLegsAndGate(pen) {
    const { beam, gates } = this.display;
    if (!(beam.track && this.viewer.showsOverlays)) {
      return;
    }
    for (const { row, leg } of reflectionsOf(beam.track)) {
      this.paintLine(pen, this.lineAt(1, row), "panel", { width: 0.5, dash: [4, 4] });
      this.paintLegName(pen, leg, row);
    }
    const gate = gates.followed;
    const gated = gate?.rowsIn(beam.track);
    if (gate && gated) {
      const [column] = this.view.toScan([RULER_WIDTH_PX + GATE_MARK_PX / 2, 0]);
      const ends = gated.map((row) => /** @type {Point} */ ([column, row]));
      this.paintLine(pen, ends, gate.tint, { width: GATE_MARK_PX });
    }
  }

  /** @param {Pen} pen */
  #paintHyperbola(pen) {
    const { rows, cursor, cursorLag, cursorDepthRow } = this.display;
    const delay = cursor.row + 0.5 - cursorDepthRow;
    const lastRow = rows.toScan(rows.count, cursorLag);
    const arc = (this.#hyperbola.value?.points ?? []).filter(([, row]) => row + delay < lastRow);
    /** @type {Point[]} */
    const points = arc.map(([aside, row]) => [
      cursor.column + 0.5 + aside,
      rows.toPicture(row + delay, cursorLag),
    ]);
    this.paintLine(pen, points, "cursor", { width: 1.5 });
  }
}

/**
 * @param {EchoDisplay} display
 * @returns {Box}
 */
function extentOf({ facts, rows }) {
  return [0, 0, facts.shape[1], rows.count];
}
