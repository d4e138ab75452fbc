// The tools and switches above the scan.

import { element, fill, toast } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { scanBoxOf } from "./review.js";
import { askForScale, recalibrate } from "./shot-dialogs.js";

/** @import { Box } from "../server/replies.js" */
/** @import { Tool, Viewer } from "../viewer/viewer.js" */
/** @import { Actions } from "./actions.js" */
/** @import { Explanations } from "./explanations.js" */
/** @import { Review } from "./review.js" */

export class Toolbar {
  element = element("span.row");
  #review;
  #viewer;
  #actions;
  #explanations;

  /**
   * @param {{review: Review, viewer: Viewer, actions: Actions, explanations: Explanations}} page
   */
  constructor({ review, viewer, actions, explanations }) {
    this.#review = review;
    this.#viewer = viewer;
    this.#actions = actions;
    this.#explanations = explanations;
  }

  draw() {
    const traits = this.#review.scan?.traits;
    const { measuredLine, showsOverlays } = this.#viewer;
    const { explainer } = this.#explanations;
    fill(
      this.element,
      this.#toolButton("Draw", "D", () => this.toggleDraw()),
      this.#toolButton("Measure", "M", () => this.toggleMeasure()),
      traits?.is_ultrasound && this.#toolButton("Tips", "T", () => this.toggleTips()),
      traits?.has_lateral_wave && this.#toolButton("Landmarks", "L", () => this.toggleLandmarks()),
      measuredLine && button("Set scale", () => this.setScale(), { key: "K" }),
      button("Overlays", () => this.toggleOverlays(), { key: "O", "aria-pressed": showsOverlays }),
      button(explainer ? `Explain: ${explainer}` : "Explain", () => this.nextExplainer(), {
        key: "E",
        "aria-pressed": explainer !== null,
      }),
    );
  }

  toggleDraw() {
    this.#review.requireEditable();
    this.#toggleForOneDrag({
      name: "Draw",
      draws: "box",
      hint: "Drag a box round the flaw.",
      onDrawn: (box) => this.#actions.drawMark(box),
    });
  }

  toggleResize() {
    return this.#toggleForChosenMark({
      name: "Resize",
      draws: "box",
      hint: "Drag its new box.",
      onDrawn: (box) => this.#actions.resize(box),
    });
  }

  toggleTips() {
    return this.#toggleForChosenMark({
      name: "Tips",
      draws: "rows",
      hint: "In the B-scan, drag from its upper tip to its lower tip.",
      onDrawn: (box) => this.#actions.placeTips(box),
    });
  }

  toggleLandmarks() {
    this.#review.requireEditable();
    this.#toggleForOneDrag({
      name: "Landmarks",
      draws: "rows",
      hint: "Drag from the lateral wave to the back wall.",
      onDrawn: (box) => this.#saveLandmarks(box),
    });
  }

  toggleMeasure() {
    this.#toggle({ name: "Measure", draws: "line" });
  }

  setScale() {
    this.#review.requireEditable();
    const { measuredLine } = this.#viewer;
    if (measuredLine) {
      askForScale(this.#review, measuredLine);
    } else {
      toast("Measure a known length first: press M.");
    }
  }

  toggleOverlays() {
    this.#viewer.showsOverlays = !this.#viewer.showsOverlays;
    return this.#review.onChange();
  }

  nextExplainer() {
    this.#explanations.nextExplainer();
    return this.#review.onChange();
  }

  /**
   * @param {string} name
   * @param {string} key
   * @param {() => void} toggle
   */
  #toolButton(name, key, toggle) {
    return button(name, toggle, { key, "aria-pressed": this.#viewer.tool?.name === name });
  }

  /**
   * Takes a tool up, or puts it down if it is the one in hand.
   * @param {Tool} tool
   */
  #toggle(tool) {
    this.#viewer.setTool(this.#viewer.tool?.name === tool.name ? null : tool);
  }

  /**
   * Toggles a tool that is put down again as soon as it has been used.
   * @param {Tool} tool
   */
  #toggleForOneDrag(tool) {
    this.#toggle({
      ...tool,
      onDrawn: (box) => {
        this.#viewer.setTool(null);
        return tool.onDrawn?.(box);
      },
    });
  }

  /**
   * Toggles a tool that changes the chosen mark, and shows the beam that lists that mark.
   * @param {Tool} tool
   */
  #toggleForChosenMark(tool) {
    const changes = scanBoxOf(this.#review.requireEditableMark());
    this.#toggleForOneDrag({ ...tool, changes });
    return changes.scan !== this.#review.scanIndex && this.#actions.showScan(changes.scan);
  }

  /** @param {Box} box */
  #saveLandmarks([, top, , bottom]) {
    // A row's centre lies half a pixel below its upper edge.
    const calibration = { lateral_wave_row: Math.max(top - 0.5, 0), back_wall_row: bottom - 0.5 };
    return recalibrate(this.#review, { calibration });
  }
}
