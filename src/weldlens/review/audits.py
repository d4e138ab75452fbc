"""DDIA audits and blind trials: who is asked what, and their answers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from sqlalchemy import select

from weldlens.core.dataset import SOUND
from weldlens.core.errors import WeldlensError, check_choice
from weldlens.core.indication import GEOMETRY
from weldlens.explainers.registry import explainer_names
from weldlens.reporting.explanation import write_explanation
from weldlens.review import forms
from weldlens.review.findings import (
    is_flaw,
    marks_of,
    measurement,
    models_of,
    revise,
    shots_of,
)
from weldlens.review.marking import clipped_box
from weldlens.review.setups import THRESHOLD, Setup
from weldlens.review.views import heat_of_mark
from weldlens.workspace.accounts import ROLES, key_of, require
from weldlens.workspace.ledger import ConflictError, ForbiddenError, NotFoundError, Reader, Row
from weldlens.workspace.schema import accounts, answers, audits, marks, models, shots, welds
from weldlens.workspace.store import Workspace

NO_FLAW = "no flaw"
_PAPERS_FLAWS = ("crack", "lack of penetration", "porosity")


def start(workspace: Workspace, account: Row, form: forms.NewAudit) -> str:
    require(account, "approver")
    blind, experts = form.kind == "blind", sorted(set(map(key_of, form.experts)))
    if form.model == THRESHOLD and not blind:
        raise WeldlensError(
            "The built-in detector for ultrasound has no explanations to audit. A blind trial can test it."
        )
    for name in form.explainers:
        check_choice("explainer", name, explainer_names())
    with workspace.read() as reader:
        reader.get(models, form.model)
        if uncertified := [
            k["name"] for key in experts if not (k := reader.get(accounts, key))["level"]
        ]:
            raise WeldlensError(
                f"{uncertified[0]} has no certification level. An admin enters it under Accounts."
            )
        cases = _sample(
            list((_scans if blind else _calls)(reader, form.model)), form.size, form.seed
        )
    if not cases:
        raise WeldlensError(
            "This model has inspected no specimens and no signed welds."
            if blind
            else "This model has made no calls here."
        )
    with workspace.change(account["id"], f"start {form.title}", form.model) as change:
        facts = form.model_dump(include={"kind", "title", "model", "seed"})
        return change.add(
            audits,
            **facts,
            experts=experts,
            explainers=[] if blind else list(dict.fromkeys(form.explainers)),
            cases=cases,
            closed=False,
        )


def _inspected_by(reader: Reader, model: str) -> Iterator[Row]:
    query = select(shots.c.id, shots.c.model, shots.c.settings).where(
        shots.c.state == "ready", shots.c.withdrawn.is_(False)
    )
    return (reader.get(shots, k["id"]) for k in reader.rows(query) if model in models_of(k))


def _calls(reader: Reader, model: str) -> Iterator[Row]:
    """What the model called, and the flaws that a reviewer had to draw because it did not."""
    for shot in _inspected_by(reader, model):
        for mark in marks_of(reader, shot):
            name = mark["called"]["class"] if mark["called"] else mark["name"]
            if name != GEOMETRY and mark["state"] != "removed":
                quality = shot["scans"][mark["scan"]]["validity"].get("quality", "clear")
                place = {
                    "weld": shot["weld"],
                    "shot": shot["id"],
                    "scan": mark["scan"],
                    "mark": mark["id"],
                }
                order = f"{shot['file']} {mark['scan']} {measurement(mark)['box']}"
                yield place | {
                    "class": name,
                    "quality": quality,
                    "called": bool(mark["called"]),
                    "order": order,
                }


def _scans(reader: Reader, model: str) -> list[Row]:
    """Specimens, whose flaws are known; failing those, welds as they were signed."""
    found: dict[bool, list[Row]] = {True: [], False: []}
    for shot in _inspected_by(reader, model):
        weld, own = reader.get(welds, shot["weld"]), marks_of(reader, shot)
        if not (weld["specimen"] or weld["signature"]) or not next(
            k["active"] for k in shots_of(reader, weld["id"]) if k["id"] == shot["id"]
        ):
            continue
        signed = [
            {
                "scan": k["scan"],
                "class": k["name"],
                "box": m["box"],
                "size": m["length_mm"] or m["length_px"],
                "flaw": k["id"],
            }
            | {"unit": "length_mm" if m["length_mm"] else "length_px"}
            for k in filter(is_flaw, own)
            if (m := measurement(k))
        ]
        for index, record in enumerate(shot["scans"]):
            truth = [
                k for k in (shot["truth"] if weld["specimen"] else signed) if k["scan"] == index
            ]
            calls = [
                k["called"]["box"]
                for k in own
                if k["scan"] == index
                and k["called"]
                and k["state"] != "removed"
                and k["called"]["class"] != GEOMETRY
            ]
            if truth or len(shot["scans"]) == 1:
                case = {
                    "weld": weld["id"],
                    "shot": shot["id"],
                    "scan": index,
                    "truth": truth,
                    "calls": calls,
                    "shape": record["shape"],
                }
                case |= {
                    "class": truth[0]["class"] if truth else NO_FLAW,
                    "quality": record["validity"].get("quality", "clear"),
                }
                found[weld["specimen"]].append(
                    case | {"specimen": weld["specimen"], "order": f"{shot['file']} {index}"}
                )
    return found[True] or found[False]


def _sample(cases: list[Row], size: int, seed: int) -> list[Row]:
    """The strata of class and image quality take turns, so that a rare one is not passed over."""
    rng, strata = np.random.default_rng(seed), defaultdict(list)
    ordered = sorted(cases, key=lambda case: case["order"])
    for index in rng.permutation(len(ordered)):
        strata[ordered[index]["class"], ordered[index]["quality"]].append(ordered[index])
    chosen = [case for turn in zip_longest(*strata.values()) for case in turn if case][:size]
    return [chosen[index] for index in rng.permutation(len(chosen))]


def listing(workspace: Workspace, account: Row) -> list[Row]:
    with workspace.read() as reader:
        rows: list[Row] = []
        for audit in reversed(reader.where(audits)):
            given = reader.where(answers, without=("answer",), audit=audit["id"])
            progress = {
                "size": len(audit.pop("cases")),
                "answered": len(given),
                "mine": sum(k["account"] == account["id"] for k in given),
            }
            rows.append(audit | progress | {"results": may_see_results(account, audit)})
    return [k for k in rows if k["results"] or account["id"] in k["experts"]]


def may_see_results(account: Row, audit: Row) -> bool:
    """An expert sees the others' answers only once their own can no longer change, whatever their role."""
    return audit["closed"] if account["id"] in audit["experts"] else account["role"] != ROLES[0]


