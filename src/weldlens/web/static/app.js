// The frame round every page, and which page an address names.
import { get, may, me, post } from "./api.js";
import { ask, button, fill, h } from "./dom.js";

// Each page's module, its function there, and its tab. A module is fetched when it is first needed.
const PAGES = {
  queue: ["queue", "queuePage", "queue"], weld: ["weld", "weldPage", "queue"], welders: ["people", "weldersPage", "welders"],
  audits: ["audits", "auditsPage", "audits"], sit: ["audit-sitting", "sittingPage", "audits"], results: ["audit-results", "resultsPage", "audits"],
  models: ["models", "modelsPage", "models"], accounts: ["people", "accountsPage", "accounts"],
};
let leaving = new AbortController();

function changePassword() {
  const fields = [{ name: "old", label: "Present password", type: "password" }, { name: "new", label: "New password", type: "password", minLength: 10 }];
  ask("Change your password", fields, async (values) => {
    await post("me/password", values);
    location.assign("/sign-in");
  });
}

async function route() {
  const [name, key] = location.hash.slice(2).split("/");
  const [module, page, section] = Object.hasOwn(PAGES, name) ? PAGES[name] : PAGES.queue;
  const tabs = ["queue", "welders", "audits", "models", ...(may("admin") ? ["accounts"] : [])];
  fill(document.getElementById("top"),
    h("a.brand", { href: "#/queue" }, "weld", h("b", "lens")),
    h("nav", tabs.map((tab) => h("a", { href: `#/${tab}` }, tab === section && { "aria-current": "page" }, tab[0].toUpperCase() + tab.slice(1)))),
    h("span.quiet", me.workspace),
    button(`${me.name} · ${me.role}`, changePassword, null, { title: "Change your password" }),
    button("Sign out", async () => {
      await post("sign-out");
      location.assign("/sign-in");
    }));
  leaving.abort();
  fill(document.getElementById("toasts"));
  document.querySelector("dialog")?.close();
  const { signal } = (leaving = new AbortController());
  const content = await import(`./${module}.js`).then((loaded) => signal.aborted || loaded[page](signal, encodeURIComponent(key ?? "")))
    .catch((error) => h("div.sheet", h("p.notice", error.message)));
  if (!signal.aborted) fill(document.getElementById("page"), content);
}

Object.assign(me, await get("me"));
addEventListener("hashchange", route);
// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
