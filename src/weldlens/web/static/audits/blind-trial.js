// The cases of a blind trial: the inspector marks each scan with no model to help.

import { element, fill } from "../ui/dom.js";
import { listenForKeys } from "../ui/keys.js";
import { button } from "../ui/widgets.js";
import { Viewer } from "../viewer/viewer.js";

/** @import { Box } from "../server/replies.js" */
/** @import { OpenCase } from "./sitting.js" */

const INSTRUCTION = "Draw a close box round every flaw that you would call. A scan may have none.";

/**
 * Sets up the one viewer that serves all the cases, and returns the function that shows a case.
 * @param {AbortSignal} leaving
 * @returns {(openCase: OpenCase) => Promise<HTMLElement>}
 */
export function blindTrial(leaving) {
  const viewer = new Viewer();
  const panel = element("aside");
  const footer = element("div.row.readout", viewer.readout, viewer.controls);
  // The empty element stands where the weld page has its toolbar.
  const stage = element("div.stage", element("div"), viewer.element, footer);
  const page = element("div.bench.trial", stage, panel);
  /** @type {OpenCase | null} */
  let shownCase = null;
  /** @type {Box[]} */
  let boxes = [];

  function draw() {
    viewer.shapes = boxes.map((box, index) => ({ box, tint: "flaw", label: String(index + 1) }));
    viewer.redraw();
    fill(
      panel,
      shownCase?.heading,
      element("p.quiet", INSTRUCTION),
      element("p", `${boxes.length} marked`),
      element(
        "div.row",
        button("Draw", startBox, { key: "D" }),
        button("Undo", undo, { key: "Z" }),
      ),
      button("Save and next", save, { key: "Enter", primary: true }),
    );
  }

  function startBox() {
    viewer.setTool({ draws: "box", hint: "Drag a box round the flaw.", onDrawn: addBox });
  }

  /** @param {Box} box */
  function addBox(box) {
    boxes.push(box);
    viewer.setTool(null);
    draw();
  }

  function undo() {
    boxes.pop();
    draw();
  }

  function save() {
    return shownCase?.save({ boxes });
  }

  listenForKeys(
    () => [
      { key: "D", help: "Draw", action: startBox },
      { key: "Z", help: "Undo", action: undo },
      { key: "Enter", help: "Save and next", action: save },
      ...viewer.shortcuts(),
    ],
    leaving,
  );

  return async (openCase) => {
    const { shot, scan, answer } = openCase.sitting.cases[openCase.index];
    shownCase = openCase;
    boxes = answer && "boxes" in answer ? [...answer.boxes] : [];
    viewer.close();
    draw();
    await viewer.open({ shotId: shot, index: scan });
    return page;
  };
}