def _own(reader: Reader, account: Row, key: str, number: int = 0) -> Row:
    audit = reader.get(audits, key)
    if account["id"] not in audit["experts"] and not may_see_results(account, audit):
        raise ForbiddenError("You are not one of this audit's experts.")
    if not 0 <= number < len(audit["cases"]):
        raise NotFoundError("There is no such case.")
    return audit


def sitting(workspace: Workspace, account: Row, key: str) -> Row:
    """An expert's cases and their own answers. Nothing says what the model or anyone else found."""
    with workspace.read() as reader:
        audit = _own(reader, account, key)
        mine = {
            k["case"]: k["answer"] for k in reader.where(answers, audit=key, account=account["id"])
        }
        learnt = reader.get(models, audit["model"])["classes"]
    cases = [
        {"shot": k["shot"], "scan": k["scan"], "answer": mine.get(number)}
        for number, k in enumerate(audit["cases"])
    ]
    flaws = [*dict.fromkeys([*_PAPERS_FLAWS, *(k for k in learnt if k != SOUND), "other", NO_FLAW])]
    return {name: audit[name] for name in ("id", "kind", "title", "explainers", "closed")} | {
        "cases": cases,
        "flaws": flaws,
    }


def case_picture(workspace: Workspace, account: Row, key: str, number: int, method: str) -> bytes:
    with workspace.read() as reader:
        audit = _own(reader, account, key, number)
        if method not in audit["explainers"]:
            raise NotFoundError("That explainer is not in this audit.")
        case = audit["cases"][number]
        mark, setup = (
            reader.get(marks, case["mark"]),
            Setup.of(workspace, reader, reader.get(shots, case["shot"])),
        )
    path = workspace.cache(
        "audits", audit["id"], f"{number}-{audit['explainers'].index(method)}.png"
    )
    if not path.exists():
        scan = setup.scan(case["scan"])
        heat, window = heat_of_mark(
            workspace, audit["model"], scan, mark | {"name": case["class"]}, method
        )
        write_explanation(scan, window, heat, "", path)
    return path.read_bytes()


def answer(
    workspace: Workspace,
    account: Row,
    key: str,
    number: int,
    given: forms.Questionnaire | forms.Calls,
) -> None:
    with workspace.change(account["id"], f"answer case {number + 1}", key) as change:
        audit = _own(change, account, key, number)
        case, values = audit["cases"][number], given.model_dump(mode="json")
        if account["id"] not in audit["experts"] or audit["closed"]:
            raise ConflictError("Only an expert of an open audit can answer.")
        if isinstance(given, forms.Calls) != (audit["kind"] == "blind") or set(
            values.get("explainers", [])
        ) != set(audit["explainers"]):
            raise WeldlensError("Answer every question, for every explainer.")
        if isinstance(given, forms.Calls):
            values = {"boxes": [clipped_box(box, case["shape"]) for box in given.boxes]}
        own = f"{key} {number} {account['id']}"
        if change.find(answers, own):
            change.set(answers, own, answer=values, level=account["level"])
        else:
            change.add(
                answers,
                own,
                audit=key,
                case=number,
                account=account["id"],
                level=account["level"],
                answer=values,
            )
        if isinstance(given, forms.Questionnaire) and fault(
            case, values, change.get(models, audit["model"])["classes"]
        ):
            weld = change.get(welds, case["weld"])
            flag = f'Faulted in the audit "{audit["title"]}".'
            revise(change, weld, flag=flag)


def fault(case: Row, given: Row, classes: list[str]) -> str | None:
    if given["flaw"] == NO_FLAW:
        return "the expert sees no flaw"
    if not any(opinion["found"] for opinion in given["explainers"].values()):
        return "no map shows the flaw"
    return (
        f"the expert calls it {given['flaw']}"
        if given["flaw"] in classes and given["flaw"] != case["class"]
        else None
    )


def close(workspace: Workspace, account: Row, key: str) -> None:
    require(account, "approver")
    with workspace.change(account["id"], "close the audit", key) as change:
        change.set(audits, key, closed=True)
