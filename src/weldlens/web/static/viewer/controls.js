// The buttons, sliders and keys that every viewer has. They do nothing while no scan is open.

import { element } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { automaticWindow, levelAndWidth, windowAround } from "./greys.js";

/** @import { Shortcut } from "../ui/keys.js" */
/** @import { OpenScan, Viewer } from "./viewer.js" */

const ZOOM_STEP = 1.5;
/** An arrow key pans by this share of the canvas's width. */
const PAN_STEP = 0.7;
/** From its middle to its end, the width slider doubles the window so many times. */
const WIDTH_DOUBLINGS = 6;

export class Controls {
  #viewer;
  /** Each slider runs from -1 to 1, and at 0 gives the window with which the scan opened. */
  #levelSlider = this.#slider("Level");
  #widthSlider = this.#slider("Width");
  #invertButton = button("Invert", () => this.#invert(), { key: "I" });

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  elements() {
    return [
      button("Fit", () => this.#view?.fit(), { key: "F" }),
      this.#invertButton,
      button("Auto", () => this.#windowWhatIsInView(), {
        key: "A",
        title: "Window what is in view",
      }),
      element("label", "Level", this.#levelSlider),
      element("label", "Width", this.#widthSlider),
    ];
  }

  /** @returns {Shortcut[]} */
  shortcuts() {
    const zoomIn = () => this.#view?.zoomBy(ZOOM_STEP);
    return [
      { key: "F", help: "Fit the scan", action: () => this.#view?.fit() },
      { key: "I", help: "Invert", action: () => this.#invert() },
      {
        key: "A",
        help: "Window what is in view (or drag with the right button)",
        action: () => this.#windowWhatIsInView(),
      },
      { key: "+", help: "Zoom in (or the wheel)", action: zoomIn },
      { key: "=", action: zoomIn },
      { key: "-", help: "Zoom out", action: () => this.#view?.zoomBy(1 / ZOOM_STEP) },
      { key: "ArrowRight", help: "Pan along", action: () => this.#view?.panAlong(PAN_STEP) },
      { key: "ArrowLeft", help: "Pan back", action: () => this.#view?.panAlong(-PAN_STEP) },
      { key: "Escape", help: "Put the tool down", action: () => this.#viewer.setTool(null) },
    ];
  }

  /**
   * Moves the sliders to match the scan's present window.
   * @param {OpenScan} scan
   */
  showWindow({ facts, greys }) {
    const initial = levelAndWidth(facts.window);
    const present = levelAndWidth(greys.window);
    this.#levelSlider.valueAsNumber = (present.level - initial.level) / initial.width;
    this.#widthSlider.valueAsNumber = Math.log2(present.width / initial.width) / WIDTH_DOUBLINGS;
  }

  get #view() {
    return this.#viewer.scan?.view;
  }

  /** @param {string} label */
  #slider(label) {
    return element("input", {
      type: "range",
      min: "-1",
      max: "1",
      step: "0.005",
      value: "0",
      "aria-label": label,
      oninput: () => this.#applySliders(),
    });
  }

  #applySliders() {
    const { scan } = this.#viewer;
    if (!scan) {
      return;
    }
    const initial = levelAndWidth(scan.facts.window);
    const level = initial.level + this.#levelSlider.valueAsNumber * initial.width;
    const width = initial.width * 2 ** (WIDTH_DOUBLINGS * this.#widthSlider.valueAsNumber);
    this.#viewer.setWindow(windowAround(level, width));
  }

  #invert() {
    const viewer = this.#viewer;
    viewer.isInverted = !viewer.isInverted;
    this.#invertButton.ariaPressed = String(viewer.isInverted);
    if (viewer.scan) {
      viewer.setWindow(viewer.scan.greys.window);
    }
  }

  #windowWhatIsInView() {
    const { scan } = this.#viewer;
    const span = scan && automaticWindow(scan.tiles, scan.view.visibleBox());
    if (span) {
      this.#viewer.setWindow(span);
    }
  }
}
