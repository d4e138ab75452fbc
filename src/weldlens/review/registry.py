"""A workspace's models, procedures and rules."""

import json
from pathlib import Path

from weldlens.core.errors import WeldlensError, check_choice, reading
from weldlens.detect.bundle import load_model
from weldlens.formats.procedure import Procedure
from weldlens.formats.toml import parse_toml
from weldlens.inspection.acceptance.rules import RuleSet, example_names, load_rules
from weldlens.review.forms import storable
from weldlens.review.setups import keep_document
from weldlens.review.views import model_standing
from weldlens.workspace.accounts import require
from weldlens.workspace.ledger import Row
from weldlens.workspace.schema import audits, documents, models
from weldlens.workspace.store import Workspace

QUALIFICATION_FILE = "qualification.json"


def register_model(
    workspace: Workspace, actor: str, folder: Path, name: str, comparison: Row | None = None
) -> str:
    """Copy a model in, unapproved, with a qualification that lies in its folder or one below."""
    card, key = load_model(folder).card, workspace.keep_model(folder)
    with workspace.change(actor, f"add the model {storable(name)}", key) as change:
        if not change.find(models, key):
            facts = {
                "name": storable(name),
                "kind": "classifier" if card.tile else "detector",
                "modality": card.modality,
            }
            change.add(
                models,
                key,
                **facts,
                classes=card.classes,
                in_use=False,
                state="unapproved",
                comparison=comparison,
            )
    for path in [*folder.glob(QUALIFICATION_FILE), *folder.glob(f"*/{QUALIFICATION_FILE}")]:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if key in text:
            attach_qualification(workspace, actor, key, text)
    return key


def attach_qualification(workspace: Workspace, actor: str, key: str, text: str) -> None:
    """From the file that `qualify` wrote, which must be of this very model."""
    with reading(Path(QUALIFICATION_FILE), "a qualification"):
        written = json.loads(text)
        if written["model"] != key:
            raise WeldlensError(f"is of the model {str(written['model'])[:12]}, not of {key[:12]}.")
        pod, calls = written["pod"], written["false_calls"]
        figures = {name: pod[name] and float(pod[name]) for name in ("a90", "a90_95", "flaws")}
        figures |= {"false_calls_per_scan": float(calls["per_scan"])}
        proof = figures | {
            "size": storable(written["size"]),
            "origin": storable(pod["origin"]),
            "notes": list(map(storable, written["notes"])),
        }
        json.dumps(proof, allow_nan=False)
    with workspace.change(actor, "attach a qualification", key) as change:
        if change.get(models, key)["qualification"] != proof:
            change.set(models, key, qualification=proof)


def list_models(workspace: Workspace) -> list[Row]:
    with workspace.read() as reader:
        held = reader.where(audits, without=("cases",))
        return [
            model
            | {
                "standing": model_standing(model),
                "audits": [k for k in held if k["model"] == model["id"]],
            }
            for model in reversed(reader.where(models))
        ]


def decide(workspace: Workspace, account: Row, key: str, state: str, comment: str) -> None:
    require(account, "approver")
    check_choice("state", state, ("approved", "rejected"))
    with workspace.change(account["id"], f"model {state}", key) as change:
        model = change.get(models, key)
        closed = [k["id"] for k in change.where(audits, without=("cases",), model=key, closed=True)]
        if state == "approved" and not (comment or (closed and model["qualification"])):
            raise WeldlensError(
                "Give a comment to approve a model that lacks a closed audit or a qualification."
            )
        decision = {
            "name": account["name"],
            "level": account["level"],
            "at": change.at,
            "comment": comment,
            "audits": closed,
        }
        change.set(
            models,
            key,
            state=state,
            decision=decision,
            in_use=model["in_use"] and state == "approved",
        )


def put_in_use(workspace: Workspace, account: Row, key: str, in_use: bool) -> None:
    """New shots of its modality go to it: one detector and one classifier at a time."""
    require(account, "approver")
    with workspace.change(
        account["id"], "use the model" if in_use else "stop using the model", key
    ) as change:
        model = change.get(models, key)
        if in_use and (model["state"] == "rejected" or not model["modality"]):
            raise WeldlensError(
                "A rejected model cannot be put in use; the built-in detector is used wherever no model is."
            )
        for other in (
            change.where(models, in_use=True, kind=model["kind"], modality=model["modality"])
            if in_use
            else []
        ):
            change.set(models, other["id"], in_use=False)
        change.set(models, key, in_use=in_use)


def add_document(workspace: Workspace, account: Row, kind: str, name: str, text: str) -> None:
    require(account, "approver")
    check_choice("kind", kind, ("procedure", "rules"))
    document = parse_toml(
        text.removeprefix("\ufeff"), RuleSet if kind == "rules" else Procedure, name
    )
    with workspace.change(account["id"], f"add the {kind} {name}") as change:
        keep_document(
            change,
            kind,
            storable(document.title) if isinstance(document, RuleSet) else name,
            document,
        )


def offer_examples(workspace: Workspace) -> None:
    with workspace.change("weldlens", "add the example rules") as change:
        for rules in map(load_rules, example_names()):
            keep_document(change, "rules", rules.title, rules)


def list_documents(workspace: Workspace) -> list[Row]:
    with workspace.read() as reader:
        rows = reader.where(documents)
    return sorted(
        (
            {name: k[name] for name in ("id", "kind", "name")}
            | {"modality": k["content"].get("modality")}
            for k in rows
        ),
        key=lambda k: k["name"],
    )
