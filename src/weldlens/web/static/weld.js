// The review page: its tools, its keys, and what the viewer shows.
import { me, request } from "./api.js";
import { button, every, fill, h, listen, select, toast } from "./dom.js";
import { Review, isFlaw } from "./review.js";
import { Viewer } from "./viewer.js";
import * as dialogs from "./weld-dialogs.js";
import { findingsPanel, recordPanel } from "./weld-panels.js";

function shapesOf(review) {
  const tint = ({ edit }) => (edit.state === "rejected" ? "quiet" : edit.name === "geometry" ? "geometry" : edit.state === "confirmed" ? "flaw" : "open");
  const { uninspected, also_seen: echoes, calibration, shape } = review.scan, own = review.marks.filter(({ edit }) => edit.scan === review.index);
  const landmarks = [calibration.lateral_wave_row, calibration.back_wall_row].filter((row) => row !== undefined);
  return [
    ...uninspected.map((gap) => ({ box: gap.box, tint: "open", shaded: gap.dead_zone ? 0.12 : 0.3 })),
    ...landmarks.map((row) => ({ box: [0, row + 0.25, shape[1], row + 0.75], tint: "accent", shaded: 0.8 })),
    ...echoes.map((echo) => ({ box: echo.box, tint: echo.class === "geometry" ? "geometry" : "open", faint: true })),
    ...own.map((mark) => ({
      id: mark.edit.id, box: mark.edit.box ?? mark.found.box, outline: !mark.edit.box && mark.found.outline, rows: mark.edit.tips,
      tint: tint(mark), faint: !isFlaw(mark), chosen: mark === review.mark,
      label: `${mark.found.number}${mark === review.mark || own.length < 13 ? ` ${mark.edit.name}` : ""}`,
    })),
  ];
}

