// The two panels beside the viewer: the weld's record, and what was found.
import { download } from "./api.js";
import { button, facts, h, line, number, select, show, table, tag } from "./dom.js";
import { proposalTag, stateTag } from "./queue.js";
import { addFiles } from "./upload.js";
import * as dialogs from "./weld-dialogs.js";

const part = (title, ...parts) => h("section.stack", h("h3", title), ...parts);
const link = (weld) => weld && h("a", { href: `#/weld/${weld.id}` }, weld.name);
const notice = (text) => text && h("p.notice", text);
const sending = h("div.row");

function shotButton(review, shot) {
  const { state, summary, place, active, withdrawn } = shot;
  const found = state === "waiting" ? "inspecting…" : state === "failed" ? "not read" : !summary.assessed ? "not assessed"
    : `${summary.flaws} indication${summary.flaws === 1 ? "" : "s"}${summary.undecided ? `, ${summary.undecided} open` : ""}`;
  const where = place && `${place.side} ${place.mm.join("–")} mm`;
  return h(active ? "button.shot" : "button.shot.gone", { "aria-pressed": shot.id === review.shot.id, onclick: () => review.load(shot.id) },
    shot.name, h("small", [where, active ? found : withdrawn ? "withdrawn" : "shot again"].filter(Boolean).join(" · ")));
}

function coverageBar({ side, shown, gaps }, length) {
  const spans = shown.map(([from, to]) => h("i", { style: { left: `${(100 * from) / length}%`, width: `${(100 * (to - from)) / length}%` } }));
  const words = gaps.length ? `Gaps: ${gaps.map((gap) => gap.map(Math.round).join("–")).join(", ")} mm` : "Whole length shown";
  return [h("div.bar.cover", spans), h(gaps.length ? "p.warn" : "p.quiet", side && `${side}: `, words)];
}

export function recordPanel(review) {
  const { weld, record, locked } = review;
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => addFiles([...picker.files], weld, sending, () => review.load()) });
  return [
    h("section.stack", h("h1", weld.name), h("div.row", stateTag(weld)),
      facts([["Job", weld.job], ["Welder", weld.welder], ["Procedure", weld.procedure], ["Length", weld.length_mm && `${weld.length_mm} mm`],
        ["Repair of", link(record.links.replaces)], ["Repaired as", link(record.links.repair)]]),
      h("div.row", !locked && button("Edit", () => dialogs.editWeld(review)), button("History", () => dialogs.history(review)))),
    part("Shots", record.shots.map((shot) => shotButton(review, shot)), sending,
      !locked && h("div.row", picker, button("Add", () => picker.click()), review.shot && button("Place…", () => dialogs.placeShot(review)))),
    part("Coverage", record.coverage.length ? record.coverage.map((side) => coverageBar(side, weld.length_mm))
      : h("p.quiet", "Give the weld's length, and place each shot by its markers.")),
  ];
}

function callsTable(review, actions) {
  const scaled = review.scan.axes.columns, film = review.scan.modality === "rt";
  const rows = review.marks.map(({ edit, found }) => {
    const tint = edit.state === "rejected" ? "rejected" : edit.name === "geometry" ? "geometry" : edit.state === "confirmed" ? "bad" : "warn";
    const cells = [
      review.scans.length > 1 ? `${edit.scan + 1}.${found.number}` : found.number, h(`span.${tint}`, edit.name, edit.state === "confirmed" && " ✓"),
      number(scaled ? found.along_mm?.[0] ?? found.position_mm : found.box[0], 0), number(scaled ? found.length_mm : found.length_px),
      number(film ? found.width_mm : found.depth_mm), found.proposal?.disposition === "reject" && tag(found.proposal.rule, "bad"),
    ];
    return line(cells, { className: "pick", "aria-selected": edit.id === review.chosen, onclick: () => actions.choose(edit.id) });
  });
  return h("div.calls", table(["#", "Class", `At ${scaled ? "mm" : "px"}`, "Length", film ? "Width" : "Depth", "Rule"], rows));
}

