// Training on the signed reviews, and exporting them as labels.

import { hasRole } from "../server/connection.js";
import { cancelTraining, downloadLabels, getTraining, startTraining } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element, fill } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { TECHNIQUES } from "../ui/wording.js";

/** @import { TrainingStatus } from "../server/replies.js" */

const TECHNIQUE_FIELD = { name: "modality", label: "Technique", choices: TECHNIQUES };

export class TrainingPanel {
  element = element("div.row");
  /** @type {TrainingStatus | null} */
  #shownStatus = null;
  #onFinish;

  /** @param {() => Promise<void>} onFinish It is called when a training has made a new model. */
  constructor(onFinish) {
    this.#onFinish = onFinish;
  }

  async refresh() {
    await this.#show(await getTraining());
  }

  /** @param {TrainingStatus} status */
  async #show(status) {
    if (JSON.stringify(status) === JSON.stringify(this.#shownStatus)) {
      return;
    }
    const hasJustFinished = this.#shownStatus?.state === "running" && status.state === "finished";
    this.#shownStatus = status;
    fill(this.element, statusLine(status), hasRole("approver") && this.#buttons(status));
    if (hasJustFinished) {
      await this.#onFinish();
    }
  }

  /** @param {TrainingStatus} status */
  #buttons({ state, available }) {
    if (state === "running") {
      return [button("Cancel", async () => this.#show(await cancelTraining()))];
    }
    return [
      button("Export labels…", askToExportLabels),
      button("Train…", () => this.#askToTrain(), { primary: true, disabled: !available }),
    ];
  }

  #askToTrain() {
    showForm({
      title: "Train on the signed reviews",
      introduction: element(
        "p.quiet",
        "Some welds are held out, to compare the new model with the one in use.",
      ),
      fields: [
        TECHNIQUE_FIELD,
        { name: "minutes", label: "Minutes", type: "number", value: 10, required: true },
      ],
      verb: "Train",
      onSubmit: async (values) => {
        const options = { modality: values.text("modality"), minutes: values.number("minutes") };
        await this.#show(await startTraining(options));
      },
    });
  }
}

/** @param {TrainingStatus} status */
function statusLine({ state, available, message }) {
  if (state === "running") {
    return [element("progress"), element("span.grow", message)];
  }
  if (!available) {
    return element("span.grow.quiet", 'To train here, install the extra: pip install ".[train]"');
  }
  if (state === "idle") {
    return element("span.grow.quiet", "Only signed welds are learnt from.");
  }
  const selector = state === "failed" ? "span.grow.error" : "span.grow.quiet";
  return element(selector, `Training ${state}. ${message}`);
}

function askToExportLabels() {
  showForm({
    title: "Export the signed reviews",
    fields: [
      TECHNIQUE_FIELD,
      {
        name: "format",
        label: "Format",
        choices: [
          ["coco", "COCO"],
          ["yolo", "YOLO"],
          ["labelme", "LabelMe"],
        ],
      },
    ],
    verb: "Export",
    onSubmit: (values) =>
      downloadLabels({ modality: values.text("modality"), format: values.text("format") }),
  });
}
