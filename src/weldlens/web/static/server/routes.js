// One function for each of the server's routes. No other module knows their addresses.

import { download, get, post, request, upload } from "./connection.js";

/** @import * as Reply from "./replies.js" */

/**
 * @typedef {{status: string, job: string | null, text: string, page: number}} QueueFilters
 * @typedef {{job: string, name: string, welder: string, procedure: string}} WeldIdentity
 * @typedef {{version: number}} Versioned The weld's version, as the editor last saw it.
 */

/**
 * @typedef {object} ShotChanges Only what is given changes.
 * @property {EnteredPlace | null} [place]
 * @property {string} [iqi_wire]
 * @property {string | null} [replaces]
 * @property {boolean} [withdrawn]
 * @property {Reply.ShotSettings} [settings] New settings have the shot inspected again.
 */

/**
 * @typedef {object} EnteredPlace The server refuses a place in which a number is missing.
 * @property {string} side
 * @property {string[]} names
 * @property {(number | null)[]} mm
 * @property {(number | null)[] | null} px
 */

/**
 * @typedef {object} NewAudit
 * @property {Reply.Audit["kind"]} kind
 * @property {string} title
 * @property {string} model
 * @property {number | null} size
 * @property {number | null} seed
 * @property {string[]} experts
 * @property {string[]} [explainers]
 */

/**
 * Returns a query string, without the values that are null.
 * @param {Record<string, string | number | boolean | null>} values
 */
function query(values) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value !== null) {
      parameters.set(name, String(value));
    }
  }
  return parameters.toString();
}

/**
 * Returns the box that a picture covers, which the server gives in a header.
 * @param {Response} response
 * @returns {Reply.Box}
 */
function boxOf(response) {
  const [left, top, right, bottom] = (response.headers.get("x-box") ?? "").split(",").map(Number);
  return [left, top, right, bottom];
}

// Accounts

/** @returns {Promise<void>} */
export function signOut() {
  return post("sign-out");
}

/**
 * @param {{old: string, new: string}} passwords
 * @returns {Promise<void>}
 */
export function changePassword(passwords) {
  return post("me/password", passwords);
}

/** @returns {Promise<Reply.Account[]>} */
export function listAccounts() {
  return get("accounts");
}

/**
 * @param {{name: string, role: string, level: string, password: string, active: boolean,
 *   new: boolean}} account An empty password keeps the present one.
 * @returns {Promise<void>}
 */
export function saveAccount(account) {
  return post("accounts", account);
}

// Welds

/**
 * @param {QueueFilters} filters
 * @returns {Promise<Reply.QueuePage>}
 */
export function getQueue(filters) {
  return get(`queue?${query(filters)}`);
}

/** @returns {Promise<Reply.RepairRate[]>} */
export function listRepairRates() {
  return get("welders");
}

/**
 * @param {string} weldId
 * @returns {Promise<Reply.WeldRecord>}
 */
export function getWeld(weldId) {
  return get(`welds/${weldId}`);
}

/**
 * @param {string} weldId
 * @param {Versioned & WeldIdentity & {length_mm: number | null}} edit
 * @returns {Promise<Reply.Weld>}
 */
export function saveWeld(weldId, edit) {
  return post(`welds/${weldId}`, edit);
}

/**
 * @param {string} weldId
 * @param {Versioned & {disposition: string, password: string, comment: string,
 *   seen: string[]}} signing `seen` lists the shots that the signer has opened.
 * @returns {Promise<Reply.Weld>}
 */
export function signWeld(weldId, signing) {
  return post(`welds/${weldId}/sign`, signing);
}

/**
 * @param {string} weldId
 * @param {Versioned & {comment: string}} reason
 * @returns {Promise<Reply.Weld>}
 */
export function reopenWeld(weldId, reason) {
  return post(`welds/${weldId}/reopen`, reason);
}

/**
 * @param {string} weldId
 * @param {Versioned} edit
 * @returns {Promise<Reply.Weld>} The new record of the repaired weld.
 */
export function startRepair(weldId, edit) {
  return post(`welds/${weldId}/repair`, edit);
}

/**
 * @param {string} weldId
 * @param {string} format "pdf" or "html".
 */
export function downloadReport(weldId, format) {
  return download(`welds/${weldId}/report.${format}`);
}

// Shots and marks

/**
 * @param {File} file
 * @param {WeldIdentity} weld
 * @param {Reply.ShotSettings} settings
 * @param {(sentBytes: number) => void} onProgress
 */
export function uploadShot(file, weld, settings, onProgress) {
  const details = {
    name: file.name,
    weld: JSON.stringify(weld),
    settings: JSON.stringify(settings),
  };
  return upload(`files?${query(details)}`, file, onProgress);
}

/**
 * @param {string} shotId
 * @returns {Promise<Reply.OpenedShot>}
 */
