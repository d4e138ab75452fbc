"""What an audit or a blind trial shows: the paper's charts as counts, and its tables."""

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from weldlens.core.indication import Box, box_gap
from weldlens.formats.trials import FLAW_ID
from weldlens.qualification.agreement import fleiss_kappa
from weldlens.qualification.pod.hitmiss import hit_miss
from weldlens.review.audits import fault, may_see_results
from weldlens.workspace.ledger import ForbiddenError, Row
from weldlens.workspace.schema import accounts, answers, audits, models
from weldlens.workspace.store import Workspace

MODEL = "(the model)"
_TOLERANCE_PX = 3
_LARGEST_CALL = 6
"""A box more than this many times a flaw's longer side (or 40 pixels) does not point at it."""


def results(workspace: Workspace, account: Row, key: str) -> Row:
    """`rows` is the table for CSV."""
    with workspace.read() as reader:
        audit = reader.get(audits, key)
        if not may_see_results(account, audit):
            raise ForbiddenError(
                "The results are for approvers, and for the experts once it is closed."
            )
        names = {k["id"]: k["name"] for k in reader.where(accounts)}
        given = [k | {"expert": names[k["account"]]} for k in reader.where(answers, audit=key)]
        model = reader.get(models, audit["model"])
    given.sort(key=lambda k: (k["case"], k["expert"]))
    counts, levels = Counter(k["expert"] for k in given), {k["expert"]: k["level"] for k in given}
    head = {
        name: audit[name]
        for name in ("id", "kind", "title", "model", "seed", "closed", "explainers")
    }
    head |= {"size": len(audit["cases"]), "model_name": model["name"]}
    head["experts"] = [
        {"name": names[k], "level": levels.get(names[k]), "answered": counts[names[k]]}
        for k in audit["experts"]
    ]
    return head | (
        _trial(audit, given) if audit["kind"] == "blind" else _ddia(audit, given, model["classes"])
    )


def _ddia(audit: Row, given: list[Row], classes: list[str]) -> Row:
    rows = [
        {
            "case": k["case"] + 1,
            "model_class": audit["cases"][k["case"]]["class"],
            "expert": k["expert"],
            "level": k["level"],
        }
        | {name: k["answer"][name] for name in ("quality", "flaw")}
        | {"explainer": method, **opinion, "comment": k["answer"]["comment"]}
        for k in given
        for method, opinion in k["answer"]["explainers"].items()
    ]

    def summary(own: list[Row]) -> Row:
        return {
            "answers": len(own),
            "found": sum(k["found"] for k in own),
            "visibility": dict(Counter(k["visibility"] for k in own)),
            "confidence": [sum(k["confidence"] == score for k in own) for score in range(1, 6)],
            "mean_confidence": fmean(k["confidence"] for k in own) if own else None,
        }

    def agreement(method: str, question: str) -> Row:
        by_case: dict[int, list[str]] = defaultdict(list)
        for row in rows:
            by_case[row["case"]] += [row[question]] * (row["explainer"] == method)
        return fleiss_kappa(by_case.values())

    methods, qualities = audit["explainers"], Counter(k["answer"]["quality"] for k in given)
    questions = {name: (methods[0], name) for name in ("quality", "flaw")}
    questions |= {
        f"{method}: {name}": (method, name)
        for method in methods
        for name in ("found", "visibility", "confidence")
    }
    return {
        "rows": rows,
        "quality": dict(qualities),
        "flaws": dict(Counter(k["answer"]["flaw"] for k in given)),
        "by_explainer": {
            method: summary([k for k in rows if k["explainer"] == method]) for method in methods
        },
        "by_quality": [
            {"quality": quality, "explainer": method}
            | summary([k for k in rows if (k["quality"], k["explainer"]) == (quality, method)])
            for quality in sorted(qualities)
            for method in methods
        ],
        "agreement": {title: agreement(*question) for title, question in questions.items()},
        "faults": [
            {
                "case": k["case"] + 1,
                "weld": audit["cases"][k["case"]]["weld"],
                "expert": k["expert"],
                "why": why,
            }
            for k in given
            if (why := fault(audit["cases"][k["case"]], k["answer"], classes))
        ],
    }


def _points_at(box: Box, flaw: Box) -> bool:
    call, own = (max(k[2] - k[0], k[3] - k[1]) for k in (box, flaw))
    return box_gap(box, flaw) <= _TOLERANCE_PX and call <= _LARGEST_CALL * max(own, 40)


def _trial(audit: Row, given: list[Row]) -> Row:
    """A row for each flaw and inspector. A scan with no flaw is a row of size 0, hit if it was called."""
    cases, rows, false_calls = audit["cases"], [], Counter[str]()
    sittings = [(MODEL, number, case["calls"]) for number, case in enumerate(cases)]
    for who, number, boxes in sittings + [
        (k["expert"], k["case"], k["answer"]["boxes"]) for k in given
    ]:
        truth = cases[number]["truth"]
        false_calls[who] += sum(not any(_points_at(box, k["box"]) for k in truth) for box in boxes)
        head = {"inspector": who, "case": number + 1}
        for flaw in truth:
            hit = any(_points_at(box, flaw["box"]) for box in boxes)
            rows.append(
                head
                | {
                    FLAW_ID: flaw["flaw"],
                    "class": flaw["class"],
                    "size": flaw["size"],
                    "unit": flaw["unit"],
                    "hit": int(hit),
                }
            )
        rows += [
            head
            | {
                FLAW_ID: f"sound {number + 1}",
                "class": "",
                "size": 0,
                "unit": "",
                "hit": int(bool(boxes)),
            }
        ] * (not truth)
    units = {k["unit"] for k in rows if k["size"]}
    table = []
    for who, count in false_calls.items():
        own = [k for k in rows if k["inspector"] == who and k["size"] != 0]
        sized = [k for k in own if k["size"]] if len(units) == 1 else []
        sizes, hits, flaws = (
            np.array([k[name] for k in sized]) for name in ("size", "hit", FLAW_ID)
        )
        pod = hit_miss(sizes, hits, flaws=flaws, copies=True).summary() if sized else {}
        figures = {"flaws": len(own), "hits": sum(k["hit"] for k in own), "false_calls": count}
        table.append(
            {"inspector": who}
            | figures
            | {name: pod.get(name) for name in ("a90", "a90_95", "withheld")}
        )
    notes = [
        "The flaws and their sizes are from signed reviews that began from the model's calls, which flatters the model."
    ] * (not cases[0]["specimen"])
    notes += ["The sizes are in different units, so no curve is fitted."] * (len(units) > 1)
    return {"rows": rows, "inspectors": table, "unit": min(units, default=None), "notes": notes}
