// One case of an audit: the expert judges each explainer's map, and the image itself.

import { casePictureUrl } from "../server/routes.js";
import { FormValues } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { card, plainChoices } from "../ui/widgets.js";
import { explainerTitle } from "../ui/wording.js";

/** @import { Opinion, Questionnaire } from "../server/replies.js" */
/** @import { Choice } from "../ui/widgets.js" */
/** @import { OpenCase } from "./sitting.js" */

/** @type {Choice[]} */
const YES_OR_NO = [
  ["true", "Yes"],
  ["false", "No"],
];
/** @type {Choice[]} */
const VISIBILITIES = [
  ["clear", "Clearly"],
  ["partial", "Partly"],
  ["none", "Not at all"],
];
const CONFIDENCES = plainChoices(["1", "2", "3", "4", "5"]);
const QUALITIES = plainChoices(["clear", "under-exposed", "over-exposed", "noisy"]);

/** @param {OpenCase} openCase */
export function questionnaire({ sitting, index, heading, save }) {
  const { answer } = sitting.cases[index];
  const earlier = answer && "explainers" in answer ? answer : null;
  const opinions = sitting.explainers.map((explainer) =>
    opinionCard(
      explainer,
      casePictureUrl(sitting.id, index, explainer),
      earlier?.explainers[explainer],
    ),
  );
  const comment = element("input.grow", {
    name: "comment",
    placeholder: "Comment",
    value: earlier?.comment ?? "",
  });
  const form = element(
    "form.sheet",
    { onsubmit },
    heading,
    element("div.cards", opinions),
    card(
      "The image",
      radioGroup("Quality", "quality", QUALITIES, earlier?.quality),
      radioGroup("Type of flaw", "flaw", plainChoices(sitting.flaws), earlier?.flaw),
      element("div.row", comment, element("button.primary", "Save and next")),
    ),
  );

  /**
   * @param {SubmitEvent} event
   * @returns {Promise<void>}
   */
  function onsubmit(event) {
    event.preventDefault();
    return save(readAnswer(new FormValues(form), sitting.explainers));
  }

  return form;
}

/**
 * @param {string} explainer
 * @param {string} pictureUrl
 * @param {Opinion} [earlier]
 */
function opinionCard(explainer, pictureUrl, earlier) {
  return element(
    "section.card.case",
    element("h3", explainerTitle(explainer)),
    element("img", { src: pictureUrl, alt: `The scan, and its map by ${explainer}` }),
    radioGroup("Does the map find the flaw?", `${explainer} found`, YES_OR_NO, earlier?.found),
    radioGroup(
      "How visible is the flaw in it?",
      `${explainer} visibility`,
      VISIBILITIES,
      earlier?.visibility,
    ),
    radioGroup(
      "Your confidence, from 1 (poor) to 5 (excellent)",
      `${explainer} confidence`,
      CONFIDENCES,
      earlier?.confidence,
    ),
  );
}

/**
 * @param {string} question
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string | number | boolean} [earlier] The answer that was given before, if any.
 */
function radioGroup(question, name, choices, earlier) {
  const radios = choices.map(([value, text]) => {
    const checked = earlier !== undefined && value === String(earlier);
    return element(
      "label",
      element("input", { type: "radio", name, value, required: true, checked }),
      text,
    );
  });
  return element("fieldset.choices", element("legend", question), radios);
}

/**
 * @param {FormValues} values
 * @param {string[]} explainers
 * @returns {Questionnaire}
 */
function readAnswer(values, explainers) {
  /** @type {Record<string, Opinion>} */
  const opinions = {};
  for (const explainer of explainers) {
    opinions[explainer] = {
      found: values.text(`${explainer} found`) === "true",
      visibility: values.text(`${explainer} visibility`),
      confidence: Number(values.text(`${explainer} confidence`)),
    };
  }
  return {
    quality: values.text("quality"),
    flaw: values.text("flaw"),
    comment: values.text("comment"),
    explainers: opinions,
  };
}
