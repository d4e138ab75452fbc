"""A shot's records as its review leaves them, and what that makes of its weld."""

from typing import Any

from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.indication import GEOMETRY
from weldlens.core.parts import parts_of
from weldlens.inspection.acceptance.proposals import REJECT, UNDECIDED, WORST_FIRST, propose
from weldlens.inspection.coverage import joined, shown_by, without
from weldlens.review.setups import Setup
from weldlens.workspace.ledger import Change, Reader, Row
from weldlens.workspace.schema import marks, shots, welds

_STANDING = ("proposed", "confirmed")


def measurement(mark: Row) -> Row:
    """The mark as an indication's record."""
    named = {"class": mark["name"], "iso_6520": iso_6520(mark["name"]), "number": mark["number"]}
    return (mark["measured"] or mark["called"]) | named


def is_flaw(mark: Row) -> bool:
    return mark["state"] in _STANDING and mark["name"] != GEOMETRY


def marks_of(reader: Reader, shot: Row) -> list[Row]:
    return sorted(reader.where(marks, shot=shot["id"]), key=lambda k: (k["scan"], k["number"]))


def reviewed(shot: Row, own: list[Row], setup: Setup) -> list[Row]:
    """Records like `inspect`'s, without what was rejected, and with the rules applied afresh."""
    records = [k | {"indications": [], "also_seen": []} for k in shot["scans"] or []]
    for mark in own:
        if mark["state"] in _STANDING:
            found = measurement(mark) | {"mark": mark["id"], "proposal": None}
            records[mark["scan"]]["indications"].append(found)
            for view in measurement(mark)["views"]:
                listed = {"scan": mark["scan"], "number": mark["number"], "class": mark["name"]}
                records[view["scan"]]["also_seen"].append(listed | {"box": view["box"]})
    for part in parts_of(records):
        if rules := setup.rules.get(part[0]["modality"]):
            propose(part, rules)
    return records


def shot_summary(shot: Row, own: list[Row], records: list[Row]) -> Row:
    flaws = [mark for mark in own if is_flaw(mark)]
    # A film may lie either way; its markers are placed along its longer side.
    axis = int(
        bool(records)
        and records[0]["modality"] == "rt"
        and records[0]["shape"][0] > records[0]["shape"][1]
    )
    gaps = [
        k["box"][axis::2] for record in records for k in record["uninspected"] if not k["dead_zone"]
    ]
    return {
        "modality": records[0]["modality"] if records else None,
        "assessed": bool(records) and not shot["error"] and all(k["assessed"] for k in records),
        "flaws": len(flaws),
        "undecided": sum(mark["state"] == "proposed" for mark in flaws),
        "score": max(
            (1 if k["state"] == "confirmed" else k["called"]["score"] for k in flaws), default=0
        ),
        "proposal": _worst(k["proposal"] and k["proposal"]["disposition"] for k in records),
        "extent_px": records[0]["shape"][1 - axis] if records else 0,
        "gaps_px": [list(k) for k in joined(map(tuple, gaps))],
    }


def _worst(proposals: Any) -> str | None:
    return min(filter(None, proposals), key=WORST_FIRST.index, default=None)


def shots_of(reader: Reader, weld: str) -> list[Row]:
    """Without their scans. `active` is false for one that was withdrawn or shot again."""
    rows = reader.where(shots, without=("scans", "truth"), weld=weld)
    replaced = {k["replaces"] for k in rows if not k["withdrawn"]}
    return [k | {"active": not k["withdrawn"] and k["id"] not in replaced} for k in rows]


def sum_up(change: Change, weld: Row, **changed: Any) -> Row:
    """Write the weld's changes, with its place in the queue."""
    weld = weld | changed
    active = [k for k in shots_of(change, weld["id"]) if k["active"]]
    ready = [k["summary"] for k in active if k["state"] != "waiting"]
    summary = {key: sum(k[key] for k in ready) for key in ("flaws", "undecided")} | {
        "shots": len(active),
        "unassessed": sum(not k["assessed"] for k in ready),
        "proposal": _worst(k["proposal"] for k in ready),
        "models": sorted({key for k in active for key in models_of(k)}),
    }
    ranks = (
        summary["proposal"] == UNDECIDED,
        summary["flaws"],
        summary["unassessed"],
        summary["proposal"] == REJECT,
        weld["flag"],
    )
    severity = max((rank for rank, applies in enumerate(ranks, start=1) if applies), default=0)
    derived = {
        "summary": summary,
        "status": "signed"
        if weld["signature"]
        else "inspecting"
        if len(ready) < len(active)
        else "review",
        "open": not weld["signature"] or bool(weld["flag"]),
        "severity": severity + 0.9 * max((k["score"] for k in ready), default=0),
    }
    change.set(
        welds,
        weld["id"],
        **changed,
        **{key: k for key, k in derived.items() if k != weld.get(key)}
        or {"status": derived["status"]},
    )
    return weld | derived


def revise(change: Change, weld: Row, **changed: Any) -> Row:
    """As `sum_up`, under a new version, so that an edit made to the old one is refused."""
    return sum_up(change, weld, version=weld["version"] + 1, **changed)


def models_of(shot: Row) -> list[str]:
    return list(filter(None, (shot["model"], shot["model"] and shot["settings"].get("classifier"))))


def coverage(weld: Row, own: list[Row]) -> list[Row]:
    """For each side: what its placed, assessed shots show, and the gaps. Nothing without a length."""
    length, sides = weld["length_mm"], dict[str, list[tuple[float, float]]]()
    for shot in own if length else []:
        if shot["active"] and (place := shot["place"]):
            spans, summary = sides.setdefault(place["side"], []), shot["summary"]
            if shot["state"] == "ready" and summary["assessed"]:
                spans += shown_by(
                    place["mm"],
                    place["px"] or (0, summary["extent_px"]),
                    summary["gaps_px"],
                    length,
                )
    return [
        {"side": side, "shown": joined(spans), "gaps": without((0, length), spans)}
        for side, spans in sorted((sides or {"": []}).items())
        if length
    ]
