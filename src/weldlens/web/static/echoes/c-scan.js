// The C-scan: the weld from above, with the strongest echo in the gate at each position and offset.

import { getCScan, getStrongest } from "../server/routes.js";
import { toastError } from "../ui/dom.js";
import { axisRuler } from "../viewer/units.js";
import { EchoPane, WELD_LINES } from "./echo-pane.js";
import { Latest } from "./latest.js";
import { alongText, offsetName } from "./readings.js";

/** @import { Box, Point, SamplePlace, SectionLayout, Span } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */
/** @import { Shape } from "../viewer/paint-overlays.js" */
/** @import { Pen } from "../viewer/pen.js" */
/** @import { Direction } from "../viewer/view.js" */
/** @import { Line, Tool } from "../viewer/viewer.js" */
/** @import { EchoDisplay } from "./display.js" */

/** A click goes to the strongest echo that is within this many pixels of it. */
const CLICK_REACH_PX = 1.5;

export class CScan extends EchoPane {
  /** @type {Direction[]} */
  zoomDirections = [0];
  /** @type {Direction[]} */
  growingDirections = [1];
  /** @type {Latest<SamplePlace>} */
  #clicked = new Latest(() => this.#goToClicked());
  /** Each click is asked about, even one at the same place as the last. */
  #clicks = 0;

  /**
   * @param {EchoDisplay} display
   * @param {SectionLayout} section
   */
  constructor(display, section) {
    const [, columns] = display.facts.shape;
    const [lowest, , highest] = section.box;
    const [low, high] = section.plan_offsets;
    super(display, "C-scan", {
      extent: [0, Math.min(lowest, low), columns, Math.max(highest, high)],
      home: [0, low, columns, high],
    });
    this.section = section;
  }

  /** @returns {Span} */
  get #gate() {
    return this.display.gates.followed?.depths ?? this.section.gates[0];
  }

  fetch() {
    this.picture.want(getCScan, this.display.sweepId, this.view.window, this.cells, this.#gate);
  }

  subtitle() {
    const { gates, cursorPlace } = this.display;
    const [top, bottom] = this.#gate;
    const isOutside = cursorPlace && (cursorPlace.unfolded < top || cursorPlace.unfolded > bottom);
    const view = `${offsetName(this.section)} against position`;
    const gate = `the strongest in gate ${gates.followed?.name}`;
    return `${view}, ${gate}${isOutside ? "; the cursor is outside that gate" : ""}`;
  }

  /** @returns {Point} */
  cursorPoint() {
    return [this.display.cursor.column + 0.5, this.display.cursorPlace?.offset ?? 0];
  }

  rulers() {
    const left = { unit: "mm", valueAt: (/** @type {number} */ offset) => offset };
    return { top: axisRuler(this.display.beam.axes.columns), left };
  }

  /** @returns {Shape[]} */
  shapes() {
    return this.viewer.placedShapes
      .filter(({ reflector, faint, chosen }) => reflector.is_strongest && (chosen || !faint))
      .map(({ reflector: { columns, offsets }, mark, ...style }) => ({
        ...style,
        box: [columns[0], offsets[0], columns[1], offsets[1]],
        resizes: mark,
      }));
  }

  /** @param {Tool} tool */
  accepts({ draws }) {
    return draws === "line" || (draws === "box" && this.display.changesBeam);
  }

  /**
   * A box here gives a mark its length. A new mark is put on the strongest echo in the box.
   * @param {Tool} tool
   * @param {Box} box
   */
  async applyTool(tool, [left, low, right, high]) {
    const [top, bottom] = this.#gate;
    const echo =
      tool.changes ?? (await this.display.goToStrongest([left, right], [low, top, high, bottom]));
    return tool.onDrawn?.([left, echo.box[1], right, echo.box[3]]);
  }

  startPointing() {
    return (/** @type {Point} */ [column, offset]) => {
      if (!this.display.changesBeam) {
        this.display.moveCursor({ column: Math.floor(column) });
        return;
      }
      const [columns, offsets] = this.view.zoom.map((zoom) => CLICK_REACH_PX / zoom);
      // Where a column is wider than that reach, the click is on that column alone.
      const reach = columns < 1 ? 0 : columns;
      const [top, bottom] = this.#gate;
      this.#clicks += 1;
      this.#clicked.want(
        getClickedEcho,
        this.display.sweepId,
        [column - reach, column + reach],
        [offset - offsets, top, offset + offsets, bottom],
        this.#clicks,
      );
    };
  }

  #goToClicked() {
    if (this.#clicked.value) {
      this.display.moveCursor(this.#clicked.value);
    } else if (this.#clicked.error) {
      toastError(this.#clicked.error);
    }
    this.viewer.redraw([]);
  }

  /** @param {Line} line */
  lengthText([[startX, startY], [endX, endY]]) {
    const across = Math.abs(endY - startY).toFixed(1);
    return `${alongText(this.display.beam, endX - startX)}, ${across} mm across`;
  }

  /** @param {Pen} pen */
  paintPicture(pen) {
    this.paintRaster(pen, { smooth: false });
    for (const [kind, offset] of this.viewer.showsOverlays ? this.section.plan_lines : []) {
      this.paintLine(pen, this.lineAt(1, offset), "panel", WELD_LINES[kind]);
    }
  }

  get isWhole() {
    return super.isWhole && !this.#clicked.isPending;
  }
}

/**
 * @param {ScanId} sweep
 * @param {Span} columns
 * @param {Box} box
 * @param {number} _click It only tells one click from another.
 */
function getClickedEcho(sweep, columns, box, _click) {
  return getStrongest(sweep, columns, box);
}
