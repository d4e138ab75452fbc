"""A workspace's models, procedures and rules."""

import json
from pathlib import Path
from typing import Literal

from msgspec import Struct

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import QUALIFICATION_FILE
from weldlens.core.serialising import extended, from_plain, to_json
from weldlens.detect.bundle import load_model
from weldlens.formats.procedure import Procedure
from weldlens.formats.toml import parse_toml
from weldlens.inspection.acceptance.rules import RuleSet, example_names, load_rules
from weldlens.review.forms import storable
from weldlens.review.setups import keep_document
from weldlens.workspace.accounts import require
from weldlens.workspace.rows import (
    Account,
    AuditHeader,
    Comparison,
    Decision,
    Document,
    Qualification,
    StoredModel,
)
from weldlens.workspace.store import Workspace


class ListedModel(StoredModel, frozen=True, kw_only=True):
    standing: str
    audits: list[AuditHeader]


class ListedDocument(Struct, frozen=True):
    id: str
    kind: str
    name: str
    modality: str | None


class _WrittenPod(Struct):
    a90: float | None
    a90_95: float | None
    flaws: float
    origin: str


class _WrittenFalseCalls(Struct):
    per_scan: float


class _WrittenQualification(Struct):
    """As much of a `qualification.json` as a workspace keeps, and as every release has written."""

    model: str
    size: str
    pod: _WrittenPod
    false_calls: _WrittenFalseCalls
    notes: list[str]


def register_model(
    workspace: Workspace, actor: str, folder: Path, name: str, comparison: Comparison | None = None
) -> str:
    """Copy a model in, unapproved, with a qualification that lies in its folder or one below."""
    card, key = load_model(folder).card, workspace.keep_model(folder)
    model = StoredModel(
        id=key,
        name=storable(name),
        kind="classifier" if card.tile else "detector",
        modality=card.modality,
        classes=card.classes,
        comparison=comparison,
    )
    with workspace.change(actor, f"add the model {model.name}", key) as change:
        if not change.find(StoredModel, key):
            change.add(model)
    for path in [*folder.glob(QUALIFICATION_FILE), *folder.glob(f"*/{QUALIFICATION_FILE}")]:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if key in text:
            attach_qualification(workspace, actor, key, text)
    return key


def attach_qualification(workspace: Workspace, actor: str, key: str, text: str) -> None:
    """From the file that `qualify` wrote, which must be of this very model."""
    with reading(Path(QUALIFICATION_FILE), "a qualification"):
        written = from_plain(json.loads(text), _WrittenQualification)
        if written.model != key:
            raise WeldlensError(f"is of the model {written.model[:12]}, not of {key[:12]}.")
        proof = extended(
            written.pod,
            Qualification,
            false_calls_per_scan=written.false_calls.per_scan,
            size=storable(written.size),
            origin=storable(written.pod.origin),
            notes=list(map(storable, written.notes)),
        )
        to_json(proof)  # Refuses NaN.
    with workspace.change(actor, "attach a qualification", key) as change:
        model = change.get(StoredModel, key)
        if model.qualification != proof:
            change.set(model, qualification=proof)


def model_standing(model: StoredModel) -> str:
    """Its state of approval, in words."""
    text = "NOT APPROVED"
    if model.decision:
        decided = f"{model.state} by {model.decision.name} on {model.decision.at[:10]}"
        text = decided if model.state == "approved" else f"{text}: {decided}"
    if (proof := model.qualification) and proof.a90_95:
        text += f"; a90/95 {proof.a90_95:.3g} ({proof.size}, {proof.origin} flaws)"
    return text


def list_models(workspace: Workspace) -> list[ListedModel]:
    """Newest first."""
    with workspace.read() as reader:
        models, audits = reader.where(StoredModel), reader.where(AuditHeader)
    return [
        extended(
            model,
            ListedModel,
            standing=model_standing(model),
            audits=[audit for audit in audits if audit.model == model.id],
        )
        for model in reversed(models)
    ]


def decide(
    workspace: Workspace,
    account: Account,
    key: str,
    state: Literal["approved", "rejected"],
    comment: str,
) -> None:
    require(account, "approver")
    with workspace.change(account.id, f"model {state}", key) as change:
        model = change.get(StoredModel, key)
        closed = [audit.id for audit in change.where(AuditHeader, model=key, closed=True)]
        if state == "approved" and not (comment or (closed and model.qualification)):
            raise WeldlensError(
                "Give a comment to approve a model that lacks a closed audit or a qualification."
            )
        decision = Decision(account.name, account.level, change.at, comment, closed)
        change.set(
            model, state=state, decision=decision, in_use=model.in_use and state == "approved"
        )


def put_in_use(workspace: Workspace, account: Account, key: str, in_use: bool) -> None:
    """New shots of its modality go to it: one detector and one classifier at a time."""
    require(account, "approver")
    action = "use the model" if in_use else "stop using the model"
    with workspace.change(account.id, action, key) as change:
        model = change.get(StoredModel, key)
        if in_use:
            if model.state == "rejected" or not model.modality:
                raise WeldlensError(
                    "A rejected model cannot be put in use; the built-in detector is used wherever no model is."
                )
            for other in change.where(
                StoredModel, in_use=True, kind=model.kind, modality=model.modality
            ):
                change.set(other, in_use=False)
        change.set(model, in_use=in_use)


def add_document(
    workspace: Workspace,
    account: Account,
    kind: Literal["procedure", "rules"],
    name: str,
    text: str,
) -> None:
    require(account, "approver")
    text = text.removeprefix("\ufeff")
    with workspace.change(account.id, f"add the {kind} {name}") as change:
        if kind == "rules":
            rules = parse_toml(text, RuleSet, name).checked(name)
            keep_document(change, storable(rules.title), rules)
        else:
            keep_document(change, name, parse_toml(text, Procedure, name))


def offer_examples(workspace: Workspace) -> None:
    with workspace.change("weldlens", "add the example rules") as change:
        for rules in map(load_rules, example_names()):
            keep_document(change, rules.title, rules)


def list_documents(workspace: Workspace) -> list[ListedDocument]:
    with workspace.read() as reader:
        documents = sorted(reader.where(Document), key=lambda document: document.name)
    return [
        extended(document, ListedDocument, modality=document.content.get("modality"))
        for document in documents
    ]
