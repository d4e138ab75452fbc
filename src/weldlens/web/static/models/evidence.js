// What is known of a model: its qualification, its audits, and how it compared with the one before.

import { hasRole } from "../server/connection.js";
import { getAuditResults } from "../server/routes.js";
import { element } from "../ui/dom.js";
import { factList, table } from "../ui/widgets.js";
import { formatNumber, formatShare } from "../ui/wording.js";

/** @import * as Reply from "../server/replies.js" */
/** @import { Fact } from "../ui/widgets.js" */

/** @typedef {{audit: Reply.Audit, results: Reply.AuditResults | null}} AuditOutcome */

/**
 * Returns the model's audits, with the results of the closed ones if the user is an approver.
 * @param {Reply.Model} model
 * @returns {Promise<AuditOutcome[]>}
 */
export function fetchAuditOutcomes(model) {
  return Promise.all(
    model.audits.map(async (audit) => {
      const showsResults = audit.closed && hasRole("approver");
      return { audit, results: showsResults ? await getAuditResults(audit.id) : null };
    }),
  );
}

/**
 * @param {Reply.Model} model
 * @param {AuditOutcome[]} outcomes
 */
export function evidence(model, outcomes) {
  /** @type {Fact[]} */
  const facts = [
    ["Hash", model.id],
    ["Classes", model.classes.join(", ")],
    ["Standing", model.standing],
    ["Comment", model.decision?.comment],
    ["Qualification", model.qualification ? qualificationText(model.qualification) : "none"],
  ];
  for (const outcome of outcomes) {
    facts.push(["Audit", auditLine(outcome)]);
  }
  if (outcomes.length === 0) {
    facts.push(["Audit", "none"]);
  }
  return element(
    "div.stack",
    factList(facts),
    model.comparison && comparisonTable(model.comparison),
  );
}

/** @param {Reply.Qualification} qualification */
function qualificationText(qualification) {
  const { a90_95, size, flaws, origin, notes } = qualification;
  const bound = a90_95 === null ? "not established" : formatNumber(a90_95, 2);
  const falseCalls = formatNumber(qualification.false_calls_per_scan, 2);
  const detection = `a90/95 ${bound} (${size}) on ${flaws} ${origin} flaws`;
  return `${detection}; ${falseCalls} false calls a scan. ${notes.join(" ")}`;
}

/** @param {AuditOutcome} outcome */
function auditLine({ audit, results }) {
  if (!results) {
    return `${audit.title}: ${audit.closed ? "closed" : "still open"}`;
  }
  const link = element("a", { href: `#/results/${audit.id}` }, audit.title);
  return [link, `: ${resultPhrases(results).join("; ")}`];
}

/** @param {Reply.AuditResults} results */
function resultPhrases(results) {
  if (results.kind === "blind") {
    return results.inspectors.map(({ inspector, hits, flaws }) => `${inspector} ${hits}/${flaws}`);
  }
  const phrases = Object.entries(results.by_explainer).map(([explainer, opinions]) => {
    const found = formatShare(opinions.found, opinions.answers);
    return `${explainer} found ${found}, confidence ${formatNumber(opinions.mean_confidence)}`;
  });
  return [...phrases, `${results.faults.length} faulted`];
}

/** @param {Reply.Comparison} comparison */
function comparisonTable(comparison) {
  const sample = `${comparison.welds} signed welds (${comparison.scans} scans)`;
  const rows = [
    scoreCells("This model", comparison.new),
    scoreCells(comparison.against, comparison.current),
  ];
  return [
    element("p.quiet", `On ${sample} that neither learnt from; any overlap is a hit.`),
    table(["", "Found", "Missed", "False calls", "F1", "95 % interval"], rows),
  ];
}

/**
 * @param {string} name
 * @param {Reply.Scores} scores
 */
function scoreCells(name, scores) {
  const interval = scores.f1_95?.map((bound) => formatNumber(bound, 2)).join("–") ?? "–";
  return [name, scores.tp, scores.fn, scores.fp, formatNumber(scores.f1, 2), interval];
}
