// The dialogs about the weld as a whole, and the one about a mark.

import { getWeld, reopenWeld, saveWeld, signWeld } from "../server/routes.js";
import { showDialog, showForm } from "../ui/dialogs.js";
import { element, toast } from "../ui/dom.js";
import { table } from "../ui/widgets.js";
import { shortHash } from "../ui/wording.js";

/** @import { Mark, MarkEdit } from "../server/replies.js" */
/** @import { Review } from "./review.js" */

/** @param {Review} review */
export function askForRecord(review) {
  const { weld } = review;
  showForm({
    title: "The weld's record",
    fields: [
      { name: "job", label: "Job", value: weld.job },
      { name: "name", label: "Weld", value: weld.name },
      { name: "welder", label: "Welder", value: weld.welder },
      { name: "procedure", label: "Procedure", value: weld.procedure },
      {
        name: "length_mm",
        label: "Length or circumference, mm",
        type: "number",
        value: weld.length_mm,
      },
    ],
    onSubmit(values) {
      const changes = {
        job: values.text("job"),
        name: values.text("name"),
        welder: values.text("welder"),
        procedure: values.text("procedure"),
        length_mm: values.number("length_mm"),
      };
      return review.save((version) => saveWeld(weld.id, { ...changes, version }));
    },
  });
}

/**
 * Asks for a mark's comment and its class. Giving it another class also confirms it.
 * @param {Mark} mark
 * @param {(changes: Partial<MarkEdit>) => Promise<void>} save
 */
export function askForComment({ edit, found }, save) {
  showForm({
    title: `Indication ${found.number}`,
    fields: [
      { name: "comment", label: "Comment", type: "comment", value: edit.comment },
      { name: "name", label: "Class", value: edit.name, required: true },
    ],
    onSubmit(values) {
      const changes = { comment: values.text("comment"), name: values.text("name") };
      return save(changes.name === edit.name ? changes : { ...changes, state: "confirmed" });
    },
  });
}

/** @param {Review} review */
function requireReadyToSign(review) {
  if (review.isSigned) {
    throw new Error("The weld is already signed.");
  }
  const { undecided } = review.weld.summary;
  if (undecided > 0) {
    throw new Error(`${undecided} indications are neither confirmed nor rejected.`);
  }
  const unseen = review.record.shots.find((shot) => shot.active && !review.seenShots.has(shot.id));
  if (unseen) {
    throw new Error(`Open ${unseen.name} before signing.`);
  }
}

/** @param {Review} review */
export function askToSign(review) {
  requireReadyToSign(review);
  const { weld } = review;
  const { flaws, proposal } = weld.summary;
  const proposalText = proposal ? `The rules propose: ${proposal}.` : "No rules were applied.";
  showForm({
    title: `Sign ${weld.name}`,
    introduction: element("p.quiet", `${flaws} confirmed indications. ${proposalText}`),
    fields: [
      {
        name: "disposition",
        label: "Your disposition",
        required: true,
        choices: [
          ["", "Choose…"],
          ["accept", "Accept"],
          ["reject", "Reject"],
        ],
      },
      {
        name: "password",
        label: "Your password",
        type: "password",
        required: true,
        autocomplete: "off",
      },
      { name: "comment", label: "Comment", type: "comment" },
    ],
    verb: "Sign",
    async onSubmit(values) {
      const signing = {
        disposition: values.text("disposition"),
        password: values.text("password"),
        comment: values.text("comment"),
        seen: [...review.seenShots],
      };
      await review.save((version) => signWeld(weld.id, { ...signing, version }));
      toast("Signed. Press Q for the queue.");
    },
  });
}

/** @param {Review} review */
export function askToReopen(review) {
  showForm({
    title: "Withdraw the signature",
    fields: [{ name: "comment", label: "Reason", type: "comment", required: true }],
    verb: "Reopen",
    onSubmit(values) {
      const comment = values.text("comment");
      return review.save((version) => reopenWeld(review.weld.id, { comment, version }));
    },
  });
}

/** @param {Review} review */
export async function showHistory(review) {
  const { history } = await getWeld(review.weld.id);
  const rows = history.map((event) => [
    event.number,
    new Date(event.at).toLocaleString(),
    event.actor,
    event.action,
    shortHash(event.hash),
  ]);
  const events = table(["Event", "When", "Who", "What", "Hash"], rows);
  showDialog(element("div.stack", element("h2", "History"), events), { wide: true });
}
