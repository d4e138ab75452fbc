// Keeps the viewer's heat map in step with the chosen mark and the chosen explainer.

import { me } from "../server/connection.js";
import { getExplanation } from "../server/routes.js";

/** @import { Viewer } from "../viewer/viewer.js" */

export class Explanations {
  /**
   * It is null while no explanation is wanted.
   * @type {string | null}
   */
  explainer = null;
  /**
   * This names the mark and the explainer of the heat map that is shown or on its way.
   * @type {string | null}
   */
  #requested = null;
  #viewer;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** Goes to the next explainer, and after the last to none. */
  nextExplainer() {
    const index = this.explainer === null ? 0 : me.explainers.indexOf(this.explainer) + 1;
    this.explainer = me.explainers.at(index) ?? null;
  }

  /** @param {import("../server/replies.js").MarkEdit | undefined} mark */
  async showFor(mark) {
    const { explainer } = this;
    // The map depends on the mark's box and class too, so a change of either asks again.
    const wanted = mark && explainer ? [mark.id, explainer, mark.name, mark.box].join() : null;
    if (wanted === this.#requested) {
      return;
    }
    this.#requested = wanted;
    this.#viewer.heatMap = null;
    this.#viewer.redraw();
    if (!mark || !explainer) {
      return;
    }
    const heatMap = await getExplanation(mark.id, explainer);
    // Another mark may have been chosen while this one was being explained.
    if (wanted === this.#requested) {
      this.#viewer.heatMap = { ...heatMap, scan: mark.scan };
      this.#viewer.redraw();
    }
  }
}
