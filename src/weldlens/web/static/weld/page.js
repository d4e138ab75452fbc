// The page on which a weld is reviewed. It puts the parts together, and draws them all afresh
// whenever the review changes.

import { poll } from "../server/connection.js";
import { element, fill, toastError } from "../ui/dom.js";
import { listenForKeys, showKeys } from "../ui/keys.js";
import { button, dropDown, scrollToChosenRow } from "../ui/widgets.js";
import { Viewer } from "../viewer/viewer.js";
import { Actions } from "./actions.js";
import { Explanations } from "./explanations.js";
import { findingsPanel } from "./findings-panel.js";
import { recordPanel } from "./record-panel.js";
import { Review } from "./review.js";
import { shapesOf } from "./shapes.js";
import { weldShortcuts } from "./shortcuts.js";
import { Toolbar } from "./toolbar.js";

/** @import { Choice } from "../ui/widgets.js" */

const REFRESH_MS = 700;

class WeldPage {
  viewer = new Viewer();
  recordArea = element("aside");
  findingsArea = element("aside");
  beamArea = element("span.row");
  /**
   * This names the scan in the viewer and its settings.
   * @type {string | null}
   */
  #shownScan = null;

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
      onPick: (markId) => actions.choose(markId),
      onResize: (box) => actions.resize(box),
      onToolChange: () => this.toolbar.draw(),
    };
  }

  async draw() {
    const { review } = this;
    // The chosen mark may belong to another beam than the one that is shown.
    if (review.chosenMark) {
      review.scanIndex = review.chosenMark.edit.scan;
    }
    fill(this.recordArea, recordPanel(review));
    this.#drawFindings();
    this.#drawBeamList();
    await this.#showScan();
    this.toolbar.draw();
    this.viewer.redraw();
    // An explanation can take seconds, so nothing waits for it.
    this.explanations.showFor(review.chosenMark?.edit).catch(toastError);
  }

  #drawFindings() {
    const area = this.findingsArea;
    const scrollTop = area.querySelector(".calls")?.scrollTop ?? 0;
    fill(area, findingsPanel(this));
    area.querySelector(".calls")?.scrollTo(0, scrollTop);
    scrollToChosenRow(area);
  }

  #drawBeamList() {
    const { scans, scanIndex } = this.review;
    /** @type {Choice[]} */
    const beams = scans.map(({ name, calibration }, index) => {
      const angle = calibration.angle_deg;
      return [String(index), angle === undefined ? name : `${name} · ${angle}°`];
    });
    const list = dropDown("Beam", beams, String(scanIndex), (index) =>
      this.actions.showScan(Number(index)),
    );
    fill(this.beamArea, beams.length > 1 && list);
  }

  async #showScan() {
    const { shot, scanIndex } = this.review;
    if (shot?.state !== "ready") {
      this.#shownScan = null;
      this.viewer.shapes = [];
      this.viewer.close();
      return;
    }
    this.viewer.shapes = shapesOf(this.review);
    // New settings can change the scan's axes, so it is then opened again.
    const wanted = JSON.stringify([shot.id, scanIndex, shot.settings]);
    if (wanted !== this.#shownScan) {
      this.#shownScan = wanted;
      await this.viewer.open({ shotId: shot.id, index: scanIndex });
    }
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
  const shortcuts = weldShortcuts(page);
  listenForKeys(shortcuts, leaving);
  await page.draw();
  poll(REFRESH_MS, () => review.refreshWhileInspecting(), leaving);

  const keysButton = button("Keys", () => showKeys(shortcuts), { key: "?" });
  const stage = element(
    "div.stage",
    element("div.row", toolbar.element, element("span.grow"), page.beamArea),
    viewer.element,
    element("div.row.readout", viewer.readout, viewer.controls.elements(), keysButton),
  );
  return element("div.bench", page.recordArea, stage, page.findingsArea);
}
