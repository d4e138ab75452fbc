// The linked views of one sweep, and the one cursor that they all show: a beam, a position and a
// time. Echoes that cannot be placed in the weld get only a B-scan and an A-scan.

import { getEchoBox, getPeak, getStrongest } from "../server/routes.js";
import { element } from "../ui/dom.js";
import { axisRuler, axisValue } from "../viewer/units.js";
import { BOTH_DIRECTIONS, clamp, linkViews, middleOf } from "../viewer/view.js";
import { AScan } from "./a-scan.js";
import { BScan } from "./b-scan.js";
import { CScan } from "./c-scan.js";
import { EchoControls, GAIN_RANGE_DB } from "./controls.js";
import { Gates } from "./gates.js";
import { lookUp, PictureRows, placeAt } from "./lookup.js";
import { Palette } from "./palette.js";
import { cursorText } from "./readings.js";
import { SScan } from "./s-scan.js";

/** @import { Box, SamplePlace, Span, SweepFacts } from "../server/replies.js" */
/** @import { Processing, ScanId } from "../server/routes.js" */
/** @import { Ruler } from "../viewer/paint-rulers.js" */
/** @import { ScanBox, Viewer } from "../viewer/viewer.js" */
/** @import { EchoPane } from "./echo-pane.js" */

export class EchoDisplay {
  /** @type {Processing} */
  processing = { straightened: false, without_lateral_wave: false, wall_only: false };

  /**
   * @param {Viewer} viewer
   * @param {ScanId} id
   * @param {SweepFacts} facts
   */
  constructor(viewer, id, facts) {
    const { section, shape, tofd } = facts;
    this.viewer = viewer;
    this.facts = facts;
    /** @type {ScanId} */
    this.sweepId = { shotId: id.shotId, index: facts.beams[0].scan };
    this.palette = new Palette(facts);
    this.rows = new PictureRows(shape[0], tofd, this.processing);
    this.gates = new Gates(section?.gates ?? [], () => this.#settingsChanged());
    this.hasHyperbola = Boolean(tofd?.depth_mm && facts.beams[0].axes.columns);
    this.showsHyperbola = this.hasHyperbola;
    /** @type {SamplePlace} */
    this.cursor = { scan: id.index, column: shape[1] >> 1, row: this.#firstRow(id.index) };

    /** @type {AScan} */
    this.aScan = new AScan(this);
    /** @type {BScan} */
    this.bScan = new BScan(this);
    /** @type {EchoPane[]} */
    this.panes = [this.bScan, this.aScan];
    linkViews([this.bScan.view, 1], [this.aScan.view, this.aScan.timeDirection]);
    if (section) {
      const cScan = new CScan(this, section);
      linkViews([this.bScan.view, 0], [cScan.view, 0]);
      this.panes.push(new SScan(this, section), cScan);
    }
    const views = this.panes.map((pane) => pane.element);
    this.element = element(section ? "div.echoes.placed" : "div.echoes", views, this.palette.bar);
    /** @type {EchoControls} */
    this.controls = new EchoControls(this);
    this.controls.refresh();
  }

  /**
   * The cursor starts in the middle of the gate, or of the wall.
   * @param {number} scan
   */
  #firstRow(scan) {
    const { track } = this.beamOf(scan);
    const { tofd, shape } = this.facts;
    const gated = track && this.gates.followed?.rowsIn(track);
    const wallMiddle = tofd?.wall_rows[tofd.wall_rows.length >> 1];
    return Math.floor(gated ? (gated[0] + gated[1]) / 2 : (wallMiddle ?? shape[0] / 2));
  }

  /** @returns {ScanId} */
  get scanId() {
    return { shotId: this.sweepId.shotId, index: this.cursor.scan };
  }

  /** @param {number} scan */
  beamOf(scan) {
    return this.facts.beams[scan - this.facts.beams[0].scan];
  }

  get beam() {
    return this.beamOf(this.cursor.scan);
  }

  /** In a blind trial the cursor stays in the beam that is being marked. */
  get changesBeam() {
    return Boolean(this.viewer.listeners.onScanChange);
  }

  get cursorPlace() {
    const { track } = this.beam;
    return track && placeAt(track, this.cursor.row);
  }

  /** The reference level at the cursor, if there is one. */
  get cursorReference() {
    const { reference } = this.beam;
    const isKnown = reference && this.cursor.row <= reference.rows[reference.rows.length - 1];
    return isKnown ? lookUp(reference.rows, reference.percent, this.cursor.row) : null;
  }

  get cursorLag() {
    return this.rows.lagOver([this.cursor.column, this.cursor.column + 1]);
  }

  /** The row of a TOFD scan from which the cursor's depth is measured. */
  get cursorDepthRow() {
    return this.cursor.row + 0.5 - (this.facts.tofd?.depth_lag[this.cursor.column] ?? 0);
  }

  get cursorRowInPicture() {
    return this.rows.toPicture(this.cursor.row + 0.5, this.cursorLag);
  }

  /**
   * Returns the ruler of the rows of the B-scan and the A-scan. It gives depths if it can.
   * @returns {Ruler}
   */
  rowRuler() {
    const { beam, rows } = this;
    const { track } = beam;
    if (track) {
      return { unit: "mm", valueAt: (row) => lookUp(track.rows, track.depth_mm, row - 0.5) };
    }
    if (this.processing.wall_only && this.facts.tofd?.depth_mm) {
      return { unit: "mm", valueAt: (row) => rows.depthAt(rows.toScan(row, 0)) ?? 0 };
    }
    return {
      ...axisRuler(beam.axes.rows),
      valueAt: (row) => axisValue(beam.axes.rows, rows.toScan(row, 0)),
    };
  }

  /** @param {number} index */
  holds(index) {
    return this.beamOf(index) !== undefined;
  }

  /** @param {number} index */
  showScan(index) {
    if (index !== this.cursor.scan) {
      this.moveCursor({ scan: index });
    }
  }

  /** @param {SamplePlace} place */
  #placeCursor({ scan, column, row }) {
    const [rows, columns] = this.facts.shape;
    const isNewBeam = scan !== this.cursor.scan;
    this.cursor = { scan, column: clamp(column, 0, columns - 1), row: clamp(row, 0, rows - 1) };
    if (isNewBeam) {
      this.viewer.listeners.onScanChange?.(scan);
    }
  }

