// The buttons, sliders and keys of a radiograph.

import { element } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { zoomShortcuts } from "../viewer/input.js";
import { automaticWindow, levelAndWidth, windowAround } from "./greys.js";

/** @import { Shortcut } from "../ui/keys.js" */
/** @import { FilmDisplay } from "./display.js" */

/** An arrow key pans by this share of the canvas's width. */
const PAN_STEP = 0.7;
/** From its middle to its end, the width slider doubles the window so many times. */
const WIDTH_DOUBLINGS = 6;

export class FilmControls {
  #film;
  /** Each slider runs from -1 to 1, and at 0 gives the window with which the scan opened. */
  #levelSlider = this.#slider("Level");
  #widthSlider = this.#slider("Width");
  #invertButton = button("Invert", () => this.#invert(), { key: "I" });

  /** @param {FilmDisplay} film */
  constructor(film) {
    this.#film = film;
  }

  elements() {
    return [
      button("Fit", () => this.#film.view.fit(), { key: "F" }),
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
    const { view } = this.#film;
    return [
      { key: "F", help: "Fit the scan", action: () => view.fit() },
      { key: "I", help: "Invert", action: () => this.#invert() },
      {
        key: "A",
        help: "Window what is in view (or drag with the right button)",
        action: () => this.#windowWhatIsInView(),
      },
      ...zoomShortcuts((factor) => view.zoomBy(factor)),
      { key: "ArrowRight", help: "Pan along", action: () => view.panAlong(PAN_STEP) },
      { key: "ArrowLeft", help: "Pan back", action: () => view.panAlong(-PAN_STEP) },
    ];
  }

  /** Moves the sliders to match the scan's present window. */
  showWindow() {
    const { facts, greys, viewer } = this.#film;
    const initial = levelAndWidth(facts.window);
    const present = levelAndWidth(greys.window);
    this.#levelSlider.valueAsNumber = (present.level - initial.level) / initial.width;
    this.#widthSlider.valueAsNumber = Math.log2(present.width / initial.width) / WIDTH_DOUBLINGS;
    this.#invertButton.ariaPressed = String(viewer.isInverted);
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
    const initial = levelAndWidth(this.#film.facts.window);
    const level = initial.level + this.#levelSlider.valueAsNumber * initial.width;
    const width = initial.width * 2 ** (WIDTH_DOUBLINGS * this.#widthSlider.valueAsNumber);
    this.#film.setWindow(windowAround(level, width));
  }

  #invert() {
    const film = this.#film;
    film.viewer.isInverted = !film.viewer.isInverted;
    film.setWindow(film.greys.window);
  }

  #windowWhatIsInView() {
    const film = this.#film;
    const span = automaticWindow(film.tiles, film.view.visibleBox());
    if (span) {
      film.setWindow(span);
    }
  }
}
