// The page on which a weld is reviewed. It puts the parts together, and draws them all afresh
// whenever the review changes.

import { EchoDisplay } from "../echoes/display.js";
import { poll } from "../server/connection.js";
import { listReflectors } from "../server/routes.js";
import { element, fill, toastError } from "../ui/dom.js";
import { listenForKeys, showKeys } from "../ui/keys.js";
import { button, dropDown } from "../ui/widgets.js";
import { Viewer } from "../viewer/viewer.js";
import { Actions } from "./actions.js";
import { Explanations } from "./explanations.js";
import { FindingsPanel } from "./findings-panel.js";
import { recordPanel } from "./record-panel.js";
import { Review } from "./review.js";
import { placedShapesOf, shapesOf } from "./shapes.js";
import { weldShortcuts } from "./shortcuts.js";
import { Toolbar } from "./toolbar.js";

/** @import { Reflector } from "../server/replies.js" */
/** @import { Choice } from "../ui/widgets.js" */

const REFRESH_MS = 700;

class WeldPage {
  viewer = new Viewer();
  recordArea = element("aside");
  findings = new FindingsPanel();
  beamArea = element("span.row");
  /** @type {HTMLSelectElement | null} */
  #beamList = null;
  /**
   * Where the shown sweep has each mark. `name` names the sweep and the marks that were asked for.
   * @type {{name: string, list: Reflector[]}}
   */
  #reflectors = { name: "", list: [] };

  /** @param {Review} review */
  constructor(review) {
    const { viewer } = this;
    const actions = new Actions(review, viewer);
    const explanations = new Explanations(viewer);
    this.review = review;
    this.actions = actions;
    this.explanations = explanations;
    this.toolbar = new Toolbar({ review, viewer, actions, explanations });
    review.onChange = () => this.draw();
    viewer.listeners = {
      onPick: (markId) => markId !== review.chosenMarkId && actions.choose(markId),
      onResize: (box) => actions.resize(box),
      onToolChange: () => this.toolbar.draw(),
      onScanChange: (index) => {
        review.scanIndex = index;
        viewer.shapes = shapesOf(review);
        if (this.#beamList) {
          this.#beamList.value = String(index);
        }
      },
    };
  }

  async draw() {
    const { review } = this;
    fill(this.recordArea, recordPanel(review));
    this.findings.draw(this);
    this.#drawBeamList();
    this.toolbar.draw();
    await this.#showScan();
    this.viewer.redraw();
    // Nothing waits for these. An explanation can take seconds.
    this.#showReflectors().catch(toastError);
    this.explanations.showFor(review.chosenMark?.edit).catch(toastError);
  }

  #drawBeamList() {
    const { scans, scan, scanIndex } = this.review;
    /** @type {Choice[]} */
    const sweeps = [];
    /** @type {Choice[]} */
    const beams = [];
    for (const [index, { name, sweep, sweep_name, calibration }] of scans.entries()) {
      if (index === sweep) {
        sweeps.push([String(index), sweep_name]);
      }
      if (sweep === scan?.sweep) {
        const angle = calibration.angle_deg;
        beams.push([String(index), angle === undefined ? name : `${name} · ${angle}°`]);
      }
    }
    const show = (/** @type {string} */ index) => {
      // A list that kept the focus would keep the keys too.
      for (const list of this.beamArea.querySelectorAll("select")) {
        list.blur();
      }
      return this.actions.showScan(Number(index));
    };
    this.#beamList = beams.length > 1 ? dropDown("Beam", beams, String(scanIndex), show) : null;
    fill(
      this.beamArea,
      sweeps.length > 1 && dropDown("Group or frame", sweeps, String(scan?.sweep), show),
      this.#beamList,
    );
  }

  async #showScan() {
    const { shot, scanIndex } = this.review;
    if (shot?.state !== "ready") {
      this.viewer.shapes = [];
      this.viewer.close();
      return;
    }
    this.viewer.shapes = shapesOf(this.review);
    // New settings can change the scan's axes, so it is then opened again.
    await this.viewer.open({ shotId: shot.id, index: scanIndex }, JSON.stringify(shot.settings));
  }

  async #showReflectors() {
    const { review, viewer } = this;
    const { shot, scan, marks } = review;
    const isPlaced = viewer.display instanceof EchoDisplay && viewer.display.facts.section;
    const boxes = marks.map(({ found }) => [found.number, found.box]);
    const name = isPlaced ? JSON.stringify([shot?.id, shot?.settings, scan?.sweep, boxes]) : "";
    if (name !== this.#reflectors.name) {
      const asked = { name, list: /** @type {Reflector[]} */ ([]) };
      this.#reflectors = asked;
      viewer.placedShapes = [];
      if (isPlaced && shot) {
        asked.list = await listReflectors({ shotId: shot.id, index: review.scanIndex });
      }
    }
    viewer.placedShapes = placedShapesOf(review, this.#reflectors.list);
    viewer.redraw();
  }
}

/**
 * @param {AbortSignal} leaving
 * @param {string} weldId
 */
export async function render(leaving, weldId) {
  const review = await Review.open(weldId);
  const page = new WeldPage(review);
  const { viewer, toolbar } = page;
  const shortcuts = () => weldShortcuts(page);
  listenForKeys(shortcuts, leaving);
  // A large scan from an earlier version takes a while to prepare, so the page does not wait for it.
  page.draw().catch(toastError);
  poll(REFRESH_MS, () => review.refreshWhileInspecting(), leaving);

  const keysButton = button("Keys", () => showKeys(shortcuts()), { key: "?" });
  const stage = element(
    "div.stage",
    element("div.row", toolbar.element, element("span.grow"), page.beamArea),
    viewer.element,
    element("div.row.readout", viewer.readout, viewer.controls, keysButton),
  );
  return element("div.bench", page.recordArea, stage, page.findings.element);
}