  /** @param {Partial<SamplePlace>} changes */
  moveCursor(changes) {
    // A search may end after the viewer has gone on to another scan.
    if (this.viewer.display !== this) {
      return;
    }
    this.#placeCursor({ ...this.cursor, ...changes });
    for (const pane of this.panes) {
      const panning = BOTH_DIRECTIONS.filter((own) => !pane.growingDirections.includes(own));
      pane.view.reveal(pane.cursorPoint(), panning, { grows: false });
      // The pictures are sent for now, and not a frame later.
      if (pane.isOnScreen) {
        pane.fetch();
      }
    }
    // Each of the others is painted afresh when its new picture arrives.
    this.viewer.redraw([this.aScan]);
  }

  /**
   * @param {number} pictureRow
   * @param {number} [scanX]
   */
  moveCursorInPicture(pictureRow, scanX = this.cursor.column) {
    const column = Math.floor(scanX);
    const row = this.rows.toScan(pictureRow, this.rows.lagOver([column, column + 1]));
    this.moveCursor({ column, row: Math.floor(row) });
  }

  /**
   * Brings a mark into view, and puts the cursor on its peak.
   * @param {ScanBox} mark
   */
  async focusOn({ scan, box }) {
    if (!this.holds(scan)) {
      return;
    }
    const [column, row] = middleOf(box).map(Math.floor);
    const growing = this.panes.filter((pane) => pane.growingDirections.length > 0);
    for (const pane of growing) {
      pane.view.fit();
    }
    this.bScan.focusOn(box);
    this.#placeCursor({ scan, column, row });
    for (const pane of growing) {
      pane.view.reveal(pane.cursorPoint(), pane.growingDirections, { grows: true });
    }
    this.viewer.redraw();
    const { cursor } = this;
    const peak = await getPeak(this.scanId, box);
    if (this.cursor === cursor) {
      this.moveCursor(peak);
    }
  }

  /**
   * Puts the cursor on the strongest echo in a part of the weld, and returns that echo.
   * @param {Span} columns
   * @param {Box} box In offsets and unfolded depths.
   */
  async goToStrongest(columns, box) {
    const peak = await getStrongest(this.sweepId, columns, box);
    const echo = await getEchoBox(this.sweepId.shotId, peak);
    if (this.viewer.display !== this) {
      throw new Error("Another scan was opened, so nothing was marked.");
    }
    this.moveCursor(peak);
    return echo;
  }

  /** Shows the weld, or if that is what is shown, all that the beams reach. */
  fit() {
    const all = this.panes.every((pane) => pane.view.isHome);
    for (const pane of this.panes) {
      pane.view.fit({ all });
    }
  }

  /** @param {number} factor */
  zoomAlong(factor) {
    this.bScan.view.zoomBy(factor, this.bScan.cursorPoint(), [0]);
  }

  /** @param {number} gainDb */
  setGain(gainDb) {
    const { lowest, highest } = GAIN_RANGE_DB;
    this.palette.gainDb = Math.round(clamp(gainDb, lowest, highest) * 10) / 10;
    this.#settingsChanged();
  }

  invert() {
    this.palette.isInverted = !this.palette.isInverted;
    this.#settingsChanged();
  }

  toggleHyperbola() {
    this.showsHyperbola = !this.showsHyperbola;
    this.#settingsChanged();
  }

  /** @param {keyof Processing} step */
  toggleProcessing(step) {
    this.processing = { ...this.processing, [step]: !this.processing[step] };
    this.rows = new PictureRows(this.facts.shape[0], this.facts.tofd, this.processing);
    if (step === "wall_only") {
      // The old pictures are of other rows.
      this.aScan.picture.value = null;
      this.bScan.picture.value = null;
      this.viewer.measured = null;
      this.aScan.reframe();
      this.bScan.reframe();
    }
    this.#settingsChanged();
  }

  #settingsChanged() {
    this.controls.refresh();
    this.viewer.redraw();
  }

  readings() {
    return cursorText(this, this.aScan.amplitudeAt(this.cursorRowInPicture));
  }

  paint() {
    for (const pane of this.panes) {
      pane.paint();
    }
    this.palette.paintBar(this.cursorReference);
  }
}
