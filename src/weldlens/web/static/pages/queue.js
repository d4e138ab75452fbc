// The welds that wait for an inspector, worst first.

import { poll } from "../server/connection.js";
import { getQueue } from "../server/routes.js";
import { element, fill, region, showingErrors } from "../ui/dom.js";
import { listenForKeys } from "../ui/keys.js";
import { addFiles } from "../ui/upload.js";
import {
  button,
  dropDown,
  filePicker,
  pickableRow,
  scrollToChosenRow,
  table,
  tag,
} from "../ui/widgets.js";
import { proposalTag, weldStateTag } from "../ui/wording.js";

/** @import { QueuePage, Weld } from "../server/replies.js" */
/** @import { QueueFilters } from "../server/routes.js" */
/** @import { Choice } from "../ui/widgets.js" */

const REFRESH_MS = 1500;
const HEADINGS = ["Job", "Weld", "Welder", "Shots", "Indications", "Proposed", "State", ""];

/** @type {Choice[]} */
const STATES = [
  ["open", "To review"],
  ["flagged", "Faulted in an audit"],
  ["signed", "Signed"],
  ["accept", "Accepted"],
  ["reject", "Rejected"],
  ["all", "All welds"],
  ["specimens", "Trial specimens"],
];

/** No job's name holds a line break. The empty name is taken: it means the welds with no job. */
const ALL_JOBS = "\n";

/**
 * The filters outlive the page, so that an inspector returns from a weld to the same list.
 * @type {QueueFilters}
 */
const filters = { status: "open", job: null, text: "", page: 0 };

/** The list of welds, and the parts of the toolbar that change with it. */
class WeldList {
  listArea = element("div.stack");
  jobFilter = element("span");
  inspectionProgress = element("span.row");
  /** @type {QueuePage | null} */
  #page = null;
  #chosenRow = 0;
  #isOutOfDate = false;
  #mostWaiting = 0;
  #latestRequest = 0;

  /** @returns {Promise<void>} */
  async load() {
    this.#latestRequest += 1;
    const thisRequest = this.#latestRequest;
    const page = await getQueue(filters);
    if (thisRequest !== this.#latestRequest) {
      return;
    }
    if (page.welds.length === 0 && filters.page > 0) {
      // The last welds of this page have left the list, and an empty page has no way back.
      await this.filter({ page: filters.page - 1 });
      return;
    }
    // Nothing is redrawn without need, since that would close an open list or drop a selection.
    if (!this.#isOutOfDate && JSON.stringify(page) === JSON.stringify(this.#page)) {
      return;
    }
    if (JSON.stringify(page.jobs) !== JSON.stringify(this.#page?.jobs)) {
      this.#drawJobFilter(page.jobs);
    }
    this.#page = page;
    this.#isOutOfDate = false;
    this.#drawList();
    this.#drawProgress(page.waiting);
  }

  /**
   * Changes some filters, and goes to the first page unless another is given.
   * @param {Partial<QueueFilters>} changes
   */
  filter(changes) {
    Object.assign(filters, { page: 0 }, changes);
    this.#chosenRow = 0;
    // The new filters may give the same welds, but the highlight must still move to the top.
    this.#isOutOfDate = true;
    return this.load();
  }

  /** @param {number} rows */
  moveChoice(rows) {
    const lastRow = (this.#page?.welds.length ?? 0) - 1;
    this.#chosenRow = Math.max(0, Math.min(lastRow, this.#chosenRow + rows));
    this.#drawList();
    scrollToChosenRow(this.listArea);
  }

  openChosen() {
    const weld = this.#page?.welds.at(this.#chosenRow);
    if (weld) {
      openWeld(weld);
    }
  }

  #drawList() {
    const page = this.#page;
    if (!page) {
      return;
    }
    if (page.welds.length === 0) {
      const hasWelds = page.jobs.length > 0;
      const text = hasWelds ? "No weld matches." : "Drop scans here, or choose Add scans.";
      fill(this.listArea, element("div.empty", text));
      return;
    }
    const rows = page.welds.map((weld, index) =>
      pickableRow(weldCells(weld, page.approved), {
        chosen: index === this.#chosenRow,
        onclick: () => openWeld(weld),
      }),
    );
    fill(this.listArea, table(HEADINGS, rows), this.#pager(page));
  }

  /** @param {QueuePage} page */
  #pager(page) {
    const skipped = filters.page * page.page_size;
    const range = `${skipped + 1}–${skipped + page.welds.length} of ${page.total.toLocaleString()}`;
    const isFirst = filters.page === 0;
    const isLast = skipped + page.page_size >= page.total;
    return element(
      "div.row",
      element("span.quiet.grow", range),
      button("Previous", () => this.filter({ page: filters.page - 1 }), { disabled: isFirst }),
      button("Next", () => this.filter({ page: filters.page + 1 }), { disabled: isLast }),
    );
  }

  /** @param {string[]} jobs */
  #drawJobFilter(jobs) {
    /** @type {Choice[]} */
    const choices = jobs.map((job) => [job, job || "(no job)"]);
    choices.unshift([ALL_JOBS, "All jobs"]);
    const list = dropDown("Job", choices, filters.job ?? ALL_JOBS, (job) =>
      this.filter({ job: job === ALL_JOBS ? null : job }),
    );
    fill(this.jobFilter, list);
  }

