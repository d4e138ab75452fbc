// The panel to the right of the viewer: what was found in the open shot, and the disposition.

import { crossSectionUrl, downloadReport, projectionsUrl, startRepair } from "../server/routes.js";
import { showDialog } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { button, factList, panelSection } from "../ui/widgets.js";
import { modelName, proposalTag, weldStateTag } from "../ui/wording.js";
import { indicationDetails, indicationsTable } from "./indications.js";
import { askForCalibration, askForIqiWire, askForSettings } from "./shot-dialogs.js";
import { askToReopen } from "./weld-dialogs.js";

/** @import { Scan, Shot } from "../server/replies.js" */
/** @import { Fact } from "../ui/widgets.js" */
/** @import { Actions } from "./actions.js" */
/** @import { Review } from "./review.js" */
/** @import { Toolbar } from "./toolbar.js" */

/** @typedef {{review: Review, actions: Actions, toolbar: Toolbar}} PageParts */

/** @param {PageParts} page */
export function findingsPanel(page) {
  const { review } = page;
  const { weld, shot, scan, chosenMark } = review;
  const notices = [
    weld.flag && notice(weld.flag),
    shot?.error && notice(`Not read. ${shot.error}`),
  ];
  if (shot?.state !== "ready" || !scan) {
    return [
      notices,
      shot?.state === "waiting" && element("div.row", element("progress"), "Inspecting…"),
      dispositionSection(page),
      shotButtons(review),
    ];
  }
  const reasons = [...new Set(review.scans.flatMap((beam) => beam.reasons))];
  const notes = [...new Set(review.scans.flatMap((beam) => beam.notes))];
  const whyNone = reasons.length > 0 ? "The scan could not be assessed." : "None was proposed.";
  const indications =
    review.marks.length > 0 ? indicationsTable(page) : element("p.quiet", whyNone);
  return [
    notices,
    reasons.map((reason) => notice(`Not assessed. ${reason}`)),
    notes.map(notice),
    panelSection("Indications", indications),
    chosenMark && indicationDetails(page, chosenMark),
    dispositionSection(page),
    evidenceSection(scan),
    crossSection(review, shot, scan),
    scanSection(review, shot, scan),
    shotButtons(review),
  ];
}

/** @param {string} text */
function notice(text) {
  return element("p.notice", text);
}

/** @param {PageParts} page */
function dispositionSection(page) {
  const { weld, scan } = page.review;
  const { signature } = weld;
  const title = signature ? "The signed report" : "A draft report";
  const reportButtons = ["pdf", "html"].map((format) =>
    button(format.toUpperCase(), () => downloadReport(weld.id, format), { title }),
  );
  return panelSection(
    "Disposition",
    scan?.proposal &&
      element("p", proposalTag(scan.proposal.disposition), " Proposed: ", scan.words.proposal),
    signature && element("p", weldStateTag(weld), signatureText(signature)),
    element("div.row", signingButtons(page), reportButtons),
  );
}

/** @param {Scan} scan */
function evidenceSection({ words }) {
  /** @type {Fact[]} */
  const facts = words.evidence.map(({ title, present, text }) => [
    title,
    present ? text : element("span.warn", `Missing. ${text}`),
  ]);
  return panelSection("Evidence", factList(facts));
}

/** @param {{name: string, at: string, comment: string}} signature */
function signatureText({ name, at, comment }) {
  return ` by ${name}, ${new Date(at).toLocaleString()}. ${comment}`;
}

/** @param {PageParts} page */
function signingButtons({ review, actions }) {
  if (!review.isSigned) {
    return [
      button("Sign", () => actions.sign(), { key: "S", primary: true }),
      button("Undo", () => actions.undo(), { key: "Z" }),
    ];
  }
  const awaitsRepair = review.weld.disposition === "reject" && !review.record.links.repair;
  return [
    button("Reopen", () => askToReopen(review)),
    awaitsRepair && button("Start a repair", () => openRepair(review)),
  ];
}

/** @param {Review} review */
async function openRepair(review) {
  const repair = await review.save((version) => startRepair(review.weld.id, { version }));
  location.hash = `#/weld/${repair.id}`;
}

/**
 * @param {Review} review
 * @param {Shot} shot
 * @param {Scan} scan
 */
function crossSection(review, shot, { section, calibration, beams }) {
  const isBeamKnown =
    calibration.probe_offset_mm !== undefined || calibration.mm_per_row !== undefined;
  if (!section || !isBeamKnown) {
    return null;
  }
  const src = crossSectionUrl({ shotId: shot.id, index: review.scanIndex }, review.weld.version);
  const alt = "Cross-section";
  const enlarge = () => showDialog(element("img.section", { src, alt }), { wide: true });
  return panelSection(
    "Cross-section",
    element("img.section", { src, alt, onclick: enlarge }),
    beams > 1 && element("div.row", projectionsButton(shot)),
  );
}

/** @param {Shot} shot */
function projectionsButton(shot) {
  const title = "Top, side and end views";
  return button(title, () =>
    showDialog(element("img", { src: projectionsUrl(shot.id), alt: title }), { wide: true }),
  );
}

/**
 * @param {Review} review
 * @param {Shot} shot
 * @param {Scan} scan
 */
function scanSection(review, shot, { words }) {
  /** @type {Fact[]} */
  const facts = [];
  for (const id of [shot.model, shot.settings.classifier]) {
    if (id && id in review.record.models) {
      const { name, state, standing } = review.record.models[id];
      const approval = element(state === "approved" ? "span.good" : "span.warn", standing);
      facts.push(["Model", [modelName({ id, name }), " ", approval]]);
    }
  }
  facts.push(
    ["Calibration", words.calibration],
    ["Validity", words.validity],
    ["Uninspected", words.gaps.join("; ")],
    ["IQI wire seen", shot.iqi_wire],
  );
  return panelSection("Scan", factList(facts));
}

/** @param {Review} review */
function shotButtons(review) {
  const { shot, scan } = review;
  if (!shot || review.isSigned) {
    return null;
  }
  const buttons = [button("Settings…", () => askForSettings(review))];
  if (scan && !scan.traits.is_ultrasound) {
    buttons.push(button("IQI wire…", () => askForIqiWire(review)));
  } else if (scan) {
    buttons.push(button("Calibrate…", () => askForCalibration(review, scan)));
  }
  return element("div.row", buttons);
}
