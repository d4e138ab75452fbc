// The list of audits and blind trials.
import { get, may, me, post } from "./api.js";
import { ask, button, h, table, tag } from "./dom.js";

export async function startAudit(kind, model) {
  const [models, accounts] = await Promise.all([get("models"), get("accounts")]), blind = kind === "blind";
  const experts = accounts.filter((one) => one.active).map((one) => [one.id, `${one.name} (${one.level || "no level recorded"})`]);
  ask(blind ? "New blind trial" : "New audit", [
    { name: "title", label: "Title", required: true },
    { name: "model", label: "Model", value: model, required: true, options: models.filter((one) => blind || one.kind !== "threshold").map((one) => [one.id, one.name]) },
    { name: "size", label: "Cases", type: "number", value: 20, required: true }, { name: "seed", label: "Seed of the sample", type: "number", value: 0, required: true },
    { name: "experts", label: blind ? "Inspectors" : "Experts", options: experts, multiple: true, required: true, full: blind },
    !blind && { name: "explainers", label: "Explainers", options: me.explainers, value: ["gradcam", "lime"], multiple: true, required: true },
  ], async (values) => {
    await post("audits", { ...values, kind });
    if (location.hash === "#/audits") dispatchEvent(new Event("hashchange"));
    location.hash = "#/audits";
  }, { verb: "Start" });
}

export async function auditsPage() {
  const [audits, models] = await Promise.all([get("audits"), get("models")]);
  const close = (audit) => () => ask(`Close ${audit.title}`, [], async () => {
    await post(`audits/${audit.id}/close`);
    location.hash = `#/results/${audit.id}`;
  }, { verb: "Close it", lead: h("p", "No answer can be given or changed afterwards, and the experts will see one another's.") });
  const rows = audits.map((audit) => [
    audit.title, audit.kind === "blind" ? "Blind trial" : "DDIA audit", models.find((model) => model.id === audit.model).name,
    `${audit.answered} of ${audit.size * audit.experts.length}`, audit.closed ? tag("closed") : tag("open", "warn"),
    h("span.row",
      !audit.closed && audit.experts.includes(me.id) && h("a.button", { href: `#/sit/${audit.id}` }, `Answer (${audit.size - audit.mine} left)`),
      audit.results && h("a.button", { href: `#/results/${audit.id}` }, "Results"),
      !audit.closed && may("approver") && button("Close", close(audit))),
  ]);
  return h("div.sheet",
    h("div.row", h("h1.grow", "Audits"), may("approver") && [button("New blind trial", () => startAudit("blind")), button("New audit", () => startAudit("ddia"), null, { primary: true })]),
    rows.length ? table(["Title", "Kind", "Model", "Answers", "State", ""], rows)
      : h("div.empty", "In an audit, experts judge a model's explanations. In a blind trial, inspectors mark scans with no model to help."));
}
