// The form that starts an audit or a blind trial.

import { me } from "../server/connection.js";
import { listAccounts, listModels, startAudit } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { plainChoices } from "../ui/widgets.js";
import { BUILT_IN_DETECTOR, modelName } from "../ui/wording.js";

/** @import { Audit } from "../server/replies.js" */
/** @import { Field } from "../ui/dialogs.js" */

/**
 * @param {Audit["kind"]} kind
 * @param {string} [modelId] The model that is chosen at first.
 */
export async function askToStartAudit(kind, modelId) {
  const isBlind = kind === "blind";
  showForm({
    title: isBlind ? "New blind trial" : "New audit",
    fields: await auditFields(isBlind, modelId),
    verb: "Start",
    async onSubmit(values) {
      await startAudit({
        kind,
        title: values.text("title"),
        model: values.text("model"),
        size: values.number("size"),
        seed: values.number("seed"),
        experts: values.choices("experts"),
        explainers: isBlind ? undefined : values.choices("explainers"),
      });
      showAuditList();
    },
  });
}

/**
 * @param {boolean} isBlind
 * @param {string} [modelId]
 */
async function auditFields(isBlind, modelId) {
  const [allModels, allAccounts] = await Promise.all([listModels(), listAccounts()]);
  // The built-in detector has no explanations to judge.
  const models = allModels.filter((model) => isBlind || model.id !== BUILT_IN_DETECTOR.id);
  const accounts = allAccounts.filter((account) => account.active);
  /** @type {Field[]} */
  const fields = [
    { name: "title", label: "Title", required: true },
    {
      name: "model",
      label: "Model",
      choices: models.map((model) => [model.id, modelName(model)]),
      value: modelId,
      required: true,
    },
    { name: "size", label: "Cases", type: "number", value: 20, required: true },
    { name: "seed", label: "Seed of the sample", type: "number", value: 0, required: true },
    {
      name: "experts",
      label: isBlind ? "Inspectors" : "Experts",
      choices: accounts.map(({ id, name, level }) => [
        id,
        `${name} (${level || "no level recorded"})`,
      ]),
      multiple: true,
      required: true,
      fullWidth: isBlind,
    },
  ];
  if (!isBlind) {
    fields.push({
      name: "explainers",
      label: "Explainers",
      choices: plainChoices(me.explainers),
      value: ["gradcam", "lime"],
      multiple: true,
      required: true,
    });
  }
  return fields;
}

function showAuditList() {
  if (location.hash === "#/audits") {
    // The frame answers this event by drawing the page afresh.
    dispatchEvent(new Event("hashchange"));
  } else {
    location.hash = "#/audits";
  }
}
