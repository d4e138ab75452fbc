// What the A-, B-, C- and S-scan share: a heading, a picture from the server, and the cursor.

import { element } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { Pane } from "../viewer/pane.js";
import { colourOf, strokePath, writeCaption } from "../viewer/pen.js";
import { clamp, RULER_HEIGHT_PX, RULER_WIDTH_PX } from "../viewer/view.js";
import { Latest } from "./latest.js";

/** @import { LineKind, Point, Reflector } from "../server/replies.js" */
/** @import { Raster } from "../server/routes.js" */
/** @import { Shape } from "../viewer/paint-overlays.js" */
/** @import { LineStyle, Pen, Tint } from "../viewer/pen.js" */
/** @import { Direction, Frame } from "../viewer/view.js" */
/** @import { ScanBox } from "../viewer/viewer.js" */
/** @import { EchoDisplay } from "./display.js" */

/**
 * @typedef {Omit<Shape, "box"> & {reflector: Reflector, mark: ScanBox}} PlacedShape A mark as the
 *   C-scan and the S-scan show it.
 */

/** @type {Record<LineKind, LineStyle>} */
export const WELD_LINES = {
  surface: { width: 1 },
  weld: { width: 1.25 },
  haz: { width: 0.75, dash: [5, 4] },
  centreline: { width: 0.75, dash: [8, 3, 2, 3] },
};
/** The cursor's lines are dashed and stop short of it, so that they do not hide a thin echo. */
export const CURSOR_LINE = { width: 1.25, dash: [4, 4] };
const CURSOR_GAP_PX = { along: 40, down: 7 };
/** A drag with the right button adds a decibel for each so many pixels, up or to the right. */
const PX_PER_DB = 10;
/** The most cells that the server gives a picture, each way. */
const MOST_CELLS = 4096;

export class EchoPane extends Pane {
  /** @type {Latest<Raster>} */
  picture = new Latest(() => this.viewer.redraw([this]));
  /**
   * The directions in which the view does not pan after the cursor. It grows to hold a chosen mark.
   * @type {Direction[]}
   */
  growingDirections = [];
  #subtitle = element("span.quiet.grow");

  /**
   * @param {EchoDisplay} display
   * @param {"A-scan" | "B-scan" | "C-scan" | "S-scan"} name
   * @param {Frame} frame
   * @param {string} title
   */
  constructor(display, name, frame, title = name) {
    super(display.viewer, name, frame);
    this.display = display;
    const enlarge = button("⤢", () => this.element.classList.toggle("enlarged"), {
      title: "Show only this view, or all of them again",
      "aria-label": `Enlarge the ${name}`,
    });
    const heading = element("header", element("b", title), this.#subtitle, enlarge);
    this.element = element(`section.view.${name.toLowerCase()}`, heading, this.canvas);
  }

  /** Sends for the picture that belongs to the cursor and the view, unless that is here. */
  fetch() {}

  /** Says what the picture is of. */
  subtitle() {
    return "";
  }

  /**
   * Returns where the cursor is, in this pane's coordinates.
   * @returns {Point}
   */
  cursorPoint() {
    throw new Error("Each kind of pane has its own place for the cursor.");
  }

  /**
   * The size to ask for. With no more cells than pixels, drawing the picture cannot skip a peak.
   * @returns {Point}
   */
  get cells() {
    const [width, height] = this.view.room.map((px) => clamp(Math.floor(px), 1, MOST_CELLS));
    return [width, height];
  }

  get isOnScreen() {
    return this.canvas.isConnected && this.view.room[0] > 1;
  }

  get isWhole() {
    return this.picture.isCurrent || !this.isOnScreen;
  }

  /** @returns {unknown} */
  movingState() {
    return this.cursorPoint();
  }

  startAdjusting() {
    const { gainDb } = this.display.palette;
    return (/** @type {number} */ rightPx, /** @type {number} */ downPx) =>
      this.display.setGain(gainDb + (rightPx - downPx) / PX_PER_DB);
  }

  paint() {
    if (this.isOnScreen) {
      this.fetch();
    }
    const subtitle = this.subtitle();
    if (subtitle !== this.#subtitle.title) {
      this.#subtitle.textContent = subtitle;
      this.#subtitle.title = subtitle;
    }
    super.paint();
  }

  /**
   * Paints the picture in the palette's colours.
   * @param {Pen} pen
   * @param {{smooth: boolean}} options
   */
  paintRaster(pen, { smooth }) {
    const { palette } = this.display;
    pen.fillStyle = palette.noDataColour;
    pen.fillRect(0, 0, this.view.canvasWidth, this.view.canvasHeight);
    const raster = this.picture.value;
    if (raster) {
      const [left, top, right, bottom] = this.view.boxToScreen(raster.box);
      pen.imageSmoothingEnabled = smooth;
      pen.drawImage(palette.pictureOf(raster), left, top, right - left, bottom - top);
    }
    this.paintAbsence(pen);
  }

  /**
   * Says why there is no picture, since a blank view would be taken for one with no data.
   * @param {Pen} pen
   */
  paintAbsence(pen) {
    const { value, error } = this.picture;
    if (!value) {
      const text = error ? `Not shown. ${error}` : "Loading…";
      writeCaption(
        pen,
        text,
        [RULER_WIDTH_PX + 10, RULER_HEIGHT_PX + 34],
        error ? "flaw" : "quiet",
      );
    }
  }

  /**
   * Paints a line through points of this pane.
   * @param {Pen} pen
   * @param {Point[]} points
   * @param {Tint} tint
   * @param {LineStyle} [style]
   */
  paintLine(pen, points, tint, style) {
    const onScreen = points.map((point) => this.view.toScreen(point));
    strokePath(pen, onScreen, tint, style);
  }

  /**
   * Returns the ends of the line through the whole view, on which one coordinate has this value.
   * @param {Direction} direction
   * @param {number} value
   * @returns {Point[]}
   */
  lineAt(direction, value) {
    const [left, top, right, bottom] = this.view.window;
    return direction === 0
      ? [
          [value, top],
          [value, bottom],
        ]
      : [
          [left, value],
          [right, value],
        ];
  }

  /**
   * Names the leg of the sound that starts at this height.
   * @param {Pen} pen
   * @param {number | null} leg
   * @param {number} top
   */
  paintLegName(pen, leg, top) {
    pen.textAlign = "right";
    pen.fillStyle = colourOf("panel");
    pen.fillText(`leg ${leg}`, this.view.canvasWidth - 4, this.view.rowToScreen(top) + 11);
  }

  /** @param {Pen} pen */
  paintMoving(pen) {
    const [x, y] = this.view.toScreen(this.cursorPoint());
    const { canvasWidth, canvasHeight } = this.view;
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, canvasWidth, canvasHeight);
    const { along, down } = CURSOR_GAP_PX;
    pen.rect(x - along, y - down, 2 * along, 2 * down);
    pen.clip("evenodd");
    const [scanX, scanY] = this.cursorPoint();
    this.paintLine(pen, this.lineAt(0, scanX), "cursor", CURSOR_LINE);
    this.paintLine(pen, this.lineAt(1, scanY), "cursor", CURSOR_LINE);
    pen.restore();
  }
}