export function getShot(shotId) {
  return get(`shots/${shotId}`);
}

/**
 * @param {string} shotId
 * @param {Versioned & ShotChanges} edit
 * @returns {Promise<Reply.Weld>}
 */
export function saveShot(shotId, edit) {
  return post(`shots/${shotId}`, edit);
}

/**
 * @param {string} shotId
 * @param {Versioned & Partial<Reply.MarkEdit>} edit Without an id, it draws a new mark.
 * @returns {Promise<Reply.SavedMark>}
 */
export function saveMark(shotId, edit) {
  return post(`shots/${shotId}/marks`, edit);
}

// Pictures

/** @typedef {{shotId: string, index: number}} ScanId */

/** @param {ScanId} scan */
function scanPath({ shotId, index }) {
  return `shots/${shotId}/scans/${index}`;
}

/**
 * @param {ScanId} scan
 * @returns {Promise<Reply.PictureFacts | Reply.SweepFacts>}
 */
export function getPictureFacts(scan) {
  return get(scanPath(scan));
}

/**
 * Returns a tile's 16-bit codes, row by row.
 * @param {ScanId} scan
 * @param {number} level
 * @param {number} row
 * @param {number} column
 */
export async function getTile(scan, level, row, column) {
  const response = await request(`${scanPath(scan)}/tiles/${level}/${row}/${column}`);
  return new Uint16Array(await response.arrayBuffer());
}

/**
 * Returns a translucent heat map, and the box of the scan that it covers.
 * @param {string} markId
 * @param {string} explainer
 * @returns {Promise<{picture: ImageBitmap, box: Reply.Box}>}
 */
export async function getExplanation(markId, explainer) {
  const response = await request(`marks/${markId}/explanations/${explainer}`);
  return { picture: await createImageBitmap(await response.blob()), box: boxOf(response) };
}

/**
 * @param {ScanId} scan
 * @param {number} weldVersion It makes the browser fetch the drawing again after an edit.
 */
export function crossSectionUrl(scan, weldVersion) {
  return `/api/${scanPath(scan)}/section.svg?${weldVersion}`;
}

/** @param {ScanId} scan */
export function overviewUrl(scan) {
  return `/api/${scanPath(scan)}/views.jpg`;
}

// The views of ultrasound

/**
 * @typedef {object} Raster A picture of amplitudes.
 * @property {Int16Array} codes Row by row. The lowest code that there is means no data.
 * @property {number} width
 * @property {number} step The amplitude of one code.
 * @property {Reply.Box} box In the coordinates of its view.
 *
 * @typedef {{straightened: boolean, without_lateral_wave: boolean, wall_only: boolean}} Processing
 */

/** @param {Reply.Box} box */
function edgesOf([left, top, right, bottom]) {
  return { left, top, right, bottom };
}

/**
 * @param {string} path
 * @returns {Promise<Raster>}
 */
async function getRaster(path) {
  const response = await request(path);
  return {
    codes: new Int16Array(await response.arrayBuffer()),
    width: Number(response.headers.get("x-width")),
    step: Number(response.headers.get("x-step")),
    box: boxOf(response),
  };
}

/**
 * @param {ScanId} scan
 * @param {number} column
 * @param {Processing} processing
 */
export function getAScan(scan, column, processing) {
  return getRaster(`${scanPath(scan)}/a-scans/${column}?${query(processing)}`);
}

/**
 * @param {ScanId} scan
 * @param {Reply.Box} box In the columns and rows of the processed picture.
 * @param {Reply.Point} size
 * @param {Processing} processing
 */
export function getBScan(scan, box, [width, height], processing) {
  const values = { ...edgesOf(box), width, height, ...processing };
  return getRaster(`${scanPath(scan)}/b-scan?${query(values)}`);
}

/**
 * @param {ScanId} scan Any beam of the sweep.
 * @param {Reply.Box} box In columns and offsets.
 * @param {Reply.Point} size
 * @param {Reply.Span} gate
 */
export function getCScan(scan, box, [width, height], gate) {
  const values = { ...edgesOf(box), width, height, gate_top: gate[0], gate_bottom: gate[1] };
  return getRaster(`${scanPath(scan)}/c-scan?${query(values)}`);
}

/**
 * @param {ScanId} scan Any beam of the sweep.
 * @param {number} column
 */
export function getSScan(scan, column) {
  return getRaster(`${scanPath(scan)}/s-scans/${column}`);
}

/**
 * @param {ScanId} scan
 * @param {Reply.Box} box
 * @returns {Promise<Reply.SamplePlace>}
 */
export function getPeak(scan, box) {
  return get(`${scanPath(scan)}/peak?${query(edgesOf(box))}`);
}

/**
 * Returns the strongest echo of all the sweep's beams in a part of the weld.
 * @param {ScanId} scan Any beam of the sweep.
 * @param {Reply.Span} columns
 * @param {Reply.Box} box In offsets and unfolded depths.
 * @returns {Promise<Reply.SamplePlace>}
 */
