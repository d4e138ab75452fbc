// Asks what chosen or dropped files are, and sends them.

import { listDocuments, uploadShot } from "../server/routes.js";
import { showDialog, showForm } from "./dialogs.js";
import { element, fill, messageOf } from "./dom.js";
import { TECHNIQUES } from "./wording.js";

/** @import { ShotSettings, StoredDocument, Weld } from "../server/replies.js" */
/** @import { WeldIdentity } from "../server/routes.js" */
/** @import { Field, FormValues } from "./dialogs.js" */
/** @import { Choice } from "./widgets.js" */

/**
 * The form starts with what was entered last time.
 * @type {Partial<WeldIdentity>}
 */
let lastIdentity = {};
/** @type {ShotSettings} */
let lastSettings = {};

/**
 * Returns the fields that say how a shot is inspected. `readSettings` reads them.
 * @param {ShotSettings} settings What they hold at first.
 * @returns {Promise<Field[]>}
 */
export async function settingsFields(settings) {
  const documents = await listDocuments();
  const procedures = documents.filter(({ kind }) => kind === "procedure").map(documentChoice);
  const ruleSets = documents.filter(({ kind }) => kind === "rules").map(documentChoice);
  return [
    {
      name: "modality",
      label: "Technique",
      choices: [["", "As the file says"], ...TECHNIQUES],
      value: settings.modality,
    },
    { name: "thickness", label: "Wall thickness, mm", type: "number", value: settings.thickness },
    {
      name: "pixel_size",
      label: "Pixel size or scan step, mm",
      type: "number",
      value: settings.pixel_size,
    },
    {
      name: "procedure",
      label: "Procedure file",
      choices: [["", "None"], ...procedures],
      value: settings.procedure,
    },
    {
      name: "rules",
      label: "Acceptance rules, one set for each technique",
      choices: ruleSets,
      value: settings.rules,
      multiple: true,
      fullWidth: true,
      size: 3,
    },
  ];
}

/**
 * @param {StoredDocument} stored
 * @returns {Choice}
 */
function documentChoice({ id, name, modality }) {
  return [id, modality ? `${name} (${modality})` : name];
}

/**
 * @param {FormValues} values
 * @returns {ShotSettings}
 */
export function readSettings(values) {
  return {
    modality: values.text("modality") || null,
    thickness: values.number("thickness"),
    pixel_size: values.number("pixel_size"),
    procedure: values.text("procedure") || null,
    rules: values.choices("rules"),
  };
}

/** @returns {Field[]} */
function identityFields() {
  return [
    { name: "job", label: "Job", value: lastIdentity.job },
    { name: "name", label: "Weld", placeholder: "Each file is its own weld" },
    { name: "welder", label: "Welder", value: lastIdentity.welder },
    { name: "procedure_name", label: "Procedure's name", value: lastIdentity.procedure },
  ];
}

/**
 * @param {FormValues} values
 * @returns {WeldIdentity}
 */
function readIdentity(values) {
  return {
    job: values.text("job"),
    name: values.text("name"),
    welder: values.text("welder"),
    procedure: values.text("procedure_name"),
  };
}

/**
 * @param {File[]} files
 * @param {object} options
 * @param {Weld} [options.weld] The files are more shots of this weld. Otherwise the form asks.
 * @param {HTMLElement} options.progress Where the progress is shown.
 * @param {() => Promise<void>} options.onSent
 */
export async function addFiles(files, { weld, progress, onSent }) {
  if (files.length === 0) {
    return;
  }
  const fields = await settingsFields(lastSettings);
  showForm({
    title: files.length > 1 ? `Add ${files.length} files` : `Add ${files[0].name}`,
    fields: weld ? fields : [...identityFields(), ...fields],
    verb: "Add",
    onSubmit(values) {
      const settings = readSettings(values);
      const entered = readIdentity(values);
      lastIdentity = entered;
      // A scale or a thickness that lingered from another part would give wrong sizes unnoticed.
      lastSettings = { ...settings, thickness: null, pixel_size: null };
      const { job, name, welder, procedure } = weld ?? entered;
      // This is not awaited, so the form closes while the files are still being sent.
      sendFiles(files, { job, name, welder, procedure }, settings, progress).then(onSent);
    },
  });
}

/**
 * Sends one file after another, and then lists those that were refused.
 * @param {File[]} files
 * @param {WeldIdentity} identity
 * @param {ShotSettings} settings
 * @param {HTMLElement} progress
 */
async function sendFiles(files, identity, settings, progress) {
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  const bar = element("progress", { max: Math.max(totalBytes, 1), value: 0 });
  const problems = [];
  let finishedBytes = 0;
  for (const [index, file] of files.entries()) {
    fill(progress, bar, `Copying ${index + 1} of ${files.length}`);
    try {
      await uploadShot(file, identity, settings, (sentBytes) => {
        bar.value = finishedBytes + sentBytes;
      });
    } catch (error) {
      const message = messageOf(error);
      problems.push(message.includes(file.name) ? message : `${file.name}: ${message}`);
    }
    finishedBytes += file.size;
  }
  fill(progress);
  if (problems.length > 0) {
    const heading = element("h2", `${problems.length} of ${files.length} files were not added`);
    showDialog(
      element(
        "div.stack",
        heading,
        problems.map((problem) => element("p", problem)),
      ),
    );
  }
}
