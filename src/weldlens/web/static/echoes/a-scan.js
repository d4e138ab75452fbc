// The A-scan at the cursor, with the gates, which can be dragged. It lies on its side beside a
// B-scan that has no other view, so that each peak is level with its echo.

import { getAScan } from "../server/routes.js";
import { writeCaption } from "../viewer/pen.js";
import { CURSOR_LINE, EchoPane } from "./echo-pane.js";
import { placeAt, reflectionsOf } from "./lookup.js";
import { NO_DATA_CODE } from "./palette.js";
import { amplitudeText } from "./readings.js";

/** @import { Box, Point, Span } from "../server/replies.js" */
/** @import { Pen } from "../viewer/pen.js" */
/** @import { Direction } from "../viewer/view.js" */
/** @import { Tool } from "../viewer/viewer.js" */
/** @import { EchoDisplay } from "./display.js" */
/** @import { Gate } from "./gates.js" */

/** The trace's highest share of the full scale. TOFD's landmarks are often above its palette. */
const HIGHEST_SHARE = { pulseEcho: 1.05, tofd: 1.6 };
const LOWEST_RECTIFIED_SHARE = -0.03;
const GATE_REACH_PX = 7;
const GATE_END_SHARE = 0.025;

export class AScan extends EchoPane {
  isAlongScan = false;

  /** @param {EchoDisplay} display */
  constructor(display) {
    super(display, "A-scan", { extent: extentOf(display) });
    /** @type {Direction} */
    this.timeDirection = display.facts.section ? 0 : 1;
    this.zoomDirections = [this.timeDirection];
  }

  /** Takes up a new number of rows. */
  reframe() {
    this.view.frame = { extent: extentOf(this.display) };
  }

