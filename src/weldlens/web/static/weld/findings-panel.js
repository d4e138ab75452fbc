// The panel to the right of the viewer: what was found in the open shot, and the disposition.

import { crossSectionUrl, downloadReport, overviewUrl, startRepair } from "../server/routes.js";
import { showDialog } from "../ui/dialogs.js";
import { element, fill } from "../ui/dom.js";
import { button, factList, panelSection, scrollToChosenRow } from "../ui/widgets.js";
import { modelName, proposalTag, weldStateTag } from "../ui/wording.js";
import { indicationDetails, indicationsTable } from "./indications.js";
import { askForCalibration, askForIqiWire, askForSettings } from "./shot-dialogs.js";
import { askToReopen } from "./weld-dialogs.js";

/** @import { Mark, Scan, Shot } from "../server/replies.js" */
/** @import { ScanId } from "../server/routes.js" */
/** @import { Fact } from "../ui/widgets.js" */
/** @import { Actions } from "./actions.js" */
/** @import { Review } from "./review.js" */
/** @import { Toolbar } from "./toolbar.js" */

/** @typedef {{review: Review, actions: Actions, toolbar: Toolbar}} PageParts */

/**
 * One image serves every drawing of the panel, so that it is fetched only when it has changed.
 * @type {HTMLImageElement}
 */
const sectionImage = element("img.section", {
  alt: "Cross-section",
  onclick: () => showDialog(sectionImage.cloneNode(), { wide: true }),
});

export class FindingsPanel {
  #notices = element("div.parts");
  #list = element("div.parts");
  #rest = element("div.parts");
  element = element("aside", this.#notices, this.#list, this.#rest);
  /**
   * The marks that the table shows. Choosing one of hundreds must not build all their rows again.
   * @type {Mark[] | null}
   */
  #listed = null;

  /** @param {PageParts} page */
  draw(page) {
    const { review } = page;
    const { weld, shot, scan, chosenMark } = review;
    const isReady = shot?.state === "ready" && scan;
    const scans = isReady ? review.scans : [];
    const reasons = [...new Set(scans.flatMap((beam) => beam.reasons))];
    fill(
      this.#notices,
      weld.flag && notice(weld.flag),
      shot?.error && notice(`Not read. ${shot.error}`),
      shot?.state === "waiting" && element("div.row", element("progress"), "Inspecting…"),
      reasons.map((reason) => notice(`Not assessed. ${reason}`)),
      [...new Set(scans.flatMap((beam) => beam.notes))].map(notice),
    );
    this.#drawList(page, isReady ? review.marks : null, reasons.length === 0);
    fill(
      this.#rest,
      isReady && chosenMark && indicationDetails(page, chosenMark),
      dispositionSection(page),
      isReady && [
        uninspectedSection(scan),
        crossSection(review, shot, scan),
        evidenceSection(scan),
        scanSection(review, shot, scan),
      ],
      shotButtons(review),
    );
  }

  /**
   * @param {PageParts} page
   * @param {Mark[] | null} marks There are none to list until the shot has been inspected.
   * @param {boolean} isAssessed
   */
  #drawList(page, marks, isAssessed) {
    const list = this.#list;
    if (marks !== this.#listed) {
      this.#listed = marks;
      const scrollTop = list.querySelector(".calls")?.scrollTop ?? 0;
      const whyNone = isAssessed ? "None was proposed." : "The scan could not be assessed.";
      const content = marks?.length ? indicationsTable(page) : element("p.quiet", whyNone);
      fill(list, marks && panelSection("Indications", content));
      list.querySelector(".calls")?.scrollTo(0, scrollTop);
    }
    for (const [index, row] of list.querySelectorAll("tbody tr").entries()) {
      row.ariaSelected = String(marks?.[index].edit.id === page.review.chosenMarkId);
    }
    scrollToChosenRow(list);
  }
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
function uninspectedSection({ words }) {
  const gaps = words.gaps.map((gap) => element("p.warn", gap));
  return gaps.length > 0 && panelSection("Not inspected", gaps);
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
function crossSection(review, shot, { section, calibration, traits, sweep }) {
  const isBeamKnown =
    calibration.probe_offset_mm !== undefined || calibration.mm_per_row !== undefined;
  if (!section || !isBeamKnown) {
    return null;
  }
  const scanId = { shotId: shot.id, index: sweep };
  const src = crossSectionUrl(scanId, review.weld.version);
  if (sectionImage.getAttribute("src") !== src) {
    sectionImage.src = src;
  }
  return panelSection(
    "Cross-section",
    sectionImage,
    !traits.has_lateral_wave && element("div.row", overviewButton(scanId)),
  );
}

/** @param {ScanId} scanId */
function overviewButton(scanId) {
  const title = "Top, side and end views";
  return button(title, () =>
    showDialog(element("img", { src: overviewUrl(scanId), alt: title }), { wide: true }),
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