function markDetails(review, actions) {
  const { edit, found, remark, drawn } = review.mark, mm = (value) => value !== null && `${number(value)} mm`, bound = found.saturated ? "≥ " : "";
  const classes = [...new Set([...review.classes, edit.name])].map((name, index) => [name, index < 9 && review.classes[index] ? `${index + 1}  ${name}` : name]);
  return part(`Indication ${found.number} · ${drawn ? "drawn" : edit.state}`,
    !review.locked && h("div.row", button("Confirm", actions.confirm, "C"), button(drawn ? "Remove" : "Reject", actions.reject, "X"), button("Resize", actions.resize, "R"),
      select(classes, edit.name, { "aria-label": "Class", onchange: ({ target }) => actions.name(target.value) }), button("Comment", actions.note, "W")),
    facts([["Score", found.score && number(found.score, 2)], ["Shape", found.shape], ["Height", mm(found.height_mm)], ["Offset", mm(found.offset_mm)], ["Leg", found.leg],
      ["Amplitude", found.amplitude_percent !== null && `${bound}${number(found.amplitude_percent, 0)} %${found.amplitude_db === null ? "" : `, ${bound}${number(found.amplitude_db)} dB`}`],
      ["Comment", edit.comment]]),
    remark && h("p.quiet", remark));
}

function sectionPicture(review) {
  const { scan, shot, index, weld } = review, src = `/api/shots/${shot.id}/scans/${index}/section.svg?${weld.version}`;
  const drawn = scan.section && ("probe_offset_mm" in scan.calibration || "mm_per_row" in scan.calibration);
  return drawn && part("Cross-section",
    h("img.section", { src, alt: "Cross-section", onclick: () => show(h("img.section", { src, alt: "Cross-section" }), true) }),
    scan.beams > 1 && h("div.row", button("Top, side and end views", () => show(h("img", { src: `/api/shots/${shot.id}/views.jpg`, alt: "Top, side and end views" }), true))));
}

function scanDetails(review) {
  const { scan, shot, record } = review, used = [shot.model, shot.settings.classifier].filter(Boolean).map((key) => record.models[key]);
  return part("Scan", facts([
    ...used.filter(Boolean).map((model) => ["Model", [model.name, " ", h(model.state === "approved" ? "span.good" : "span.warn", model.standing)]]),
    ["Calibration", scan.words.calibration], ["Validity", scan.words.validity], ["Uninspected", scan.words.gaps.join("; ")], ["IQI wire seen", shot.iqi_wire],
  ]));
}

function disposition(review, actions) {
  const { weld, record, scan } = review, { signature } = weld;
  return part("Disposition",
    scan?.proposal && h("p", proposalTag(scan.proposal.disposition), " Proposed: ", scan.words.proposal),
    signature && h("p", stateTag(weld), ` by ${signature.name}, ${new Date(signature.at).toLocaleString()}. ${signature.comment}`),
    h("div.row",
      signature ? button("Reopen", () => dialogs.reopen(review)) : [button("Sign", actions.sign, "S", { primary: true }), button("Undo", actions.undo, "Z")],
      weld.disposition === "reject" && !record.links.repair && button("Start a repair", async () => (location.hash = `#/weld/${(await review.send(`welds/${weld.id}/repair`)).id}`)),
      ["pdf", "html"].map((kind) => button(kind.toUpperCase(), () => download(`welds/${weld.id}/report.${kind}`), null, { title: signature ? "The signed report" : "A draft report" }))));
}

export function findingsPanel(review, actions) {
  const { shot, scan, marks } = review, ready = shot?.state === "ready";
  const reasons = [...new Set(ready ? review.scans.flatMap((one) => one.reasons) : [])];
  return [
    notice(review.weld.flag), notice(shot?.error && `Not read. ${shot.error}`), reasons.map((reason) => notice(`Not assessed. ${reason}`)),
    shot?.state === "waiting" && h("div.row", h("progress"), "Inspecting…"),
    ready && part("Indications", marks.length ? callsTable(review, actions) : h("p.quiet", reasons.length ? "The scan could not be assessed." : "None was proposed.")),
    ready && review.mark && markDetails(review, actions),
    disposition(review, actions),
    ready && [sectionPicture(review), scanDetails(review)],
    shot && !review.locked && h("div.row", button("Settings…", () => dialogs.settings(review)),
      scan && (scan.modality === "rt" ? button("IQI wire…", () => dialogs.wire(review)) : button("Calibrate…", () => dialogs.calibrate(review)))),
  ];
}
