// The buttons and keys of the linked views.

import { element } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { zoomShortcuts } from "../viewer/input.js";
import { spanOf } from "../viewer/view.js";

/** @import { Processing } from "../server/routes.js" */
/** @import { Shortcut } from "../ui/keys.js" */
/** @import { EchoDisplay } from "./display.js" */

/**
 * @typedef {object} Switch A button with a key.
 * @property {string} name
 * @property {string} key
 * @property {string} help
 * @property {() => unknown} action
 * @property {() => boolean} [isOn]
 */

export const GAIN_RANGE_DB = { lowest: -20, highest: 40 };
const GAIN_STEP_DB = 2;
/** With Shift, an arrow key moves the cursor by this many samples. */
const LONG_STEP = 10;
/** Automatic gain brings an echo to this share of the full scale, as is usual. */
const AUTOMATIC_SHARE = 0.8;
/** It takes the strongest echo within this share of the A-scan's length from the cursor. */
const AUTOMATIC_REACH = 0.02;

export class EchoControls {
  #display;
  #gainSlider = element("input", {
    type: "range",
    min: String(GAIN_RANGE_DB.lowest),
    max: String(GAIN_RANGE_DB.highest),
    step: "0.1",
    "aria-label": "Soft gain",
    oninput: () => this.#display.setGain(this.#gainSlider.valueAsNumber),
  });
  #gainText = element("output");
  #gateButton = button("Gate", () => this.#display.gates.followNext(), {
    key: "G",
    title: "Have the C-scan follow the other gate",
  });
  #gateEnds = ["Gate start", "Gate end"].map((label) =>
    element("input", {
      type: "number",
      step: "0.1",
      "aria-label": label,
      title: "In mm of depth, counted on through each leg",
      onchange: () => this.#applyGateEnds(),
    }),
  );
  #switches;

  /** @param {EchoDisplay} display */
  constructor(display) {
    this.#display = display;
    this.#switches = this.#listSwitches().map((own) => ({
      ...own,
      element: button(own.name, own.action, { key: own.key, title: own.help }),
    }));
  }

  /** @returns {Switch[]} */
  #listSwitches() {
    const display = this.#display;
    const { tofd, is_palette_signed } = display.facts;
    const processing = (/** @type {keyof Processing} */ step) => ({
      action: () => display.toggleProcessing(step),
      isOn: () => display.processing[step],
    });
    const switches = [
      {
        name: "Fit",
        key: "F",
        help: "Fit the weld, or again to fit all",
        action: () => display.fit(),
      },
      {
        name: "Auto",
        key: "A",
        help: "Set the gain that puts the echo at the cursor at 80 %",
        action: () => this.#setAutomaticGain(),
      },
      is_palette_signed && {
        name: "Invert",
        key: "I",
        help: "Swap black and white",
        action: () => display.invert(),
        isOn: () => display.palette.isInverted,
      },
      tofd && { name: "Straighten", key: "H", help: "Straighten", ...processing("straightened") },
      tofd && {
        name: "No lateral wave",
        key: "V",
        help: "Remove the lateral wave",
        ...processing("without_lateral_wave"),
      },
      tofd && {
        name: tofd.depth_mm ? "By depth" : "Wall only",
        key: "B",
        help: "Fill the picture with the wall",
        ...processing("wall_only"),
      },
      display.hasHyperbola && {
        name: "Hyperbola",
        key: "Y",
        help: "Show the arc of a point at the cursor",
        action: () => display.toggleHyperbola(),
        isOn: () => display.showsHyperbola,
      },
    ];
    return switches.flatMap((own) => own || []);
  }

  elements() {
    const [start, end] = this.#gateEnds;
    return [
      this.#switches.map((own) => own.element),
      element("label", "Gain", this.#gainSlider, this.#gainText),
      this.#display.gates.followed && [this.#gateButton, start, "to", end, "mm"],
    ];
  }

  /** @returns {Shortcut[]} */
  shortcuts() {
    const display = this.#display;
    const step =
      (/** @type {number} */ columns, /** @type {number} */ rows) =>
      (/** @type {KeyboardEvent} */ { shiftKey }) => {
        const size = shiftKey ? LONG_STEP : 1;
        const { column, row } = display.cursor;
        display.moveCursor({ column: column + columns * size, row: row + rows * size });
      };
    const addGain = (/** @type {number} */ db) => () =>
      display.setGain(display.palette.gainDb + db);
    const gate = { key: "G", help: "The other gate", action: () => display.gates.followNext() };
    return [
      { key: "ArrowRight", help: "Cursor along the weld (Shift: by ten)", action: step(1, 0) },
      { key: "ArrowLeft", help: "Cursor back", action: step(-1, 0) },
      { key: "ArrowDown", help: "Cursor down the beam", action: step(0, 1) },
      { key: "ArrowUp", help: "Cursor up the beam", action: step(0, -1) },
      {
        key: "PageUp",
        help: "More gain (or drag with the right button)",
        action: addGain(GAIN_STEP_DB),
      },
      { key: "PageDown", help: "Less gain", action: addGain(-GAIN_STEP_DB) },
      { key: "0", help: "No soft gain", action: () => display.setGain(0) },
      ...(display.gates.followed ? [gate] : []),
      ...this.#switches,
      ...zoomShortcuts((factor) => display.zoomAlong(factor)),
    ];
  }

  /** Makes the controls show the present settings. */
  refresh() {
    const { palette, gates } = this.#display;
    this.#gainSlider.valueAsNumber = palette.gainDb;
    this.#gainText.value = `${palette.gainDb > 0 ? "+" : ""}${palette.gainDb.toFixed(1)} dB`;
    for (const { element: own, isOn } of this.#switches) {
      own.ariaPressed = isOn ? String(isOn()) : null;
    }
    if (gates.followed) {
      this.#gateButton.firstChild?.replaceWith(`Gate ${gates.followed.name}`);
      for (const [index, input] of this.#gateEnds.entries()) {
        input.valueAsNumber = gates.followed.depths[index];
      }
    }
  }

  #applyGateEnds() {
    const { gates } = this.#display;
    const [start, end] = this.#gateEnds.map((input) => input.valueAsNumber);
    if (!(gates.followed && Number.isFinite(start + end))) {
      this.refresh();
      throw new Error("Give the gate's start and end in millimetres.");
    }
    gates.set(gates.followed, [start, end]);
  }

  #setAutomaticGain() {
    const display = this.#display;
    const { aScan, cursorRowInPicture: row } = display;
    const [first, last] = spanOf(aScan.view.frame.extent, aScan.timeDirection);
    const reach = Math.max(AUTOMATIC_REACH * (last - first), 1);
    const peak = aScan.peakIn([row - reach, row + reach]);
    if (!peak?.amplitude) {
      throw new Error("There is no echo at the cursor.");
    }
    display.setGain(20 * Math.log10((AUTOMATIC_SHARE * display.facts.full_scale) / peak.amplitude));
  }
}