export function getStrongest(scan, columns, box) {
  const values = { ...edgesOf(box), first_column: columns[0], last_column: columns[1] };
  return get(`${scanPath(scan)}/strongest?${query(values)}`);
}

/**
 * Returns the box round the echo that has its peak at this sample.
 * @param {string} shotId
 * @param {Reply.SamplePlace} peak
 * @returns {Promise<{box: Reply.Box}>}
 */
export function getEchoBox(shotId, { scan, column, row }) {
  return get(`${scanPath({ shotId, index: scan })}/echoes/${column}/${row}`);
}

/**
 * Returns the arc of a point in a TOFD scan, as columns from its apex and straightened rows.
 * @param {ScanId} scan
 * @param {number} row Of the apex.
 * @returns {Promise<{points: Reply.Point[]}>}
 */
export function getHyperbola(scan, row) {
  return get(`${scanPath(scan)}/hyperbola?${query({ row })}`);
}

/**
 * @param {ScanId} scan Any beam of the sweep.
 * @returns {Promise<Reply.Reflector[]>}
 */
export function listReflectors(scan) {
  return get(`${scanPath(scan)}/reflectors`);
}

// Models, procedures and rules

/** @returns {Promise<Reply.Model[]>} */
export function listModels() {
  return get("models");
}

/**
 * The files go as one body, which the server cuts by their sizes.
 * @param {string} name
 * @param {{card: Blob, graph: Blob, weights: Blob}} files
 */
export function uploadModel(name, { card, graph, weights }) {
  const details = { name, card: card.size, graph: graph.size, weights: weights.size };
  return upload(`model-files?${query(details)}`, new Blob([card, graph, weights]));
}

/**
 * @param {string} modelId
 * @param {{state: Reply.ModelState, comment: string}} decision
 * @returns {Promise<void>}
 */
export function decideOnModel(modelId, decision) {
  return post(`models/${modelId}/decision`, decision);
}

/**
 * @param {string} modelId
 * @param {boolean} inUse
 * @returns {Promise<void>}
 */
export function setModelInUse(modelId, inUse) {
  return post(`models/${modelId}/use`, { in_use: inUse });
}

/**
 * @param {string} modelId
 * @param {string} text The content of a qualification.json.
 * @returns {Promise<void>}
 */
export function attachQualification(modelId, text) {
  return post(`models/${modelId}/qualification`, { text });
}

/** @returns {Promise<Reply.TrainingStatus>} */
export function getTraining() {
  return get("training");
}

/**
 * @param {{modality: string, minutes: number | null}} options
 * @returns {Promise<Reply.TrainingStatus>}
 */
export function startTraining(options) {
  return post("training", options);
}

/** @returns {Promise<Reply.TrainingStatus>} */
export function cancelTraining() {
  return post("training/cancel");
}

/** @param {{modality: string, format: string}} options */
export function downloadLabels(options) {
  return download(`labels.zip?${query(options)}`);
}

/** @returns {Promise<Reply.StoredDocument[]>} */
export function listDocuments() {
  return get("documents");
}

/**
 * @param {{kind: string, name: string, text: string}} content
 * @returns {Promise<void>}
 */
export function addDocument(content) {
  return post("documents", content);
}

// Audits and blind trials

/** @returns {Promise<Reply.ListedAudit[]>} */
export function listAudits() {
  return get("audits");
}

/**
 * @param {NewAudit} audit
 * @returns {Promise<void>}
 */
export function startAudit(audit) {
  return post("audits", audit);
}

/**
 * @param {string} auditId
 * @returns {Promise<void>}
 */
export function closeAudit(auditId) {
  return post(`audits/${auditId}/close`);
}

/**
 * @param {string} auditId
 * @returns {Promise<Reply.Sitting>}
 */
export function getSitting(auditId) {
  return get(`audits/${auditId}`);
}

/**
 * @param {string} auditId
 * @param {number} caseIndex
 * @param {Reply.Answer} answer
 * @returns {Promise<void>}
 */
export function answerCase(auditId, caseIndex, answer) {
  return post(`audits/${auditId}/cases/${caseIndex}`, answer);
}

/**
 * @param {string} auditId
 * @param {number} caseIndex
 * @param {string} explainer
 */
export function casePictureUrl(auditId, caseIndex, explainer) {
  return `/api/audits/${auditId}/cases/${caseIndex}/pictures/${encodeURIComponent(explainer)}`;
}

/**
 * @param {string} auditId
 * @returns {Promise<Reply.AuditResults>}
 */
export function getAuditResults(auditId) {
  return get(`audits/${auditId}/results`);
}

/** @param {string} auditId */
export function downloadAuditResults(auditId) {
  return download(`audits/${auditId}/results.csv`);
}
