// Models with their evidence and approval; training; procedures and rules.
import { download, get, may, post, query, upload } from "./api.js";
import { startAudit } from "./audits.js";
import { ask, button, card, every, facts, fill, h, number, percent, table, tag } from "./dom.js";

const MODALITY = { name: "modality", label: "Technique", options: [["rt", "Radiograph"], ["tofd", "TOFD"], ["pulse-echo", "Pulse-echo"]] };
const file = (label, more) => ({ name: "files", label, type: "file", required: true, full: true, ...more });

async function auditLine(audit) {
  if (!audit.closed || !may("approver")) return [audit.title, audit.closed ? "closed" : "still open"];
  const results = await get(`audits/${audit.id}/results`);
  const words = audit.kind === "blind" ? results.inspectors.map((row) => `${row.inspector} ${row.hits}/${row.flaws}`)
    : [...Object.entries(results.by_explainer).map(([method, own]) => `${method} found ${percent(own.answers ? own.found / own.answers : null)}, confidence ${number(own.mean_confidence)}`), `${results.faults.length} faulted`];
  return [h("a", { href: `#/results/${audit.id}` }, audit.title), words.join("; ")];
}

function evidence(model, audits) {
  const { qualification: proof, comparison: trial } = model;
  return h("div.stack",
    facts([
      ["Hash", model.id], ["Classes", model.classes.join(", ")], ["Standing", model.standing], ["Comment", model.decision?.comment],
      ["Qualification", proof ? `a90/95 ${proof.a90_95 === null ? "not established" : number(proof.a90_95, 2)} (${proof.size}) on ${proof.flaws} ${proof.origin} flaws; ${number(proof.false_calls_per_scan, 2)} false calls a scan. ${proof.notes.join(" ")}` : "none"],
      ...(audits.length ? audits.map(([title, words]) => ["Audit", [title.cloneNode?.(true) ?? title, `: ${words}`]]) : [["Audit", "none"]]),
    ]),
    trial && [h("p.quiet", `On ${trial.welds} signed welds (${trial.scans} scans) that neither learnt from; any overlap is a hit.`),
      table(["", "Found", "Missed", "False calls", "F1", "95 % interval"], [["This model", trial.new], [trial.against, trial.current]].map(([name, row]) =>
        [name, row.tp, row.fn, row.fp, number(row.f1, 2), row.f1_95?.map((end) => number(end, 2)).join("–") ?? "–"]))]);
}

async function modelCard(model, reload) {
  const audits = await Promise.all(model.audits.map(auditLine));
  const act = async (path, body) => { await post(`models/${model.id}/${path}`, body); await reload(); };
  const decide = (state, verb) => button(verb, () => ask(`${verb} ${model.name}`, [{ name: "comment", label: "Comment", type: "comment" }],
    (values) => act("decision", { ...values, state }), { verb, lead: evidence(model, audits) }), null, { disabled: model.state === state });
  const qualify = () => ask("Attach a qualification", [file("The qualification.json that weldlens qualify wrote for this model")],
    async ({ files }) => act("qualification", { text: await files[0].text() }));
  return h("section.card", { "aria-label": model.name },
    h("div.row", h("h2", model.name), model.modality && tag(`${model.modality} ${model.kind}`),
      tag(model.state, { approved: "good", rejected: "bad" }[model.state] ?? "warn"), model.in_use && tag("in use", "good")),
    evidence(model, audits),
    may("approver") && h("div.row", decide("approved", "Approve"), decide("rejected", "Reject"),
      model.modality && button(model.in_use ? "Stop using" : "Use for new scans", () => act("use", { in_use: !model.in_use })),
      button("Audit…", () => startAudit(model.modality ? "ddia" : "blind", model.id)), button("Qualification…", qualify)));
}

const addModel = (reload) => ask("Add a model", [{ name: "name", label: "Name", required: true, full: true }, file("Its model.json and model.onnx, and model.onnx.data if it has one", { multiple: true })],
  async ({ name, files }) => {
    const parts = ["model.json", "model.onnx", "model.onnx.data"].map((wanted) => files.find((one) => one.name === wanted) ?? new Blob());
    if (!parts[0].size || !parts[1].size) throw new Error("Choose both model.json and model.onnx.");
    await upload(`model-files?${query({ name, card: parts[0].size, graph: parts[1].size, weights: parts[2].size })}`, new Blob(parts));
    await reload();
  }, { verb: "Add" });

const addDocument = (reload) => ask("Add a procedure or rules", [{ name: "kind", label: "It holds", options: [["rules", "Acceptance rules"], ["procedure", "A procedure"]] }, file("TOML file")],
  async ({ kind, files }) => { await post("documents", { kind, name: files[0].name, text: await files[0].text() }); await reload(); }, { verb: "Add" });

const exportLabels = () => ask("Export the signed reviews", [MODALITY, { name: "format", label: "Format", options: [["coco", "COCO"], ["yolo", "YOLO"], ["labelme", "LabelMe"]] }],
  (values) => download(`labels.zip?${query(values)}`), { verb: "Export" });

export async function modelsPage(signal) {
  const [list, training, documents] = [h("div.stack"), h("div.row"), h("div")];
  let last;
  async function reload() {
    const [models, kept] = await Promise.all([get("models"), get("documents")]);
    fill(list, models.length ? await Promise.all(models.map((model) => modelCard(model, reload))) : h("div.empty", "Until a model is in use, scans go to the threshold detector."));
    fill(documents, table(["Name", "Kind", "Technique"], kept.map((one) => [one.name, one.kind, one.modality])));
  }
  const train = () => ask("Train on the signed reviews", [MODALITY, { name: "minutes", label: "Minutes", type: "number", value: 10, required: true }],
    async (values) => showTraining(await post("training", values)), { verb: "Train", lead: h("p.quiet", "Some welds are held out, to compare the new model with the one in use.") });
  async function showTraining(now) {
    if (JSON.stringify(now) === JSON.stringify(last)) return;
    const [running, finished] = [now.state === "running", last?.state === "running" && now.state === "finished"];
    last = now;
    fill(training,
      running ? [h("progress"), h("span.grow", now.message)]
        : h(now.state === "failed" ? "span.grow.error" : "span.grow.quiet", !now.available ? 'To train here, install the extra: pip install ".[train]"' : now.state === "idle" ? "Only signed welds are learnt from." : `Training ${now.state}. ${now.message}`),
      may("approver") && (running ? button("Cancel", async () => showTraining(await post("training/cancel")))
        : [button("Export labels…", exportLabels), button("Train…", train, null, { primary: true, disabled: !now.available })]));
    if (finished) await reload();
  }
  await Promise.all([reload(), get("training").then(showTraining)]);
  every(1, async () => showTraining(await get("training")), signal);
  return h("div.sheet", h("div.row", h("h1.grow", "Models"), may("approver") && button("Add a model…", () => addModel(reload))),
    card("Learning", training), list,
    card("Procedures and rules", documents, may("approver") && h("div.row", button("Add…", () => addDocument(reload)))));
}