export async function weldPage(signal, key) {
  const [left, right, beams, tools] = [h("aside"), h("aside"), h("span.row"), h("span.row")];
  let shown, explained, method = null;
  const review = new Review(key, draw);
  const viewer = new Viewer({ onpick: (id) => choose(id, false), onresize: (box) => decide({ box, state: "confirmed" }), ontool: drawTools });

  async function draw() {
    const { shot, scans } = review;
    if (review.mark) review.index = review.mark.edit.scan;
    const scrolled = right.querySelector(".calls")?.scrollTop ?? 0;
    fill(left, recordPanel(review));
    fill(right, findingsPanel(review, actions));
    right.querySelector(".calls")?.scrollTo(0, scrolled);
    right.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
    const names = scans.map(({ name, calibration: { angle_deg: angle } }, index) => [String(index), angle === undefined ? name : `${name} · ${angle}°`]);
    fill(beams, scans.length > 1 && select(names, String(review.index), { "aria-label": "Beam", onchange: ({ target }) => showScan(Number(target.value)) }));
    const wanted = shot?.state === "ready" ? JSON.stringify([shot.id, review.index, shot.settings]) : null;
    viewer.shapes = wanted ? shapesOf(review) : [];
    if (wanted !== shown) await ((shown = wanted) ? viewer.open(shot.id, review.index) : viewer.clear());
    drawTools();
    viewer.redraw();
    explain().catch((error) => toast(error.message, "error"));
  }

  async function explain() {
    const wanted = method && review.mark ? `marks/${review.chosen}/explanations/${method}` : null;
    if (wanted === explained) return;
    [explained, viewer.heat] = [wanted, null];
    viewer.redraw();
    if (!wanted) return;
    const response = await request(wanted), picture = await createImageBitmap(await response.blob());
    if (wanted === explained) viewer.heat = { picture, box: response.headers.get("x-box").split(",").map(Number) };
    viewer.redraw();
  }

  async function choose(id, bring = true) {
    review.chosen = id;
    await draw();
    if (bring && review.mark && viewer.facts) viewer.focus(review.mark.found.box);
  }

  function showScan(index) {
    if (index >= 0 && index < review.scans.length) Object.assign(review, { index, chosen: null });
    return draw();
  }

  function step(by) {
    const { marks } = review, at = marks.indexOf(review.mark);
    return marks.length && choose(marks.at(at < 0 && by < 0 ? -1 : (at + by) % marks.length).edit.id);
  }

  function editable() {
    if (review.locked) throw new Error("The weld is signed. Reopen it to change it.");
    if (review.shot?.state !== "ready") throw new Error("This shot has not been inspected.");
  }

  function chosen() {
    editable();
    if (!review.mark) throw new Error("Choose an indication first: click it, or press N.");
    return review.mark;
  }

  const decide = (changes) => review.saveMark(chosen().edit.id, changes);

  /** Saves, and moves on at once to the next call that is still open. */
  async function settle(changes) {
    const mark = chosen(), { marks } = review, at = marks.indexOf(mark), saved = decide(changes);
    mark.settling = true;
    const next = [...marks.slice(at), ...marks.slice(0, at)].find((one) => one.edit.state === "proposed" && isFlaw(one) && !one.settling);
    await Promise.all([saved, next && choose(next.edit.id)]);
  }

  const once = (name, draws, hint, done) => ({ name, draws, hint, done: (...ends) => { viewer.setTool(null); return done(...ends); } });
  const TOOLS = {
    D: () => (editable(), once("Draw", "box", "Drag a box round the flaw.", (box) =>
      review.saveMark(null, { box, state: "confirmed", name: review.lastClass ?? review.classes[0] }))),
    R: () => (chosen(), once("Resize", "box", "Drag its new box.", (box) => decide({ box, state: "confirmed" }))),
    M: () => ({ name: "Measure", draws: "line", done: (box, ends) => { viewer.ruler = ends; drawTools(); } }),
    T: () => (chosen(), once("Tips", "rows", "Drag from its upper tip to its lower tip.", (box) => decide({ tips: [box[1], box[3]], state: "confirmed" }))),
    L: () => (editable(), once("Landmarks", "rows", "Drag from the lateral wave to the back wall.", (box) =>
      dialogs.recalibrate(review, { calibration: { lateral_wave_row: Math.max(box[1] - 0.5, 0), back_wall_row: box[3] - 0.5 } }))),
  };
  const take = (letter) => () => {
    const tool = TOOLS[letter]();
    viewer.setTool(viewer.tool?.name === tool.name ? null : tool);
  };
  const setScale = () => (editable(), viewer.ruler ? dialogs.setScale(review, viewer.ruler) : toast("Measure a known length first: press M."));
  const toggleOverlays = () => { viewer.overlays = !viewer.overlays; return draw(); };
  const nextMethod = () => { method = me.explainers[me.explainers.indexOf(method) + 1] ?? null; return draw(); };

  function drawTools() {
    const modality = review.scan?.modality;
    const offered = [["Draw", "D"], ["Measure", "M"], modality && modality !== "rt" && ["Tips", "T"], modality === "tofd" && ["Landmarks", "L"]];
    fill(tools, offered.filter(Boolean).map(([name, letter]) => button(name, take(letter), letter, { "aria-pressed": viewer.tool?.name === name })),
      viewer.ruler && button("Set scale", setScale, "K"),
      button("Overlays", toggleOverlays, "O", { "aria-pressed": viewer.overlays }),
      button(method ? `Explain: ${method}` : "Explain", nextMethod, "E", { "aria-pressed": Boolean(method) }));
  }

  function turnShot(by) {
    const shots = review.record.shots.filter((one) => one.active), next = shots[shots.findIndex((one) => one.id === review.shot.id) + by];
    return next && review.load(next.id);
  }

  const actions = {
    choose, resize: take("R"),
    confirm: () => settle({ state: "confirmed" }),
    reject: () => settle({ state: chosen().drawn ? "removed" : "rejected" }),
    name: (name) => name && decide({ name: (review.lastClass = name), state: "confirmed" }),
    note: () => dialogs.annotate(chosen(), decide),
    undo: () => review.undo(),
    sign: async () => { await review.saving; return dialogs.sign(review); },
  };
  const common = viewer.controls();
  const help = listen({
    N: ["Next indication (or ↓)", () => step(1)], ArrowDown: ["", () => step(1)], P: ["Previous indication (or ↑)", () => step(-1)], ArrowUp: ["", () => step(-1)],
    C: ["Confirm", actions.confirm], X: ["Reject", actions.reject],
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, [digit === "1" ? "to 9: confirm as that class" : "", () => actions.name(review.classes[digit - 1])]])),
    R: ["Resize (or drag a corner)", take("R")], D: ["Draw", take("D")], W: ["Write a comment, or another class", actions.note], Z: ["Undo", actions.undo],
    M: ["Measure", take("M")], K: ["Set the scale from the measured length", setScale], T: ["Place the tips", take("T")], L: ["Place the TOFD landmarks", take("L")],
    O: ["Overlays", toggleOverlays], E: ["Explanation", nextMethod], ...common.keys,
    "]": ["Next beam", () => showScan(review.index + 1)], "[": ["Previous beam", () => showScan(review.index - 1)],
    ".": ["Next shot", () => turnShot(1)], ",": ["Previous shot", () => turnShot(-1)],
    S: ["Sign", actions.sign], Q: ["Back to the queue", () => (location.hash = "#/queue")],
  }, signal);
  await review.load();
  every(0.7, () => review.record.shots.some((one) => one.state === "waiting") && review.inTurn(() => review.load()), signal);
  return h("div.bench", left,
    h("div.stage", h("div.row", tools, h("span.grow"), beams), viewer.element,
      h("div.row.readout", viewer.readout, common.buttons, button("Keys", help, "?"))),
    right);
}
