// The page of results: an audit's charts, or a blind trial's table.

import { downloadAuditResults, getAuditResults } from "../server/routes.js";
import { element } from "../ui/dom.js";
import { barChart, button, card, table } from "../ui/widgets.js";
import {
  auditStateTag,
  explainerTitle,
  formatNumber,
  formatPercent,
  formatShare,
  modelName,
  shortHash,
} from "../ui/wording.js";

/** @import * as Reply from "../server/replies.js" */

/** @typedef {[name: string | number, count: number][]} Counts */

const POD_ADVICE =
  "For the curves side by side: weldlens pod results.csv --size size --hit hit --by inspector";

/**
 * @param {AbortSignal} _leaving
 * @param {string} auditId
 */
export async function render(_leaving, auditId) {
  const results = await getAuditResults(auditId);
  const heading = element(
    "div.row",
    element("h1", results.title),
    auditStateTag(results),
    element("span.grow"),
    button("CSV", () => downloadAuditResults(auditId)),
  );
  const content = results.kind === "blind" ? trialResults(results) : explanationResults(results);
  return element("div.sheet", heading, element("p.quiet", description(results)), content);
}

/** @param {Reply.ResultsHeader} results */
function description(results) {
  const name = modelName({ id: results.model, name: results.model_name });
  const sample = `${results.size} cases, seed ${results.seed}`;
  const experts = results.experts.map((expert) => {
    const level = expert.level ? `${expert.level}, ` : "";
    return `${expert.name} (${level}${expert.answered} answered)`;
  });
  return `${name} (${shortHash(results.model)}), ${sample}. ${experts.join("; ")}`;
}

/** @param {Reply.TrialResults} results */
function trialResults({ notes, unit, inspectors }) {
  const rows = inspectors.map((score) => [
    score.inspector,
    `${score.hits} of ${score.flaws}`,
    score.false_calls,
    formatNumber(score.a90, 2),
    formatNumber(score.a90_95, 2),
    element("span.quiet", score.withheld),
  ]);
  return [
    notes.map((note) => element("p.notice", note)),
    card(
      `Hits and misses (sizes are ${unit ?? "unknown"})`,
      table(["Inspector", "Hits", "False calls", "a90", "a90/95", ""], rows),
    ),
    element("p.quiet", POD_ADVICE),
  ];
}

/** @param {Reply.ExplanationResults} results */
function explanationResults(results) {
  return [
    element("div.cards", chartCards(results)),
    element("div.cards", qualityCard(results), agreementCard(results)),
    faultsCard(results),
  ];
}

/** @param {Reply.ExplanationResults} results */
function chartCards(results) {
  /** @param {(opinions: Reply.OpinionCounts) => Counts} countsOf */
  function chartForEachExplainer(countsOf) {
    return Object.entries(results.by_explainer).map(([explainer, opinions]) => [
      element("p", explainerTitle(explainer)),
      shareChart(countsOf(opinions)),
    ]);
  }

  const found = chartForEachExplainer((opinions) => [
    ["found", opinions.found],
    ["not found", opinions.answers - opinions.found],
  ]);
  const visible = chartForEachExplainer(({ visibility }) => [
    ["clearly", visibility.clear ?? 0],
    ["partly", visibility.partial ?? 0],
    ["not at all", visibility.none ?? 0],
  ]);
  const confidence = chartForEachExplainer((opinions) =>
    opinions.confidence.map((count, index) => [index + 1, count]),
  );
  const quality = shareChart(Object.entries(results.quality));
  const flaws = shareChart(Object.entries(results.flaws));
  return [
    card("Image quality", quality, element("h3", "Type of flaw"), flaws),
    card("Flaw found", found, element("h3", "Flaw visible"), visible),
    card("Confidence", confidence),
  ];
}

/** @param {Counts} counts */
function shareChart(counts) {
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const bars = counts.map(([name, count]) => ({
    name,
    value: count,
    text: `${count} (${formatShare(count, total)})`,
  }));
  return barChart(bars, total);
}

/** @param {Reply.ExplanationResults} results */
function qualityCard(results) {
  const rows = results.by_quality.map((group) => [
    group.quality,
    group.explainer,
    group.answers,
    formatShare(group.found, group.answers),
    formatNumber(group.mean_confidence),
  ]);
  return card(
    "By image quality",
    table(["Quality", "Explainer", "Answers", "Found", "Confidence"], rows),
  );
}

/** @param {Reply.ExplanationResults} results */
function agreementCard(results) {
  const rows = Object.entries(results.agreement).map(([question, { cases, agreement, kappa }]) => [
    question,
    cases,
    formatPercent(agreement),
    formatNumber(kappa, 2),
  ]);
  return card(
    "Agreement between experts",
    table(["Question", "Cases", "Pairs that agree", "Fleiss' κ"], rows),
  );
}

/** @param {Reply.ExplanationResults} results */
function faultsCard({ faults }) {
  const rows = faults.map((fault) => [
    element("a", { href: `#/weld/${fault.weld}` }, `Case ${fault.case}`),
    fault.expert,
    fault.why,
  ]);
  const content =
    rows.length > 0 ? table(["Case", "Expert", "Why"], rows) : element("p.quiet", "None.");
  return card("Faulted cases, now in the queue", content);
}
