// The page on which one expert goes through the cases of an audit or a blind trial.

import { answerCase, getSitting } from "../server/routes.js";
import { element, fill } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { blindTrial } from "./blind-trial.js";
import { questionnaire } from "./questionnaire.js";

/** @import { Answer, Sitting } from "../server/replies.js" */

/**
 * @typedef {object} OpenCase What a questionnaire or a blind trial needs in order to show a case.
 * @property {Sitting} sitting
 * @property {number} index
 * @property {HTMLElement} heading The title, and the buttons that lead to the other cases.
 * @property {(answer: Answer) => Promise<void>} save It saves, and goes on to the next case.
 */

/**
 * @param {AbortSignal} leaving
 * @param {string} auditId
 */
export async function render(leaving, auditId) {
  const sitting = await getSitting(auditId);
  const frame = element("div", { style: { height: "100%" } });
  const contentFor = sitting.kind === "blind" ? blindTrial(leaving) : questionnaire;
  const firstUnanswered = () => sitting.cases.findIndex(({ answer }) => !answer);

  /** @param {number} index */
  async function showCase(index) {
    const heading = caseHeading(sitting, index, showCase);
    fill(
      frame,
      await contentFor({ sitting, index, heading, save: (answer) => save(index, answer) }),
    );
  }

  /**
   * @param {number} index
   * @param {Answer} answer
   */
  async function save(index, answer) {
    await answerCase(auditId, index, answer);
    sitting.cases[index].answer = answer;
    const next = firstUnanswered();
    if (next >= 0) {
      await showCase(next);
    } else {
      location.hash = "#/audits";
    }
  }

  await showCase(Math.max(firstUnanswered(), 0));
  return frame;
}

/**
 * @param {Sitting} sitting
 * @param {number} index
 * @param {(index: number) => Promise<void>} showCase
 */
function caseHeading({ title, cases }, index, showCase) {
  return element(
    "div.row",
    element("h1.grow", title),
    element("span.quiet", `Case ${index + 1} of ${cases.length}`),
    button("‹", () => showCase(index - 1), {
      disabled: index === 0,
      "aria-label": "Previous case",
    }),
    button("›", () => showCase(index + 1), {
      disabled: index === cases.length - 1,
      "aria-label": "Next case",
    }),
  );
}
