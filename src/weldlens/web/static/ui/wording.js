// How numbers, names and states are put on every page.

import { tag } from "./widgets.js";

/** @import { ProposedDisposition, Weld } from "../server/replies.js" */
/** @import { Choice } from "./widgets.js" */

/** @type {Choice[]} */
export const TECHNIQUES = [
  ["rt", "Radiograph"],
  ["tofd", "TOFD"],
  ["pulse-echo", "Pulse-echo"],
];

/** The detector that needs no trained model. */
export const BUILT_IN_DETECTOR = { id: "threshold", name: "Built-in detector" };

/** @type {Record<string, string | undefined>} */
const EXPLAINER_TITLES = { gradcam: "Grad-CAM (or the probability map)", lime: "LIME" };

/** @type {Partial<Record<ProposedDisposition, "warn" | "bad">>} */
const PROPOSAL_TONES = { reject: "bad", "cannot be assessed": "warn" };

/**
 * The built-in detector is known by its id, because a workspace may hold another name for it.
 * @param {{id: string, name: string}} model
 */
export function modelName({ id, name }) {
  return id === BUILT_IN_DETECTOR.id ? BUILT_IN_DETECTOR.name : name;
}

/** @param {string} explainer */
export function explainerTitle(explainer) {
  return EXPLAINER_TITLES[explainer] ?? explainer;
}

/**
 * Returns a number with so many decimals, or a dash if it is not known.
 * @param {number | null | undefined} value
 */
export function formatNumber(value, decimals = 1) {
  return value?.toFixed(decimals) ?? "–";
}

/**
 * Returns a share from 0 to 1 as a percentage, or a dash if it is not known.
 * @param {number | null} share
 */
export function formatPercent(share) {
  return share === null ? "–" : `${Math.round(100 * share)} %`;
}

/**
 * Returns `count` as a percentage of `total`, or a dash if the total is zero.
 * @param {number} count
 * @param {number} total
 */
export function formatShare(count, total) {
  return formatPercent(total ? count / total : null);
}

/**
 * Returns enough of a hash for a person to tell it from others.
 * @param {string} hash
 */
export function shortHash(hash) {
  return hash.slice(0, 12);
}

/** @param {ProposedDisposition | null} proposal */
export function proposalTag(proposal) {
  return proposal && tag(proposal, PROPOSAL_TONES[proposal]);
}

/** @param {Weld} weld */
export function weldStateTag(weld) {
  if (weld.disposition === "accept") {
    return tag("accepted", "good");
  }
  if (weld.disposition === "reject") {
    return tag("rejected", "bad");
  }
  return tag(weld.status === "review" ? "to review" : "inspecting…");
}

/** @param {{closed: boolean}} audit */
export function auditStateTag(audit) {
  return audit.closed ? tag("closed") : tag("open", "warn");
}