  /**
   * @param {number} row Of the picture.
   * @param {number} share Of the full scale.
   * @returns {Point}
   */
  #point(row, share) {
    return this.timeDirection === 0 ? [row, -share] : [share, row];
  }

  fetch() {
    const { scanId, cursor, processing } = this.display;
    this.picture.want(getAScan, scanId, cursor.column, processing);
  }

  /** The readings of the cursor need the trace even while another view is enlarged. */
  get isOnScreen() {
    return this.canvas.isConnected;
  }

  /**
   * Returns the amplitude in a row of the picture. It is NaN where there is no data, and null until
   * the cursor's own trace is here.
   * @param {number} row
   */
  amplitudeAt(row) {
    const trace = this.picture.isCurrent ? this.picture.value : null;
    if (!trace) {
      return null;
    }
    const code = trace.codes[Math.floor(row)] ?? NO_DATA_CODE;
    return code === NO_DATA_CODE ? Number.NaN : code * trace.step;
  }

  /**
   * Returns the strongest sample of these rows of the picture, or null if none is known.
   * @param {Span | null} rows
   */
  peakIn(rows) {
    let peak = null;
    for (let row = Math.floor(rows?.[0] ?? 0); row < (rows?.[1] ?? 0); row++) {
      const amplitude = Math.abs(this.amplitudeAt(row) ?? Number.NaN);
      if (amplitude > (peak?.amplitude ?? -1)) {
        peak = { row, amplitude };
      }
    }
    return peak;
  }

  subtitle() {
    const { gates, beam, facts } = this.display;
    const gate = gates.followed;
    const peak = gate && beam.track && this.peakIn(gate.rowsIn(beam.track));
    if (!(peak && beam.track)) {
      return "";
    }
    const depth = placeAt(beam.track, peak.row).depth.toFixed(1);
    return `gate ${gate.name}: ${amplitudeText(facts, peak.amplitude)} at ${depth} mm deep`;
  }

  cursorPoint() {
    return this.#point(this.display.cursorRowInPicture, 0);
  }

  rulers() {
    const { palette } = this.display;
    const time = this.display.rowRuler();
    const sign = this.timeDirection === 0 ? -1 : 1;
    const amplitude = {
      unit: this.display.facts.is_in_percent ? "%" : "",
      valueAt: (/** @type {number} */ share) => sign * share * palette.fullScale,
    };
    return sign < 0 ? { top: time, left: amplitude } : { top: amplitude, left: time };
  }

  /** @param {Tool} _tool */
  accepts(_tool) {
    return false;
  }

  /** @param {Point} pressedAt */
  startPointing(pressedAt) {
    const { display, timeDirection } = this;
    const drags = display.gates.all.map((gate) => this.#startGateDrag(gate, pressedAt));
    return (
      drags.find(Boolean) ??
      ((/** @type {Point} */ point) => display.moveCursorInPicture(point[timeDirection]))
    );
  }

  /**
   * Returns what drags the gate's end or its whole length, if that is where the pointer was pressed.
   * @param {Gate} gate
   * @param {Point} pressedAt
   */
  #startGateDrag(gate, [pressedRow, pressedY]) {
    const { track } = this.display.beam;
    const rows = track && gate.rowsIn(track);
    const [reachRows, reachShare] = this.view.zoom.map((zoom) => GATE_REACH_PX / zoom);
    if (!rows || Math.abs(pressedY + gate.share) > reachShare) {
      return null;
    }
    if (pressedRow < rows[0] - reachRows || pressedRow > rows[1] + reachRows) {
      return null;
    }
    const depthAt = (/** @type {number} */ row) => placeAt(track, row - 0.5).unfolded;
    const heldEnd = rows.findIndex((row) => Math.abs(row - pressedRow) <= reachRows);
    const [top, bottom] = gate.depths;
    return (/** @type {Point} */ [row]) => {
      const moved = depthAt(row) - depthAt(pressedRow);
      const other = heldEnd === 0 ? bottom : top;
      const ends = heldEnd < 0 ? [top + moved, bottom + moved] : [depthAt(row), other];
      this.display.gates.set(gate, [ends[0], ends[1]]);
    };
  }

  /** @param {Pen} pen */
  paintPicture(pen) {
    const { beam, palette, gates, cursorRowInPicture } = this.display;
    const { timeDirection } = this;
    const amplitudeDirection = timeDirection === 0 ? 1 : 0;
    this.paintLine(pen, this.lineAt(amplitudeDirection, 0), "line");
    for (const { row } of beam.track ? reflectionsOf(beam.track) : []) {
      this.paintLine(pen, this.lineAt(timeDirection, row), "quiet", { width: 0.5, dash: [4, 4] });
    }
    if (beam.reference) {
      const { rows, percent } = beam.reference;
      const curve = rows.map((row, knot) =>
        this.#point(row + 0.5, percent[knot] / palette.fullScale),
      );
      this.paintLine(pen, curve, "geometry", { width: 0.75, dash: [4, 4] });
    }
    this.paintLine(pen, this.lineAt(timeDirection, cursorRowInPicture), "cursor", CURSOR_LINE);
    const trace = this.picture.value;
    if (trace && trace.codes[0] !== NO_DATA_CODE) {
      const sharePerCode = trace.step / palette.fullScale;
      const points = Array.from(trace.codes, (code, row) =>
        this.#point(row + 0.5, code * sharePerCode),
      );
      this.paintLine(pen, points, "accent", { width: 1 });
    }
    for (const gate of gates.all) {
      this.#paintGate(pen, gate);
    }
    this.paintAbsence(pen);
  }

  /** Its cursor is under the trace, which it would hide, so it is part of the picture. */
  paintMoving() {}

  /**
   * @param {Pen} pen
   * @param {Gate} gate
   */
  #paintGate(pen, gate) {
    const { beam, gates } = this.display;
    const rows = beam.track && gate.rowsIn(beam.track);
    if (!rows) {
      return;
    }
    const style = { width: gate === gates.followed ? 2.5 : 1 };
    const bar = rows.map((row) => this.#point(row, gate.share));
    this.paintLine(pen, bar, gate.tint, style);
    for (const row of rows) {
      const end = [-1, 1].map((way) => this.#point(row, gate.share + way * GATE_END_SHARE));
      this.paintLine(pen, end, gate.tint, style);
    }
    const [screenX, screenY] = this.view.toScreen(bar[0]);
    writeCaption(pen, gate.name, [screenX + 6, screenY - 8], gate.tint);
  }
}

/**
 * @param {EchoDisplay} display
 * @returns {Box}
 */
function extentOf({ facts, rows }) {
  const highest = facts.is_palette_signed ? HIGHEST_SHARE.tofd : HIGHEST_SHARE.pulseEcho;
  const lowest = facts.is_rectified ? LOWEST_RECTIFIED_SHARE : -highest;
  return facts.section ? [0, -highest, rows.count, -lowest] : [lowest, 0, highest, rows.count];
}
