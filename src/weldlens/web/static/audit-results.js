// An audit's dashboard, and a blind trial's table.
import { download, get } from "./api.js";
import { METHODS } from "./audit-sitting.js";
import { bars, button, card, h, number, percent, table, tag } from "./dom.js";

const VISIBILITY = [["clear", "clearly"], ["partial", "partly"], ["none", "not at all"]];

function shares(counts) {
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return bars(counts.map(([name, count]) => [name, count, `${count} (${percent(total ? count / total : null)})`]), total);
}

function ddia(results) {
  const each = (chart) => Object.entries(results.by_explainer).map(([method, own]) => [h("p", METHODS[method] ?? method), shares(chart(own))]);
  return [
    h("div.cards",
      card("Image quality", shares(Object.entries(results.quality)), h("h3", "Type of flaw"), shares(Object.entries(results.flaws))),
      card("Flaw found", each((own) => [["found", own.found], ["not found", own.answers - own.found]]), h("h3", "Flaw visible"),
        each((own) => VISIBILITY.map(([key, text]) => [text, own.visibility[key] ?? 0]))),
      card("Confidence", each((own) => own.confidence.map((count, index) => [index + 1, count])))),
    h("div.cards",
      card("By image quality", table(["Quality", "Explainer", "Answers", "Found", "Confidence"],
        results.by_quality.map((row) => [row.quality, row.explainer, row.answers, percent(row.found / row.answers), number(row.mean_confidence)]))),
      card("Agreement between experts", table(["Question", "Cases", "Pairs that agree", "Fleiss' κ"],
        Object.entries(results.agreement).map(([name, row]) => [name, row.cases, percent(row.agreement), number(row.kappa, 2)])))),
    card("Faulted cases, now in the queue", results.faults.length
      ? table(["Case", "Expert", "Why"], results.faults.map((fault) => [h("a", { href: `#/weld/${fault.weld}` }, `Case ${fault.case}`), fault.expert, fault.why]))
      : h("p.quiet", "None.")),
  ];
}

const trial = (results) => [
  results.notes.map((note) => h("p.notice", note)),
  card(`Hits and misses (sizes are ${results.unit ?? "unknown"})`, table(["Inspector", "Hits", "False calls", "a90", "a90/95", ""],
    results.inspectors.map((row) => [row.inspector, `${row.hits} of ${row.flaws}`, row.false_calls, number(row.a90, 2), number(row.a90_95, 2), h("span.quiet", row.withheld)]))),
  h("p.quiet", "For the curves side by side: weldlens pod results.csv --size size --hit hit --by inspector"),
];

export async function resultsPage(signal, key) {
  const results = await get(`audits/${key}/results`);
  const experts = results.experts.map((one) => `${one.name} (${[one.level, `${one.answered} answered`].filter(Boolean).join(", ")})`);
  return h("div.sheet",
    h("div.row", h("h1", results.title), results.closed ? tag("closed") : tag("open", "warn"), h("span.grow"), button("CSV", () => download(`audits/${key}/results.csv`))),
    h("p.quiet", `${results.model_name} (${results.model.slice(0, 12)}), ${results.size} cases, seed ${results.seed}. ${experts.join("; ")}`),
    results.kind === "blind" ? trial(results) : ddia(results));
}