  /** @param {number} waiting */
  #drawProgress(waiting) {
    if (waiting === 0) {
      this.#mostWaiting = 0;
      fill(this.inspectionProgress);
      return;
    }
    this.#mostWaiting = Math.max(this.#mostWaiting, waiting);
    const bar = element("progress", { max: this.#mostWaiting, value: this.#mostWaiting - waiting });
    fill(this.inspectionProgress, bar, `Inspecting: ${waiting} to go`);
  }
}

/** @param {Weld} weld */
function openWeld(weld) {
  location.hash = `#/weld/${weld.id}`;
}

/**
 * @param {Weld} weld
 * @param {string[]} approvedModels
 */
function weldCells(weld, approvedModels) {
  const { flaws, undecided, unassessed, proposal, shots, models } = weld.summary;
  const cautions = element(
    "span.row",
    weld.flag && tag("faulted in an audit", "bad"),
    unassessed > 0 && tag("not assessed", "warn"),
    models.some((model) => !approvedModels.includes(model)) && tag("unapproved model"),
  );
  return [
    weld.job,
    element("a", { href: `#/weld/${weld.id}` }, weld.name),
    weld.welder,
    shots,
    undecided > 0 ? `${flaws} (${undecided} open)` : flaws,
    proposalTag(proposal),
    weldStateTag(weld),
    cautions,
  ];
}

/**
 * @param {(files: File[]) => Promise<void>} onDrop
 * @param {AbortSignal} leaving
 */
function acceptDroppedFiles(onDrop, leaving) {
  const target = region("page");
  const untilLeft = { signal: leaving };

  /** @param {DragEvent} event */
  function drop(event) {
    target.classList.remove("dropping");
    return onDrop([...(event.dataTransfer?.files ?? [])]);
  }

  target.addEventListener("dragover", () => target.classList.add("dropping"), untilLeft);
  target.addEventListener("dragleave", () => target.classList.remove("dropping"), untilLeft);
  target.addEventListener("drop", showingErrors(drop), untilLeft);
}

/** @param {AbortSignal} leaving */
export async function render(leaving) {
  const welds = new WeldList();
  const uploadProgress = element("span.row");
  /** @param {File[]} files */
  const add = (files) => addFiles(files, { progress: uploadProgress, onSent: () => welds.load() });
  const picker = filePicker(add);
  /** @type {HTMLInputElement} */
  const search = element("input", {
    type: "search",
    placeholder: "Job, weld, welder or procedure  /",
    size: 34,
    maxLength: 200,
    value: filters.text,
    oninput: () => welds.filter({ text: search.value }),
  });

  acceptDroppedFiles(add, leaving);
  listenForKeys(
    [
      { key: "ArrowDown", help: "Next weld", action: () => welds.moveChoice(1) },
      { key: "ArrowUp", help: "Previous weld", action: () => welds.moveChoice(-1) },
      { key: "Enter", help: "Open it", action: () => welds.openChosen() },
      { key: "/", help: "Search", action: () => search.focus() },
      { key: "A", help: "Add scans", action: () => picker.click() },
    ],
    leaving,
  );
  await welds.load();
  poll(REFRESH_MS, () => welds.load(), leaving);

  const toolbar = element(
    "div.row",
    element("h1", "Queue"),
    dropDown("State", STATES, filters.status, (status) => welds.filter({ status })),
    welds.jobFilter,
    search,
    element("span.grow"),
    uploadProgress,
    welds.inspectionProgress,
    picker,
    button("Add scans", () => picker.click(), { key: "A", primary: true }),
  );
  return element("div.sheet", toolbar, welds.listArea);
}
