// The welds that wait for an inspector, worst first.
import { get, query } from "./api.js";
import { button, every, fill, h, line, listen, select, table, tag } from "./dom.js";
import { addFiles } from "./upload.js";

const STATES = [["open", "To review"], ["flagged", "Faulted in an audit"], ["signed", "Signed"], ["accept", "Accepted"], ["reject", "Rejected"], ["all", "All welds"], ["specimens", "Trial specimens"]];
const ANY_JOB = "\n";
const filters = { status: "open", job: null, text: "", page: 0 };

export const proposalTag = (proposal) => proposal && tag(proposal, { reject: "bad", "cannot be assessed": "warn" }[proposal] ?? "");

export function stateTag(weld) {
  if (weld.disposition) return weld.disposition === "accept" ? tag("accepted", "good") : tag("rejected", "bad");
  return tag(weld.status === "review" ? "to review" : "inspecting…");
}

export async function queuePage(signal) {
  const list = h("div.stack"), jobs = h("span"), busy = h("span.row"), sending = h("span.row");
  let page, chosen = 0, most = 0, asked = 0;
  const open = (weld) => weld && (location.hash = `#/weld/${weld.id}`);

  function row(weld, index) {
    const { flaws, undecided, unassessed, proposal, shots, models } = weld.summary;
    const cautions = h("span.row",
      weld.flag && tag("faulted in an audit", "bad"),
      unassessed > 0 && tag("not assessed", "warn"),
      models.some((key) => !page.approved.includes(key)) && tag("unapproved model"));
    const cells = [weld.job, h("a", { href: `#/weld/${weld.id}` }, weld.name), weld.welder, shots, undecided ? `${flaws} (${undecided} open)` : flaws, proposalTag(proposal), stateTag(weld), cautions];
    return line(cells, { className: "pick", "aria-selected": index === chosen, onclick: () => open(weld) });
  }

  function draw() {
    const first = filters.page * page.page_size;
    const turn = (by) => () => change({ page: filters.page + by });
    fill(list, page.welds.length
      ? [table(["Job", "Weld", "Welder", "Shots", "Indications", "Proposed", "State", ""], page.welds.map(row)),
        h("div.row", h("span.quiet.grow", `${first + 1}–${first + page.welds.length} of ${page.total.toLocaleString()}`),
          button("Previous", turn(-1), null, { disabled: !filters.page }),
          button("Next", turn(1), null, { disabled: first + page.page_size >= page.total }))]
      : h("div.empty", page.jobs.length ? "No weld matches." : "Drop scans here, or choose Add scans."));
    most = page.waiting && Math.max(most, page.waiting);
    fill(busy, page.waiting > 0 && [h("progress", { max: most, value: most - page.waiting }), `Inspecting: ${page.waiting} to go`]);
  }

  async function load() {
    const turn = ++asked, loaded = await get(`queue?${query(filters)}`);
    if (turn !== asked || JSON.stringify(loaded) === JSON.stringify(page)) return;
    if (String(loaded.jobs) !== String(page?.jobs)) {
      const options = [[ANY_JOB, "All jobs"], ...loaded.jobs.map((job) => [job, job || "(no job)"])];
      fill(jobs, select(options, filters.job ?? ANY_JOB, { "aria-label": "Job", onchange: ({ target }) => change({ job: target.value === ANY_JOB ? null : target.value }) }));
    }
    page = loaded;
    draw();
  }

  function change(values) {
    Object.assign(filters, { page: 0 }, values);
    chosen = 0;
    return load();
  }

  function step(by) {
    chosen = Math.max(0, Math.min(page.welds.length - 1, chosen + by));
    draw();
    list.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
  }

  const add = (files) => files.length && addFiles(files, {}, sending, load);
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => { add([...picker.files]); picker.value = ""; } });
  const search = h("input", { type: "search", placeholder: "Job, weld, welder or procedure  /", size: 34, maxLength: 200, value: filters.text, oninput: () => change({ text: search.value }) });
  const main = document.getElementById("page");
  main.addEventListener("dragover", () => main.classList.add("dropping"), { signal });
  main.addEventListener("dragleave", () => main.classList.remove("dropping"), { signal });
  main.addEventListener("drop", (event) => { main.classList.remove("dropping"); add([...event.dataTransfer.files]); }, { signal });
  listen({
    ArrowDown: ["Next weld", () => step(1)], ArrowUp: ["Previous weld", () => step(-1)],
    Enter: ["Open it", () => open(page.welds[chosen])], "/": ["Search", () => search.focus()], A: ["Add scans", () => picker.click()],
  }, signal);
  await load();
  every(1.5, load, signal);
  return h("div.sheet",
    h("div.row", h("h1", "Queue"), select(STATES, filters.status, { "aria-label": "State", onchange: ({ target }) => change({ status: target.value }) }),
      jobs, search, h("span.grow"), sending, busy, picker, button("Add scans", () => picker.click(), "A", { primary: true })),
    list);
}
