// Asking what dropped files are, and sending them.
import { get, query, upload } from "./api.js";
import { ask, fill, h, show } from "./dom.js";

const MODALITIES = [["", "As the file says"], ["rt", "Radiograph"], ["tofd", "TOFD"], ["pulse-echo", "Pulse-echo"]];
let last = {};

/** The fields that say how a shot is inspected. */
export async function settingsFields(now) {
  const documents = await get("documents");
  const of = (kind) => documents.filter((one) => one.kind === kind).map((one) => [one.id, one.modality ? `${one.name} (${one.modality})` : one.name]);
  return [
    { name: "modality", label: "Technique", options: MODALITIES, value: now.modality ?? "" },
    { name: "thickness", label: "Wall thickness, mm", type: "number", value: now.thickness },
    { name: "pixel_size", label: "Pixel size or scan step, mm", type: "number", value: now.pixel_size },
    { name: "procedure", label: "Procedure file", options: [["", "None"], ...of("procedure")], value: now.procedure ?? "" },
    { name: "rules", label: "Acceptance rules, one set for each technique", options: of("rules"), value: now.rules ?? [], multiple: true, full: true, size: 3 },
  ];
}

export const settingsOf = ({ modality, thickness, pixel_size, procedure, rules }) =>
  ({ modality: modality || null, thickness, pixel_size, procedure: procedure || null, rules });

/** `weld` is given where the files are more shots of it. `status` is the element that shows progress. */
export async function addFiles(files, weld, status, done) {
  const naming = weld.id ? [] : [
    { name: "job", label: "Job", value: last.job }, { name: "name", label: "Weld", placeholder: "Each file is its own weld" },
    { name: "welder", label: "Welder", value: last.welder }, { name: "written", label: "Procedure's name", value: last.written },
  ];
  ask(files.length > 1 ? `Add ${files.length} files` : `Add ${files[0].name}`, [...naming, ...(await settingsFields(last))], (values) => {
    // A scale or a thickness that lingered from another part would give wrong sizes without a word.
    last = { ...values, thickness: null, pixel_size: null };
    const { job, name, welder } = weld.id ? weld : values;
    send(files, { weld: JSON.stringify({ job, name, welder, procedure: values.written ?? "" }), settings: JSON.stringify(settingsOf(values)) }, status, done);
  }, { verb: "Add" });
}

async function send(files, details, status, done) {
  const bar = h("progress", { max: files.reduce((sum, file) => sum + file.size, 1), value: 0 }), problems = [];
  let sent = 0;
  for (const [index, file] of files.entries()) {
    fill(status, bar, `Copying ${index + 1} of ${files.length}`);
    await upload(`files?${query({ name: file.name, ...details })}`, file, (bytes) => (bar.value = sent + bytes))
      .catch((error) => problems.push(error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`));
    sent += file.size;
  }
  fill(status);
  if (problems.length) show(h("div.stack", h("h2", `${problems.length} of ${files.length} files were not added`), problems.map((text) => h("p", text))));
  await done();
}
