// Accounts, and welders' repair rates.
import { get, post } from "./api.js";
import { ask, bars, button, card, h, percent, table, tag } from "./dom.js";

export async function weldersPage() {
  const rows = (await get("welders")).map((row) => [row.welder || "(not recorded)", row.rate, `${percent(row.rate)}: ${row.rejected} of ${row.signed} welds`]);
  return h("div.sheet", h("h1", "Welders"), rows.length
    ? card("Repair rate: signed first welds that were rejected", bars(rows, 1))
    : h("div.empty", "Repair rates show here once welds are signed."));
}

const edit = (account) => ask(account ? account.name : "New account", [
  !account && { name: "name", label: "Name", required: true },
  { name: "role", label: "Role", options: ["inspector", "approver", "admin"], value: account?.role },
  { name: "level", label: "Certification level", value: account?.level, placeholder: "such as UT Level II" },
  { name: "password", label: account ? "New password, if any" : "Password", type: "password", minLength: 10, required: !account, autocomplete: "new-password" },
  account && { name: "active", label: "May sign in", options: [["yes", "Yes"], ["", "No"]], value: account.active ? "yes" : "" },
], async (values) => {
  await post("accounts", { name: account?.name, ...values, active: !account || Boolean(values.active), new: !account });
  dispatchEvent(new Event("hashchange"));
});

export async function accountsPage() {
  const rows = (await get("accounts")).map((account) => [account.name, account.role, account.level, !account.active && tag("disabled"), button("Edit", () => edit(account))]);
  return h("div.sheet", h("div.row", h("h1.grow", "Accounts"), button("New account", () => edit(), null, { primary: true })),
    table(["Name", "Role", "Certification", "", ""], rows));
}
