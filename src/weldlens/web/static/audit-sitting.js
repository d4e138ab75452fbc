// An expert answers an audit's cases, or marks a blind trial's scans.
import { get, post } from "./api.js";
import { button, fill, h, listen } from "./dom.js";
import { Viewer } from "./viewer.js";

export const METHODS = { gradcam: "Grad-CAM (or the probability map)", lime: "LIME" };

const choices = (legend, name, options, value) =>
  h("fieldset.choices", h("legend", legend), options.map((option) => [option, option].flat()).map(([own, text]) =>
    h("label", h("input", { type: "radio", name, value: own, required: true, checked: String(own) === String(value) }), text)));

function questionnaire(audit, sitting) {
  const { at } = sitting, answer = audit.cases[at].answer;
  const opinions = audit.explainers.map((method) => {
    const own = answer?.explainers[method];
    return h("section.card.case", h("h3", METHODS[method] ?? method),
      h("img", { src: `/api/audits/${audit.id}/cases/${at}/pictures/${encodeURIComponent(method)}`, alt: `The scan, and its map by ${method}` }),
      choices("Does the map find the flaw?", `${method} found`, [[true, "Yes"], [false, "No"]], own?.found),
      choices("How visible is the flaw in it?", `${method} visibility`, [["clear", "Clearly"], ["partial", "Partly"], ["none", "Not at all"]], own?.visibility),
      choices("Your confidence, from 1 (poor) to 5 (excellent)", `${method} confidence`, [1, 2, 3, 4, 5], own?.confidence));
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const given = Object.fromEntries(new FormData(event.target));
    const explainers = Object.fromEntries(audit.explainers.map((method) =>
      [method, { found: given[`${method} found`] === "true", visibility: given[`${method} visibility`], confidence: Number(given[`${method} confidence`]) }]));
    return sitting.save({ quality: given.quality, flaw: given.flaw, comment: given.comment, explainers });
  };
  return h("form.sheet", { onsubmit }, sitting.heading(), h("div.cards", opinions),
    h("section.card", h("h3", "The image"),
      choices("Quality", "quality", ["clear", "under-exposed", "over-exposed", "noisy"], answer?.quality),
      choices("Type of flaw", "flaw", audit.flaws, answer?.flaw),
      h("div.row", h("input.grow", { name: "comment", placeholder: "Comment", value: answer?.comment ?? "" }), h("button.primary", "Save and next"))));
}

function trial(audit, sitting, signal) {
  const viewer = new Viewer(), panel = h("aside"), common = viewer.controls();
  let boxes = [];
  const draw = () => {
    viewer.shapes = boxes.map((box, index) => ({ box, tint: "flaw", label: String(index + 1) }));
    viewer.redraw();
    fill(panel, sitting.heading(), h("p.quiet", "Draw a close box round every flaw that you would call. A scan may have none."),
      h("p", `${boxes.length} marked`), h("div.row", button("Draw", take, "D"), button("Undo", undo, "Z")), button("Save and next", save, "Enter", { primary: true }));
  };
  const take = () => viewer.setTool({ draws: "box", hint: "Drag a box round the flaw.", done: (box) => { boxes.push(box); viewer.setTool(null); draw(); } });
  const undo = () => { boxes.pop(); draw(); };
  const save = () => sitting.save({ boxes });
  listen({ D: ["Draw", take], Z: ["Undo", undo], Enter: ["Save and next", save], ...common.keys }, signal);
  const page = h("div.bench.trial", h("div.stage", h("div"), viewer.element, h("div.row.readout", viewer.readout, common.buttons)), panel);
  return async () => {
    const { shot, scan, answer } = audit.cases[sitting.at];
    boxes = [...(answer?.boxes ?? [])];
    viewer.clear();
    draw();
    await viewer.open(shot, scan);
    return page;
  };
}

export async function sittingPage(signal, key) {
  const audit = await get(`audits/${key}`), frame = h("div", { style: { height: "100%" } }), { cases } = audit;
  const unanswered = () => cases.findIndex((one) => !one.answer);
  const sitting = {
    at: Math.max(unanswered(), 0),
    heading: () => h("div.row", h("h1.grow", audit.title), h("span.quiet", `Case ${sitting.at + 1} of ${cases.length}`),
      button("‹", () => turn(sitting.at - 1), null, { disabled: !sitting.at, "aria-label": "Previous case" }),
      button("›", () => turn(sitting.at + 1), null, { disabled: sitting.at + 1 === cases.length, "aria-label": "Next case" })),
    async save(answer) {
      const { at } = sitting;
      await post(`audits/${key}/cases/${at}`, answer);
      cases[at].answer = answer;
      if (unanswered() >= 0) return turn(unanswered());
      location.hash = "#/audits";
      return undefined;
    },
  };
  const page = audit.kind === "blind" ? trial(audit, sitting, signal) : () => questionnaire(audit, sitting);
  async function turn(at) {
    sitting.at = at;
    fill(frame, await page());
  }
  await turn(sitting.at);
  return frame;
}
