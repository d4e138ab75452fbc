// Shows one scan at a time, as a radiograph or as the linked views of ultrasound. This module holds
// what both kinds share. After changing a field that is shown, such as `shapes`, call `redraw`.

import { EchoDisplay } from "../echoes/display.js";
import { FilmDisplay } from "../film/display.js";
import { getPictureFacts } from "../server/routes.js";
import { element, fill, messageOf } from "../ui/dom.js";

/** @import { PlacedShape } from "../echoes/echo-pane.js" */
/** @import { Box, Point } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */
/** @import { Shortcut } from "../ui/keys.js" */
/** @import { HeatMap, Shape } from "./paint-overlays.js" */
/** @import { Pane } from "./pane.js" */

/**
 * @typedef {[start: Point, end: Point]} Line In the coordinates of its pane.
 * @typedef {{scan: number, box: Box}} ScanBox A box in the pixels of one of the shot's scans.
 *
 * @typedef {object} Tool What a drag with the left button means.
 * @property {"box" | "line" | "rows"} draws A line is measured, and stays on the picture.
 * @property {(box: Box) => unknown} [onDrawn] The box is in the pixels of the scan that is shown.
 * @property {ScanBox} [changes] The mark that it changes. The box is then of that mark's scan.
 * @property {string} [name]
 * @property {string} [hint] It is shown in place of the readout.
 */

/**
 * @typedef {object} ViewerListeners
 * @property {(id: string | null) => unknown} [onPick] A shape was clicked, or the scan beside them.
 * @property {(box: Box) => unknown} [onResize] A corner of the chosen shape was dragged.
 * @property {() => void} [onToolChange]
 * @property {(index: number) => void} [onScanChange] The cursor went to another beam. Without this
 *   listener, it stays in the beam that was opened.
 */

const MOST_SWEEPS_KEPT = 8;

export class Viewer {
  element = element("div.glass");
  #readings = new Text();
  readout = element(
    "span.grow.readings",
    { role: "status", "aria-label": "Readings" },
    this.#readings,
  );
  controls = element("span.row");
  /** @type {ViewerListeners} */
  listeners = {};

  /** @type {FilmDisplay | EchoDisplay | null} */
  display = null;
  /**
   * In the pixels of the scan that is shown.
   * @type {Shape[]}
   */
  shapes = [];
  /** @type {PlacedShape[]} */
  placedShapes = [];
  /** @type {HeatMap | null} */
  heatMap = null;
  /** @type {{pane: Pane, line: Line} | null} */
  measured = null;
  /** @type {Tool | null} */
  tool = null;
  showsOverlays = true;
  isInverted = false;

  /** This names the shot that is shown, and its settings. */
  #source = "";
  /**
   * The scan that was asked for last, while it is on its way.
   * @type {{name: string, done: Promise<void>} | null}
   */
  #opening = null;
  /**
   * Those of the shot that were shown, so that each keeps its gain, its gates and its cursor.
   * @type {EchoDisplay[]}
   */
  #sweeps = [];
  #isRedrawDue = false;

  /** The measured line, if it can give the scale along the scan. */
  get measuredLine() {
    return this.measured?.pane.isAlongScan ? this.measured.line : null;
  }

  /**
   * Opens a scan. Another beam of the same sweep only moves the cursor.
   * @param {ScanId} id
   * @param {string} settings With other settings, the scan is fetched again.
   */
  async open(id, settings = "") {
    const source = `${id.shotId} ${settings}`;
    if (source !== this.#source) {
      this.close();
      this.#source = source;
    }
    const kept = [this.display, ...this.#sweeps].find((display) => display?.holds(id.index));
    if (kept) {
      this.#opening = null;
      if (kept !== this.display) {
        this.#show(kept);
      }
      kept.showScan(id.index);
      return;
    }
    const name = `${source} ${id.index}`;
    if (this.#opening?.name !== name) {
      this.#opening = { name, done: this.#load(id, name) };
    }
    await this.#opening.done;
  }

  /**
   * @param {ScanId} id
   * @param {string} name
   */
  async #load(id, name) {
    const before = this.display;
    // The marks are already those of the new scan, so the old picture must not stay under them.
    this.#show(null, "Preparing the scan…");
    const facts = await getPictureFacts(id).catch((error) => messageOf(error));
    if (this.#opening?.name !== name) {
      return;
    }
    this.#opening = null;
    if (typeof facts === "string") {
      this.#show(null, `The scan cannot be shown. ${facts}`);
    } else if (facts.kind === "film") {
      this.#show(new FilmDisplay(this, id, facts, before instanceof FilmDisplay ? before : null));
    } else {
      const display = new EchoDisplay(this, id, facts);
      this.#sweeps = [...this.#sweeps, display].slice(-MOST_SWEEPS_KEPT);
      this.#show(display);
    }
  }

  /** @param {FilmDisplay | EchoDisplay | null} display */
  #show(display, message = "") {
    this.display = display;
    this.measured = null;
    fill(this.element, display?.element ?? element("p.quiet", message));
    fill(this.controls, display?.controls.elements());
    for (const pane of display?.panes ?? []) {
      pane.view.measure();
    }
    this.redraw();
    display?.paint();
  }

  close() {
    this.#source = "";
    this.#sweeps = [];
    this.#opening = null;
    this.#show(null);
  }

  /** @param {Tool | null} tool */
  setTool(tool) {
    this.tool = tool;
    this.measured = null;
    for (const pane of this.display?.panes ?? []) {
      pane.pointer.drag = null;
    }
    this.listeners.onToolChange?.();
    this.redraw();
  }

  /**
   * The keys of what is shown now.
   * @returns {Shortcut[]}
   */
  shortcuts() {
    return [
      ...(this.display?.controls.shortcuts() ?? []),
      { key: "Escape", help: "Put the tool down", action: () => this.setTool(null) },
    ];
  }

  /**
   * Paints at the next frame, once, however often this is called before then.
   * @param {Pane[]} stale In the other panes, only a cursor or a sketch can have changed.
   */
  redraw(stale = this.display?.panes ?? []) {
    for (const pane of stale) {
      pane.isStale = true;
    }
    if (this.#isRedrawDue) {
      return;
    }
    this.#isRedrawDue = true;
    requestAnimationFrame(() => {
      this.#isRedrawDue = false;
      this.display?.paint();
      const readings = this.tool?.hint ?? this.display?.readings() ?? "";
      if (readings !== this.#readings.data) {
        this.#readings.data = readings;
      }
    });
  }
}
