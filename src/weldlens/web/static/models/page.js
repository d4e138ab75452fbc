// The page of models, with training above them and the procedures and rules below.

import { hasRole, poll } from "../server/connection.js";
import { addDocument, listDocuments, listModels, uploadModel } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element, fill } from "../ui/dom.js";
import { button, card, table } from "../ui/widgets.js";
import { modelCard } from "./card.js";
import { TrainingPanel } from "./training.js";

const REFRESH_MS = 1000;
const NO_MODELS = "Until a model is in use, scans go to the built-in detector.";

/** @param {AbortSignal} leaving */
export async function render(leaving) {
  const modelsArea = element("div.stack");
  const documentsArea = element("div");
  const training = new TrainingPanel(reload);

  async function reload() {
    const [models, documents] = await Promise.all([listModels(), listDocuments()]);
    const cards = await Promise.all(models.map((model) => modelCard(model, reload)));
    fill(modelsArea, cards.length > 0 ? cards : element("div.empty", NO_MODELS));
    const rows = documents.map(({ name, kind, modality }) => [name, kind, modality]);
    fill(documentsArea, table(["Name", "Kind", "Technique"], rows));
  }

  await Promise.all([reload(), training.refresh()]);
  poll(REFRESH_MS, () => training.refresh(), leaving);

  const mayAdd = hasRole("approver");
  return element(
    "div.sheet",
    element(
      "div.row",
      element("h1.grow", "Models"),
      mayAdd && button("Add a model…", () => askForModel(reload)),
    ),
    card("Learning", training.element),
    modelsArea,
    card(
      "Procedures and rules",
      documentsArea,
      mayAdd &&
        element(
          "div.row",
          button("Add…", () => askForDocument(reload)),
        ),
    ),
  );
}

/** @param {() => Promise<void>} reload */
function askForModel(reload) {
  showForm({
    title: "Add a model",
    fields: [
      { name: "name", label: "Name", required: true, fullWidth: true },
      {
        name: "files",
        label: "Its model.json and model.onnx, and model.onnx.data if it has one",
        type: "file",
        multiple: true,
        required: true,
        fullWidth: true,
      },
    ],
    verb: "Add",
    async onSubmit(values) {
      await uploadModel(values.text("name"), sortModelFiles(values.files("files")));
      await reload();
    },
  });
}

/**
 * Tells a model's files apart by their names. The weights are empty if they lie in the graph.
 * @param {File[]} files
 */
function sortModelFiles(files) {
  /** @param {string} name */
  const named = (name) => files.find((file) => file.name === name) ?? new Blob();
  const sorted = {
    card: named("model.json"),
    graph: named("model.onnx"),
    weights: named("model.onnx.data"),
  };
  if (sorted.card.size === 0 || sorted.graph.size === 0) {
    throw new Error("Choose both model.json and model.onnx.");
  }
  return sorted;
}

/** @param {() => Promise<void>} reload */
function askForDocument(reload) {
  showForm({
    title: "Add a procedure or rules",
    fields: [
      {
        name: "kind",
        label: "It holds",
        choices: [
          ["rules", "Acceptance rules"],
          ["procedure", "A procedure"],
        ],
      },
      { name: "files", label: "TOML file", type: "file", required: true, fullWidth: true },
    ],
    verb: "Add",
    async onSubmit(values) {
      const [file] = values.files("files");
      await addDocument({ kind: values.text("kind"), name: file.name, text: await file.text() });
      await reload();
    },
  });
}
