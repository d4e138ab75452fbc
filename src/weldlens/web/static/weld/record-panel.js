// The panel to the left of the viewer: the weld's record, its shots, and how much they cover.

import { element } from "../ui/dom.js";
import { addFiles } from "../ui/upload.js";
import { button, factList, filePicker, panelSection } from "../ui/widgets.js";
import { weldStateTag } from "../ui/wording.js";
import { askForPlace } from "./shot-dialogs.js";
import { askForRecord, showHistory } from "./weld-dialogs.js";

/** @import { Coverage, ListedShot, WeldLink } from "../server/replies.js" */
/** @import { Review } from "./review.js" */

/** One element serves every drawing of the panel, since an upload outlasts them. */
const uploadProgress = element("div.row");

/** @param {Review} review */
export function recordPanel(review) {
  return [identitySection(review), shotsSection(review), coverageSection(review)];
}

/** @param {Review} review */
function identitySection(review) {
  const { weld, links } = review.record;
  return element(
    "section.stack",
    element("h1", weld.name),
    element("div.row", weldStateTag(weld)),
    factList([
      ["Job", weld.job],
      ["Welder", weld.welder],
      ["Procedure", weld.procedure],
      ["Length", weld.length_mm && `${weld.length_mm} mm`],
      ["Repair of", linkTo(links.replaces)],
      ["Repaired as", linkTo(links.repair)],
    ]),
    element(
      "div.row",
      !review.isSigned && button("Edit", () => askForRecord(review)),
      button("History", () => showHistory(review)),
    ),
  );
}

/** @param {WeldLink | null} weld */
function linkTo(weld) {
  return weld && element("a", { href: `#/weld/${weld.id}` }, weld.name);
}

/** @param {Review} review */
function shotsSection(review) {
  const { weld, shots } = review.record;
  const picker = filePicker((files) =>
    addFiles(files, { weld, progress: uploadProgress, onSent: () => review.load() }),
  );
  const buttons = element(
    "div.row",
    picker,
    button("Add", () => picker.click()),
    review.shot && button("Place…", () => askForPlace(review)),
  );
  return panelSection(
    "Shots",
    shots.map((shot) => shotButton(review, shot)),
    uploadProgress,
    !review.isSigned && buttons,
  );
}

/**
 * @param {Review} review
 * @param {ListedShot} shot
 */
function shotButton(review, shot) {
  const { place } = shot;
  const where = place && `${place.side} ${place.mm.join("–")} mm · `;
  return element(
    shot.active ? "button.shot" : "button.shot.gone",
    { "aria-pressed": shot.id === review.shot?.id, onclick: () => review.load(shot.id) },
    shot.name,
    element("small", where, shotStateText(shot)),
  );
}

/** @param {ListedShot} shot */
function shotStateText({ active, withdrawn, state, summary }) {
  if (!active) {
    return withdrawn ? "withdrawn" : "shot again";
  }
  if (state === "waiting") {
    return "inspecting…";
  }
  if (state === "failed") {
    return "not read";
  }
  if (!summary?.assessed) {
    return "not assessed";
  }
  const count = summary.flaws === 1 ? "1 indication" : `${summary.flaws} indications`;
  return summary.undecided > 0 ? `${count}, ${summary.undecided} open` : count;
}

/** @param {Review} review */
function coverageSection(review) {
  const { coverage, weld } = review.record;
  const lengthMm = weld.length_mm;
  if (lengthMm === null || coverage.length === 0) {
    const advice = "Give the weld's length, and place each shot by its markers.";
    return panelSection("Coverage", element("p.quiet", advice));
  }
  return panelSection(
    "Coverage",
    coverage.map((side) => coverageBar(side, lengthMm)),
  );
}

/**
 * @param {Coverage} coverage
 * @param {number} lengthMm
 */
function coverageBar({ side, shown, gaps }, lengthMm) {
  const spans = shown.map(([startMm, endMm]) => {
    const left = `${(100 * startMm) / lengthMm}%`;
    const width = `${(100 * (endMm - startMm)) / lengthMm}%`;
    return element("i", { style: { left, width } });
  });
  const sideText = side && `${side}: `;
  const gapsText = gaps.map((gap) => gap.map(Math.round).join("–")).join(", ");
  const caption =
    gaps.length > 0
      ? element("p.warn", sideText, `Gaps: ${gapsText} mm`)
      : element("p.quiet", sideText, "Whole length shown");
  return [element("div.bar.cover", spans), caption];
}
