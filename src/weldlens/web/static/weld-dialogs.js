// The forms of the review page.
import { get } from "./api.js";
import { ask, h, show, table, toast } from "./dom.js";
import { settingsFields, settingsOf } from "./upload.js";

const saveShot = (review, values) => review.send(`shots/${review.shot.id}`, values);
const figure = (name, label, value, more) => ({ name, label, type: "number", value, ...more });

export function editWeld(review) {
  const { weld } = review;
  const fields = [["job", "Job"], ["name", "Weld"], ["welder", "Welder"], ["procedure", "Procedure"]].map(([name, label]) => ({ name, label, value: weld[name] }));
  ask("The weld's record", [...fields, figure("length_mm", "Length or circumference, mm", weld.length_mm)], (values) => review.send(`welds/${weld.id}`, values));
}

export function placeShot(review) {
  const { shot, record } = review, place = shot.place ?? { names: [], mm: [] };
  const earlier = record.shots.filter((one) => one.created < shot.created).map((one) => [one.id, one.name]);
  const marker = (end, title) => [
    { name: `name${end}`, label: `${title} marker`, value: place.names[end], full: true, placeholder: "Its lead number or letter" },
    figure(`mm${end}`, "On the weld, mm", place.mm[end]), figure(`px${end}`, "In the scan, px", place.px?.[end], { placeholder: end ? "Its far end" : "Its near end" }),
  ];
  ask(`Place ${shot.name}`, [
    ...marker(0, "First"), ...marker(1, "Second"), { name: "side", label: "Side", value: place.side, placeholder: "such as A, or 90°" },
    { name: "replaces", label: "Is a reshoot of", options: [["", "Nothing"], ...earlier], value: shot.replaces ?? "" },
    { name: "withdrawn", label: "Counts for this weld", options: [["", "Yes"], ["no", "No: withdraw it"]], value: shot.withdrawn ? "no" : "" },
  ], (v) => saveShot(review, {
    place: v.mm0 === null && v.mm1 === null ? null : {
      side: v.side, names: [v.name0, v.name1], mm: [v.mm0, v.mm1],
      px: v.px0 === null && v.px1 === null ? null : [v.px0 ?? 0, v.px1 ?? shot.summary?.extent_px],
    },
    replaces: v.replaces || null, withdrawn: Boolean(v.withdrawn),
  }), { lead: h("p.quiet", "Across the zero of a girth weld, count on past its length.") });
}

export const wire = (review) =>
  ask("IQI wire seen", [{ name: "iqi_wire", label: "The thinnest wire that you can see", value: review.shot.iqi_wire, placeholder: "such as W13", full: true }], (values) => saveShot(review, values));

export async function settings(review) {
  const now = review.shot.settings, models = (await get("models")).filter((model) => model.kind === "detector");
  const model = { name: "model", label: "Detector", value: now.model ?? "", full: true, options: [["", "The one in use"], ["threshold", "Threshold detector"], ...models.map((one) => [one.id, one.name])] };
  ask("Inspect this shot again", [...(await settingsFields(now)), model],
    (values) => saveShot(review, { settings: { ...now, ...settingsOf(values), model: values.model || null } }), { verb: "Inspect", lead: h("p.quiet", "Your decisions are kept, and measured afresh.") });
}

/** `sections` are those of a procedure file, and go over what the reviewer set before. */
export function recalibrate(review, sections) {
  const now = review.shot.settings, calibration = { ...now.calibration };
  for (const [name, values] of Object.entries(sections)) calibration[name] = { ...calibration[name], ...values };
  return saveShot(review, { settings: { ...now, calibration } });
}

export function calibrate(review) {
  const { scan, shot } = review, own = shot.settings.calibration ?? {}, tofd = scan.modality === "tofd";
  const rows = [
    ["probe", "velocity_mm_us", "Velocity, mm/µs"], ["calibration", "sample_us", "Time step, µs"],
    ...(tofd ? [["probe", "separation_mm", "Probe separation, mm"], ["calibration", "lateral_wave_row", "Lateral wave, row"], ["calibration", "back_wall_row", "Back wall, row"]]
      : [["probe", "angle_deg", "Angle, degrees"], ["probe", "offset_mm", "Exit point from the centreline, mm"], ["calibration", "reference_percent", "Reference level, %"],
        ["weld", "bevel_angle_deg", "Bevel angle, degrees"], ["weld", "cap_width_mm", "Cap width, mm"]]),
    ["calibration", "drop_db", "Length by a drop of, dB"],
  ];
  const found = { ...scan.calibration, offset_mm: scan.calibration.probe_offset_mm, sample_us: scan.axes.rows?.step };
  ask("Calibration", rows.map(([section, name, label]) => figure(name, label, own[section]?.[name], { placeholder: found[name] ?? "" })), (values) => {
    const sections = {};
    for (const [section, name] of rows) (sections[section] ??= {})[name] = values[name];
    return recalibrate(review, sections);
  }, { lead: h("p.quiet", "An empty field keeps the value from the file or the data, shown faintly.") });
}

export function setScale(review, [from, to]) {
  const pixels = Math.hypot(to[0] - from[0], review.scan.modality === "rt" ? to[1] - from[1] : 0);
  if (review.scan.scale_source === "encoder") throw new Error("This scan's positions come from its encoder.");
  ask("Set the scale", [figure("mm", `The true length of these ${pixels.toFixed(1)} pixels, in mm`, null, { required: true, full: true })],
    ({ mm }) => saveShot(review, { settings: { ...review.shot.settings, pixel_size: mm / pixels } }));
}

export const annotate = ({ edit, found }, decide) =>
  ask(`Indication ${found.number}`, [{ name: "comment", label: "Comment", type: "comment", value: edit.comment }, { name: "name", label: "Class", value: edit.name, required: true }],
    (values) => decide(values.name === edit.name ? values : { ...values, state: "confirmed" }));

export function sign(review) {
  const { weld, record } = review, { flaws, undecided, proposal } = weld.summary;
  const unopened = record.shots.find((shot) => shot.active && !review.seen.has(shot.id));
  if (review.locked) throw new Error("The weld is already signed.");
  if (undecided) throw new Error(`${undecided} indications are neither confirmed nor rejected.`);
  if (unopened) throw new Error(`Open ${unopened.name} before signing.`);
  ask(`Sign ${weld.name}`, [
    { name: "disposition", label: "Your disposition", required: true, options: [["", "Choose…"], ["accept", "Accept"], ["reject", "Reject"]] },
    { name: "password", label: "Your password", type: "password", required: true, autocomplete: "off" },
    { name: "comment", label: "Comment", type: "comment" },
  ], async (values) => {
    await review.send(`welds/${weld.id}/sign`, { ...values, seen: [...review.seen] });
    toast("Signed. Press Q for the queue.");
  }, { verb: "Sign", lead: h("p.quiet", `${flaws} confirmed indications. ${proposal ? `The rules propose: ${proposal}.` : "No rules were applied."}`) });
}

export const reopen = (review) =>
  ask("Withdraw the signature", [{ name: "comment", label: "Reason", type: "comment", required: true }], (values) => review.send(`welds/${review.key}/reopen`, values), { verb: "Reopen" });

export async function history(review) {
  const rows = (await get(`welds/${review.key}`)).history.map((event) => [event.number, new Date(event.at).toLocaleString(), event.actor, event.action, event.hash.slice(0, 12)]);
  show(h("div.stack", h("h2", "History"), table(["Event", "When", "Who", "What", "Hash"], rows)), true);
}
