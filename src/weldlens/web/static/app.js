// The frame round every page, and which page an address names.
import { get, may, me, post } from "./api.js";
import { ask, button, fill, h } from "./dom.js";
import { auditsPage } from "./audits.js";
import { resultsPage } from "./audit-results.js";
import { sittingPage } from "./audit-sitting.js";
import { modelsPage } from "./models.js";
import { accountsPage, weldersPage } from "./people.js";
import { queuePage } from "./queue.js";
import { weldPage } from "./weld.js";

const PAGES = {
  queue: [queuePage, "queue"], weld: [weldPage, "queue"], welders: [weldersPage, "welders"],
  audits: [auditsPage, "audits"], sit: [sittingPage, "audits"], results: [resultsPage, "audits"],
  models: [modelsPage, "models"], accounts: [accountsPage, "accounts"],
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
  const [page, section] = Object.hasOwn(PAGES, name) ? PAGES[name] : PAGES.queue;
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
  const content = await page(signal, encodeURIComponent(key ?? "")).catch((error) => h("div.sheet", h("p.notice", error.message)));
  if (!signal.aborted) fill(document.getElementById("page"), content);
}

Object.assign(me, await get("me"));
addEventListener("hashchange", route);
// A file dropped beside its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
