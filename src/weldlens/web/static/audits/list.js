// The page that lists the audits and blind trials.

import { hasRole, me } from "../server/connection.js";
import { closeAudit, listAudits, listModels } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { button, table } from "../ui/widgets.js";
import { auditStateTag, modelName } from "../ui/wording.js";
import { askToStartAudit } from "./start.js";

/** @import { ListedAudit, Model } from "../server/replies.js" */

const INTRODUCTION =
  "In an audit, experts judge a model's explanations. " +
  "In a blind trial, inspectors mark scans with no model to help.";

export async function render() {
  const [audits, models] = await Promise.all([listAudits(), listModels()]);
  const startButtons = [
    button("New blind trial", () => askToStartAudit("blind")),
    button("New audit", () => askToStartAudit("ddia"), { primary: true }),
  ];
  const rows = audits.map((audit) => auditCells(audit, models));
  return element(
    "div.sheet",
    element("div.row", element("h1.grow", "Audits"), hasRole("approver") && startButtons),
    rows.length > 0
      ? table(["Title", "Kind", "Model", "Answers", "State", ""], rows)
      : element("div.empty", INTRODUCTION),
  );
}

/**
 * @param {ListedAudit} audit
 * @param {Model[]} models
 */
function auditCells(audit, models) {
  const model = models.find(({ id }) => id === audit.model);
  const mayAnswer = !audit.closed && audit.experts.includes(me.id);
  const mayClose = !audit.closed && hasRole("approver");
  const casesLeft = audit.size - audit.mine;
  return [
    audit.title,
    audit.kind === "blind" ? "Blind trial" : "DDIA audit",
    model && modelName(model),
    `${audit.answered} of ${audit.size * audit.experts.length}`,
    auditStateTag(audit),
    element(
      "span.row",
      mayAnswer && element("a.button", { href: `#/sit/${audit.id}` }, `Answer (${casesLeft} left)`),
      audit.results && element("a.button", { href: `#/results/${audit.id}` }, "Results"),
      mayClose && button("Close", () => askToClose(audit)),
    ),
  ];
}

/** @param {ListedAudit} audit */
function askToClose(audit) {
  showForm({
    title: `Close ${audit.title}`,
    introduction: element(
      "p",
      "No answer can be given or changed afterwards, and the experts will see one another's.",
    ),
    fields: [],
    verb: "Close it",
    async onSubmit() {
      await closeAudit(audit.id);
      location.hash = `#/results/${audit.id}`;
    },
  });
}
