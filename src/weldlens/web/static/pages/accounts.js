// The accounts, for an admin to add and edit.

import { ROLES } from "../server/connection.js";
import { listAccounts, saveAccount } from "../server/routes.js";
import { showForm } from "../ui/dialogs.js";
import { element } from "../ui/dom.js";
import { button, plainChoices, table, tag } from "../ui/widgets.js";

/** @import { Account } from "../server/replies.js" */
/** @import { Field, FormValues } from "../ui/dialogs.js" */

/** @type {Omit<Field, "label">} */
const PASSWORD = {
  name: "password",
  type: "password",
  minLength: 10,
  autocomplete: "new-password",
};

/**
 * @param {Account} [account]
 * @returns {Field[]}
 */
function roleAndLevelFields(account) {
  return [
    { name: "role", label: "Role", choices: plainChoices(ROLES), value: account?.role },
    {
      name: "level",
      label: "Certification level",
      value: account?.level,
      placeholder: "such as UT Level II",
    },
  ];
}

/**
 * @param {FormValues} values
 * @param {{name: string, active: boolean, new: boolean}} account
 */
async function save(values, account) {
  await saveAccount({
    ...account,
    role: values.text("role"),
    level: values.text("level"),
    password: values.text("password"),
  });
  // The frame answers this event by drawing the page afresh.
  dispatchEvent(new Event("hashchange"));
}

function addAccount() {
  showForm({
    title: "New account",
    fields: [
      { name: "name", label: "Name", required: true },
      ...roleAndLevelFields(),
      { ...PASSWORD, label: "Password", required: true },
    ],
    onSubmit: (values) => save(values, { name: values.text("name"), active: true, new: true }),
  });
}

/** @param {Account} account */
function editAccount(account) {
  showForm({
    title: account.name,
    fields: [
      ...roleAndLevelFields(account),
      { ...PASSWORD, label: "New password, if any" },
      {
        name: "active",
        label: "May sign in",
        choices: [
          ["yes", "Yes"],
          ["no", "No"],
        ],
        value: account.active ? "yes" : "no",
      },
    ],
    onSubmit: (values) =>
      save(values, { name: account.name, active: values.text("active") === "yes", new: false }),
  });
}

export async function render() {
  const accounts = await listAccounts();
  const rows = accounts.map((account) => [
    account.name,
    account.role,
    account.level,
    !account.active && tag("disabled"),
    button("Edit", () => editAccount(account)),
  ]);
  return element(
    "div.sheet",
    element(
      "div.row",
      element("h1.grow", "Accounts"),
      button("New account", addAccount, { primary: true }),
    ),
    table(["Name", "Role", "Certification", "", ""], rows),
  );
}
