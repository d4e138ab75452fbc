// One model's card, and what an approver can do with it.

import { askToStartAudit } from "../audits/start.js";
import { hasRole } from "../server/connection.js";
import { attachQualification, decideOnModel, setModelInUse } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { button, tag } from "../ui/widgets.js";
import { modelName } from "../ui/wording.js";
import { evidence, fetchAuditOutcomes } from "./evidence.js";

/** @import { Model, ModelState } from "../server/replies.js" */
/** @import { AuditOutcome } from "./evidence.js" */

const STATE_TONES = /** @type {const} */ ({
  approved: "good",
  rejected: "bad",
  unapproved: "warn",
});

/**
 * @param {Model} model
 * @param {() => Promise<void>} reload It is called after every change to the model.
 */
export async function modelCard(model, reload) {
  const outcomes = await fetchAuditOutcomes(model);
  const heading = element(
    "div.row",
    element("h2", modelName(model)),
    model.modality && tag(`${model.modality} ${model.kind}`),
    tag(model.state, STATE_TONES[model.state]),
    model.in_use && tag("in use", "good"),
  );
  return element(
    "section.card",
    { "aria-label": modelName(model) },
    heading,
    evidence(model, outcomes),
    hasRole("approver") && approverButtons(model, outcomes, reload),
  );
}

/**
 * @param {Model} model
 * @param {AuditOutcome[]} outcomes
 * @param {() => Promise<void>} reload
 */
function approverButtons(model, outcomes, reload) {
  /**
   * @param {string} verb
   * @param {ModelState} state
   */
  function decisionButton(verb, state) {
    const askForDecision = () =>
      showForm({
        title: `${verb} ${modelName(model)}`,
        introduction: evidence(model, outcomes),
        fields: [{ name: "comment", label: "Comment", type: "comment" }],
        verb,
        async onSubmit(values) {
          await decideOnModel(model.id, { state, comment: values.text("comment") });
          await reload();
        },
      });
    return button(verb, askForDecision, { disabled: model.state === state });
  }

  async function toggleUse() {
    await setModelInUse(model.id, !model.in_use);
    await reload();
  }

  // The built-in detector serves wherever no model is in use, and has no explanations to audit.
  const isTrained = model.modality !== null;
  return element(
    "div.row",
    decisionButton("Approve", "approved"),
    decisionButton("Reject", "rejected"),
    isTrained && button(model.in_use ? "Stop using" : "Use for new scans", toggleUse),
    button("Audit…", () => askToStartAudit(isTrained ? "ddia" : "blind", model.id)),
    button("Qualification…", () => askForQualification(model, reload)),
  );
}

/**
 * @param {Model} model
 * @param {() => Promise<void>} reload
 */
function askForQualification(model, reload) {
  const label = "The qualification.json that weldlens qualify wrote for this model";
  showForm({
    title: "Attach a qualification",
    fields: [{ name: "files", label, type: "file", required: true, fullWidth: true }],
    async onSubmit(values) {
      const [file] = values.files("files");
      await attachQualification(model.id, await file.text());
      await reload();
    },
  });
}
