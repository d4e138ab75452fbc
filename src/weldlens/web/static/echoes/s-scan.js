// The S-scan or E-scan: every beam at the cursor's position, over the weld and its mirror images.

import { getSScan } from "../server/routes.js";
import { colourOf } from "../viewer/pen.js";
import { BOTH_DIRECTIONS, spanOf } from "../viewer/view.js";
import { EchoPane, WELD_LINES } from "./echo-pane.js";
import { lookUp, nearestRow, rowsWhere } from "./lookup.js";
import { offsetName } from "./readings.js";

/** @import { Box, Point, SectionLayout } from "../server/replies.js" */
/** @import { Shape } from "../viewer/paint-overlays.js" */
/** @import { Pen } from "../viewer/pen.js" */
/** @import { Line, Tool } from "../viewer/viewer.js" */
/** @import { EchoDisplay } from "./display.js" */

const UNREACHED_OPACITY = 0.5;
const GATE_LINE = { width: 0.75, dash: [2, 4] };
const CURSOR_RADIUS_PX = 6;

export class SScan extends EchoPane {
  isAlongScan = false;
  growingDirections = BOTH_DIRECTIONS;

  /**
   * @param {EchoDisplay} display
   * @param {SectionLayout} section
   */
  constructor(display, section) {
    const frame = { extent: section.box, home: section.home, keepsShape: true };
    super(display, "S-scan", frame, section.title);
    this.section = section;
  }

  fetch() {
    this.picture.want(getSScan, this.display.sweepId, this.display.cursor.column);
  }

  subtitle() {
    const unreached = this.section.unreached.length > 0 ? "; orange was not inspected" : "";
    return `depth against ${offsetName(this.section)}${unreached}`;
  }

  /** @returns {Point} */
  cursorPoint() {
    const place = this.display.cursorPlace;
    return [place?.offset ?? 0, place?.unfolded ?? 0];
  }

  rulers() {
    const { unfolded_mm, depth_mm } = this.section;
    return {
      top: { unit: "mm", valueAt: (/** @type {number} */ offset) => offset },
      left: { unit: "mm", valueAt: (/** @type {number} */ y) => lookUp(unfolded_mm, depth_mm, y) },
    };
  }

  /** @returns {Shape[]} */
  shapes() {
    const { column } = this.display.cursor;
    return this.viewer.placedShapes
      .filter(({ faint, chosen }) => chosen || !faint)
      .filter(({ reflector: { columns } }) => columns[0] < column + 1 && column < columns[1])
      .map(({ reflector: { offsets, depths }, mark: _, ...style }) => ({
        ...style,
        box: [offsets[0], depths[0], offsets[1], depths[1]],
      }));
  }

  /** @param {Tool} tool */
  accepts({ draws, changes }) {
    const { display } = this;
    const isOfSweep = !changes || display.holds(changes.scan);
    return draws === "line" || (draws === "box" && display.changesBeam && isOfSweep);
  }

  /**
   * A new mark is put round the strongest echo in the box, as far along the weld as that goes. A
   * mark that is resized keeps its length, and takes the part of its beam that is in the box.
   * @param {Tool} tool
   * @param {Box} box
   */
  async applyTool({ changes, onDrawn }, box) {
    const { display } = this;
    if (!changes) {
      const { column } = display.cursor;
      const echo = await display.goToStrongest([column, column + 1], box);
      return onDrawn?.(echo.box);
    }
    const [left, top, right, bottom] = box;
    const { track } = display.beamOf(changes.scan);
    const rows =
      track && rowsWhere(track, (x, y) => x >= left && x <= right && y >= top && y <= bottom);
    if (!rows) {
      throw new Error("The box must cross the indication's own beam, which the cursor is on.");
    }
    const [first, last] = spanOf(changes.box, 0);
    return onDrawn?.([first, rows[0], last, rows[1]]);
  }

  startPointing() {
    return (/** @type {Point} */ point) => {
      const { display } = this;
      const beams = display.changesBeam ? display.facts.beams : [display.beam];
      const places = beams.flatMap(({ scan, track }) =>
        track ? [{ scan, ...nearestRow(track, point) }] : [],
      );
      const [{ scan, row }] = places.sort((first, second) => first.distance - second.distance);
      display.moveCursor({ scan, row });
    };
  }

  /** @param {Line} line */
  lengthText([[startX, startY], [endX, endY]]) {
    const [across, down] = [endX - startX, endY - startY].map((mm) => Math.abs(mm).toFixed(1));
    const length = Math.hypot(endX - startX, endY - startY).toFixed(1);
    return `${length} mm: ${across} across, ${down} down`;
  }

  /** @param {Pen} pen */
  paintPicture(pen) {
    this.paintRaster(pen, { smooth: true });
    if (this.viewer.showsOverlays) {
      this.#paintWeld(pen);
    }
    const gate = this.display.gates.followed;
    for (const depth of gate?.depths ?? []) {
      this.paintLine(pen, this.lineAt(1, depth), gate?.tint ?? "quiet", GATE_LINE);
    }
  }

  movingState() {
    return [this.cursorPoint(), this.display.cursor.scan];
  }

  /**
   * Paints the cursor's beam, and a ring where the cursor is on it.
   * @param {Pen} pen
   */
  paintMoving(pen) {
    const { offset_mm = [], unfolded_mm = [] } = this.display.beam.track ?? {};
    /** @type {Point[]} */
    const axis = offset_mm.map((offset, knot) => [offset, unfolded_mm[knot]]);
    const [x, y] = this.view.toScreen(this.cursorPoint());
    const ring = new Path2D();
    ring.arc(x, y, CURSOR_RADIUS_PX, 0, 2 * Math.PI);
    const outside = new Path2D(ring);
    outside.rect(0, 0, this.view.canvasWidth, this.view.canvasHeight);
    pen.save();
    pen.clip(outside, "evenodd");
    this.paintLine(pen, axis, "cursor", { width: 0.75 });
    pen.lineWidth = 3;
    pen.stroke(ring);
    pen.restore();
  }

  /** @param {Pen} pen */
  #paintWeld(pen) {
    const { lines, unreached, unfolded_mm } = this.section;
    pen.beginPath();
    for (const [first, ...others] of unreached) {
      pen.moveTo(...this.view.toScreen(first));
      for (const point of others) {
        pen.lineTo(...this.view.toScreen(point));
      }
    }
    pen.fillStyle = colourOf("open");
    pen.globalAlpha = UNREACHED_OPACITY;
    pen.fill("evenodd");
    pen.globalAlpha = 1;
    for (const { kind, points } of lines) {
      this.paintLine(pen, points, "panel", WELD_LINES[kind]);
    }
    const legTops = unfolded_mm.length > 2 ? [0, ...unfolded_mm.slice(1, -1)] : [];
    for (const [index, top] of legTops.entries()) {
      this.paintLegName(pen, index + 1, top);
    }
  }
}
