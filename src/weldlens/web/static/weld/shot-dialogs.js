// The dialogs about the open shot: where it lies on the weld, and how it is inspected.

import { listModels, saveShot } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { readSettings, settingsFields } from "../ui/upload.js";
import { BUILT_IN_DETECTOR } from "../ui/wording.js";

/** @import { ProcedureSections, Scan, Shot, ShotSettings } from "../server/replies.js" */
/** @import { EnteredPlace, ShotChanges } from "../server/routes.js" */
/** @import { Field, FormValues } from "../ui/dialogs.js" */
/** @import { Choice } from "../ui/widgets.js" */
/** @import { Line } from "../viewer/viewer.js" */
/** @import { Review } from "./review.js" */

/**
 * @param {Review} review
 * @param {ShotChanges} changes
 */
function changeShot(review, changes) {
  const { id } = review.requireShot();
  return review.save((version) => saveShot(id, { ...changes, version }));
}

/**
 * Changes some of the shot's settings, which has it inspected again.
 * @param {Review} review
 * @param {ShotSettings} changes
 */
function changeSettings(review, changes) {
  return changeShot(review, { settings: { ...review.requireShot().settings, ...changes } });
}

/** @param {Review} review */
export function askForPlace(review) {
  const shot = review.requireShot();
  /** @type {Choice[]} */
  const earlierShots = review.record.shots
    .filter((other) => other.created < shot.created)
    .map((other) => [other.id, other.name]);
  showForm({
    title: `Place ${shot.name}`,
    introduction: element("p.quiet", "Across the zero of a girth weld, count on past its length."),
    fields: [
      ...markerFields(shot, 0, { label: "First marker", defaultPosition: "Its near end" }),
      ...markerFields(shot, 1, { label: "Second marker", defaultPosition: "Its far end" }),
      { name: "side", label: "Side", value: shot.place?.side, placeholder: "such as A, or 90°" },
      {
        name: "replaces",
        label: "Is a reshoot of",
        choices: [["", "Nothing"], ...earlierShots],
        value: shot.replaces,
      },
      {
        name: "counts",
        label: "Counts for this weld",
        choices: [
          ["yes", "Yes"],
          ["no", "No: withdraw it"],
        ],
        value: shot.withdrawn ? "no" : "yes",
      },
    ],
    onSubmit: (values) =>
      changeShot(review, {
        place: readPlace(values, shot),
        replaces: values.text("replaces") || null,
        withdrawn: values.text("counts") === "no",
      }),
  });
}

/**
 * @param {Shot} shot
 * @param {0 | 1} index Which of the two markers it is.
 * @param {{label: string, defaultPosition: string}} words
 * @returns {Field[]}
 */
function markerFields({ place }, index, { label, defaultPosition }) {
  return [
    {
      name: `name${index}`,
      label,
      value: place?.names[index],
      placeholder: "Its lead number or letter",
      fullWidth: true,
    },
    { name: `mm${index}`, label: "On the weld, mm", type: "number", value: place?.mm[index] },
    {
      name: `px${index}`,
      label: "In the scan, px",
      type: "number",
      value: place?.px?.[index],
      placeholder: defaultPosition,
    },
  ];
}

/**
 * Returns null if neither marker was given a position on the weld.
 * @param {FormValues} values
 * @param {Shot} shot
 * @returns {EnteredPlace | null}
 */
function readPlace(values, shot) {
  const firstMm = values.number("mm0");
  const secondMm = values.number("mm1");
  if (firstMm === null && secondMm === null) {
    return null;
  }
  const firstPx = values.number("px0");
  const secondPx = values.number("px1");
  const areAtTheEnds = firstPx === null && secondPx === null;
  const farEndPx = shot.summary?.extent_px ?? null;
  return {
    side: values.text("side"),
    names: [values.text("name0"), values.text("name1")],
    mm: [firstMm, secondMm],
    px: areAtTheEnds ? null : [firstPx ?? 0, secondPx ?? farEndPx],
  };
}

/** @param {Review} review */
export function askForIqiWire(review) {
  showForm({
    title: "IQI wire seen",
    fields: [
      {
        name: "iqi_wire",
        label: "The thinnest wire that you can see",
        value: review.requireShot().iqi_wire,
        placeholder: "such as W13",
        fullWidth: true,
      },
    ],
    onSubmit: (values) => changeShot(review, { iqi_wire: values.text("iqi_wire") }),
  });
}

