// The frame round every page, and which page an address such as "#/weld/<id>" names.

import { hasRole, me } from "./server/connection.js";
import { changePassword, signOut } from "./server/routes.js";
import { showForm } from "./ui/dialogs.js";
import { element, fill, messageOf, region } from "./ui/dom.js";
import { button } from "./ui/widgets.js";

/**
 * Every page's module exports `render`, which returns the page. `leaving` is aborted when another
 * page is opened, and `id` is the part of the address after the page's name.
 * @typedef {{render: (leaving: AbortSignal, id: string) => Promise<HTMLElement>}} PageModule
 */

/** @type {Record<string, {tab: string, load: () => Promise<PageModule>}>} */
const PAGES = {
  queue: { tab: "Queue", load: () => import("./pages/queue.js") },
  weld: { tab: "Queue", load: () => import("./weld/page.js") },
  welders: { tab: "Welders", load: () => import("./pages/welders.js") },
  audits: { tab: "Audits", load: () => import("./audits/list.js") },
  sit: { tab: "Audits", load: () => import("./audits/sitting.js") },
  results: { tab: "Audits", load: () => import("./audits/results.js") },
  models: { tab: "Models", load: () => import("./models/page.js") },
  accounts: { tab: "Accounts", load: () => import("./pages/accounts.js") },
};

let currentVisit = new AbortController();

function askForNewPassword() {
  showForm({
    title: "Change your password",
    fields: [
      { name: "old", label: "Present password", type: "password" },
      { name: "new", label: "New password", type: "password", minLength: 10 },
    ],
    async onSubmit(values) {
      await changePassword({ old: values.text("old"), new: values.text("new") });
      location.assign("/sign-in");
    },
  });
}

/** @param {string} currentTab */
function header(currentTab) {
  const tabs = ["Queue", "Welders", "Audits", "Models"];
  if (hasRole("admin")) {
    tabs.push("Accounts");
  }
  const links = tabs.map((tab) => {
    const link = element("a", { href: `#/${tab.toLowerCase()}` }, tab);
    if (tab === currentTab) {
      link.setAttribute("aria-current", "page");
    }
    return link;
  });
  return [
    element("a.brand", { href: "#/queue" }, "weld", element("b", "lens")),
    element("nav", links),
    element("span.quiet", me.workspace),
    button(`${me.name} · ${me.role}`, askForNewPassword, { title: "Change your password" }),
    button("Sign out", async () => {
      await signOut();
      location.assign("/sign-in");
    }),
  ];
}

async function showAddressedPage() {
  const [name, id = ""] = location.hash.slice("#/".length).split("/");
  const page = Object.hasOwn(PAGES, name) ? PAGES[name] : PAGES.queue;
  currentVisit.abort();
  currentVisit = new AbortController();
  const leaving = currentVisit.signal;
  fill(region("top"), header(page.tab));
  fill(region("toasts"));
  document.querySelector("dialog")?.close();

  let content;
  try {
    const { render } = await page.load();
    if (leaving.aborted) {
      return;
    }
    content = await render(leaving, encodeURIComponent(id));
  } catch (error) {
    content = element("div.sheet", element("p.notice", messageOf(error)));
  }
  if (!leaving.aborted) {
    fill(region("page"), content);
  }
}

addEventListener("hashchange", showAddressedPage);
// A file that is dropped beside its target would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());
await showAddressedPage();
// The weld page has the most modules, so they are fetched while the inspector reads the queue. If
// that fails, the error is shown when a weld is opened.
PAGES.weld.load().catch(() => {});