/** @param {Review} review */
export async function askForSettings(review) {
  const { settings } = review.requireShot();
  const [models, fields] = await Promise.all([listModels(), settingsFields(settings)]);
  const detectors = [BUILT_IN_DETECTOR, ...models.filter((model) => model.kind === "detector")];
  /** @type {Choice[]} */
  const choices = detectors.map(({ id, name }) => [id, name]);
  showForm({
    title: "Inspect this shot again",
    introduction: element("p.quiet", "Your decisions are kept, and measured afresh."),
    fields: [
      ...fields,
      {
        name: "model",
        label: "Detector",
        choices: [["", "The one in use"], ...choices],
        value: settings.model,
        fullWidth: true,
      },
    ],
    verb: "Inspect",
    onSubmit: (values) =>
      changeSettings(review, { ...readSettings(values), model: values.text("model") || null }),
  });
}

/**
 * Lays values over those that the reviewer set before.
 * @param {Review} review
 * @param {ProcedureSections} sections The values, in the sections that a procedure file has.
 */
export function recalibrate(review, sections) {
  const calibration = { ...review.requireShot().settings.calibration };
  for (const [section, values] of Object.entries(sections)) {
    calibration[section] = { ...calibration[section], ...values };
  }
  return changeSettings(review, { calibration });
}

/**
 * Returns the values that can be set for an ultrasonic scan. Each has its section and name in a
 * procedure file, and the value that is in use now.
 * @param {Scan} scan
 * @returns {{section: string, name: string, label: string, inUse?: number}[]}
 */
function calibrationValues({ traits, calibration, axes }) {
  const forTofd = [
    {
      section: "probe",
      name: "separation_mm",
      label: "Probe separation, mm",
      inUse: calibration.separation_mm,
    },
    {
      section: "calibration",
      name: "lateral_wave_row",
      label: "Lateral wave, row",
      inUse: calibration.lateral_wave_row,
    },
    {
      section: "calibration",
      name: "back_wall_row",
      label: "Back wall, row",
      inUse: calibration.back_wall_row,
    },
  ];
  const forPulseEcho = [
    { section: "probe", name: "angle_deg", label: "Angle, degrees", inUse: calibration.angle_deg },
    {
      section: "probe",
      name: "offset_mm",
      label: "Exit point from the centreline, mm",
      inUse: calibration.probe_offset_mm,
    },
    {
      section: "calibration",
      name: "reference_percent",
      label: "Reference level, %",
      inUse: calibration.reference_percent,
    },
    { section: "weld", name: "bevel_angle_deg", label: "Bevel angle, degrees" },
    { section: "weld", name: "cap_width_mm", label: "Cap width, mm" },
  ];
  return [
    {
      section: "probe",
      name: "velocity_mm_us",
      label: "Velocity, mm/µs",
      inUse: calibration.velocity_mm_us,
    },
    { section: "calibration", name: "sample_us", label: "Time step, µs", inUse: axes.rows?.step },
    ...(traits.has_lateral_wave ? forTofd : forPulseEcho),
    {
      section: "calibration",
      name: "drop_db",
      label: "Length by a drop of, dB",
      inUse: calibration.drop_db,
    },
  ];
}

/**
 * @param {Review} review
 * @param {Scan} scan
 */
export function askForCalibration(review, scan) {
  const setBefore = review.requireShot().settings.calibration;
  const settable = calibrationValues(scan);
  showForm({
    title: "Calibration",
    introduction: element(
      "p.quiet",
      "An empty field keeps the value from the file or the data, shown faintly.",
    ),
    fields: settable.map(({ section, name, label, inUse }) => ({
      name,
      label,
      type: "number",
      value: setBefore?.[section]?.[name],
      placeholder: String(inUse ?? ""),
    })),
    onSubmit(values) {
      /** @type {ProcedureSections} */
      const sections = {};
      for (const { section, name } of settable) {
        sections[section] = { ...sections[section], [name]: values.number(name) };
      }
      return recalibrate(review, sections);
    },
  });
}

/**
 * Asks for the true length of a measured line, and sets the pixel size from it.
 * @param {Review} review
 * @param {Line} line
 */
export function askForScale(review, [[startX, startY], [endX, endY]]) {
  if (review.scan?.scale_source === "encoder") {
    throw new Error("This scan's positions come from its encoder.");
  }
  // The rows of an ultrasonic scan are time, so they are no part of a length.
  const heightPx = review.scan?.traits.is_ultrasound ? 0 : endY - startY;
  const lengthPx = Math.hypot(endX - startX, heightPx);
  if (lengthPx < 1) {
    throw new Error("Measure a length along the scan, and then set the scale.");
  }
  const label = `The true length of these ${lengthPx.toFixed(1)} pixels, in mm`;
  showForm({
    title: "Set the scale",
    fields: [{ name: "mm", label, type: "number", required: true, fullWidth: true }],
    onSubmit: (values) =>
      changeSettings(review, { pixel_size: Number(values.text("mm")) / lengthPx }),
  });
}
