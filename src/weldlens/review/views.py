"""What the viewer shows of a weld and of a shot."""

import io
from typing import Any

import numpy as np

from weldlens.core.dataset import SOUND
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import GEOMETRY
from weldlens.core.parts import parts_of
from weldlens.core.scan import Scan
from weldlens.explainers.cases import cases_at
from weldlens.explainers.registry import heat_of, load_explainer, within
from weldlens.physics.ascan import is_rectified, zero_level
from weldlens.physics.noise import scan_noise
from weldlens.reporting import wording
from weldlens.reporting.explanation import heat_picture
from weldlens.reporting.projections import Projections
from weldlens.reporting.section import section_svg
from weldlens.review.findings import (
    coverage,
    marks_of,
    measurement,
    models_of,
    reviewed,
    shots_of,
)
from weldlens.review.marking import indication_of
from weldlens.review.setups import THRESHOLD, Setup, detector_of
from weldlens.workspace.ledger import ForbiddenError, NotFoundError, Reader, Row
from weldlens.workspace.pyramid import TILE
from weldlens.workspace.queue import history, queue
from weldlens.workspace.schema import audits, marks, models, shots, welds
from weldlens.workspace.store import Workspace

_USUAL_CLASSES = ("crack", "lack-of-fusion", "incomplete-penetration", "slag", "porosity", "other")
_LIME_SAMPLES = 200


def refuse_if_blind(reader: Reader, account: Row, weld: str) -> None:
    """Whoever is sitting a blind trial sees nothing of what was found in its welds."""
    if weld in _blind_welds(reader, account):
        raise ForbiddenError("This weld is in a blind trial of yours, which is still open.")


def _blind_welds(reader: Reader, account: Row) -> set[str]:
    trials = reader.where(audits, without=("cases",), kind="blind", closed=False)
    own = (reader.get(audits, k["id"]) for k in trials if account["id"] in k["experts"])
    return {case["weld"] for trial in own for case in trial["cases"]}


def queue_view(workspace: Workspace, account: Row, **filters: Any) -> Row:
    with workspace.read() as reader:
        page = queue(reader, hidden=_blind_welds(reader, account), **filters)
        return page | {"approved": [k["id"] for k in reader.where(models, state="approved")]}


def weld_view(workspace: Workspace, account: Row, key: str) -> Row:
    with workspace.read() as reader:
        refuse_if_blind(reader, account, key)
        weld, own = reader.get(welds, key), shots_of(reader, key)
        used = [
            reader.get(models, k) for k in sorted({key for shot in own for key in models_of(shot)})
        ]
        links = {
            "replaces": reader.find(welds, weld["replaces"]),
            "repair": next(iter(reader.where(welds, replaces=key)), None),
        }
        return {
            "weld": weld,
            "shots": own,
            "coverage": coverage(weld, own),
            "models": {
                k["id"]: {name: k[name] for name in ("name", "state", "classes")}
                | {"standing": model_standing(k)}
                for k in used
            },
            "links": {name: k and {"id": k["id"], "name": k["name"]} for name, k in links.items()},
            "history": history(reader, key),
        }


def model_standing(model: Row) -> str:
    decision, proof = model["decision"], model["qualification"]
    text = (
        "NOT APPROVED"
        if model["state"] == "unapproved"
        else f"{model['state']} by {decision['name']} on {decision['at'][:10]}"
    )
    text = (
        text.replace("rejected by", "NOT APPROVED: rejected by")
        if model["state"] == "rejected"
        else text
    )
    if proof and proof["a90_95"]:
        text += f"; a90/95 {proof['a90_95']:.3g} ({proof['size']}, {proof['origin']} flaws)"
    return text


def load_shot(workspace: Workspace, account: Row, key: str) -> tuple[Row, list[Row], Setup]:
    with workspace.read() as reader:
        shot = reader.get(shots, key)
        refuse_if_blind(reader, account, shot["weld"])
        return shot, marks_of(reader, shot), Setup.of(workspace, reader, shot)


def open_shot(workspace: Workspace, account: Row, key: str) -> Row:
    shot, own, setup = load_shot(workspace, account, key)
    rules = setup.rules.get(shot["scans"][0]["modality"]) if shot["scans"] else None
    learnt = setup.settings.card.classes if setup.settings.card else []
    classes = [
        *(k for k in learnt if k != SOUND),
        *(rules.classes if rules and rules.classes else _USUAL_CLASSES),
    ]
    return shot_view(shot, own, reviewed(shot, own, setup)) | {
        "classes": [*dict.fromkeys(classes), GEOMETRY]
    }


def shot_view(shot: Row, own: list[Row], records: list[Row]) -> Row:
    judged = {k["mark"]: k for record in records for k in record["indications"]}
    shown = []
    for mark in own:
        if mark["state"] != "removed":
            found = judged.get(mark["id"]) or measurement(mark)
            edit = {
                name: mark[name]
                for name in ("id", "scan", "state", "name", "box", "tips", "comment")
            }
            shown.append(
                {
                    "edit": edit,
                    "drawn": not mark["called"],
                    "found": found,
                    "remark": wording.remark_text(found),
                }
            )
    scans: dict[int, Row] = {}
    for part in parts_of(records):
        facts = {
            "calibration": wording.calibration_text(part),
            "validity": wording.validity_text(part),
            "gaps": wording.gaps(part),
        }
        facts["proposal"] = part[0]["proposal"] and wording.proposal_text(part[0]["proposal"])
        scans |= {id(k): {"words": facts, "beams": len(part)} for k in part}
    return {
        "shot": {name: value for name, value in shot.items() if name not in ("scans", "truth")},
        "scans": [k | {"indications": None} | scans[id(k)] for k in records],
        "marks": shown,
    }


def _setup(workspace: Workspace, key: str, index: int) -> Setup:
    """For what shows only the scan itself, which a blind trial may see."""
    with workspace.read() as reader:
        shot = reader.get(shots, key)
        if not 0 <= index < len(shot["scans"] or []):
            raise NotFoundError("There is no such inspected scan.")
        return Setup.of(workspace, reader, shot)


def picture_facts(workspace: Workspace, key: str, index: int) -> Row:
    """What the viewer needs in order to ask for tiles and to show them."""
    setup = _setup(workspace, key, index)
    pyramid, scan = setup.pyramid(index), setup.scan(index)
    small = next(k for k in pyramid.levels if k.size <= 1 << 19 or k is pyramid.levels[-1])
    low, high = np.percentile(pyramid.coded(small), [0.5, 99.5])
    zero = None if scan.modality == "rt" else (zero_level(scan) - pyramid.low) / pyramid.step
    if zero is not None:
        reach = 0.6 * max(high - zero, zero - low, 1)
        low, high = zero - reach, zero + reach
        if is_rectified(scan):
            # The reference level is white, so that every beam reads alike.
            reference = (
                scan.amplitude
                and scan.beam.reference_percent
                and scan.beam.reference_percent / scan.amplitude.percent_per_count
            )
            low, high = zero, zero + (reference or 20 * scan_noise(scan)) / pyramid.step
    axes = {name: k and vars(k) for name, k in (("rows", scan.rows), ("columns", scan.columns))}
    return {
        "shape": scan.shape,
        "levels": len(pyramid.levels),
        "tile": TILE,
        "axes": axes,
        "modality": scan.modality,
        "window": [float(low), float(max(high, low + 1))],
        "zero": zero,
        "low": pyramid.low,
        "step": pyramid.step,
        "percent": scan.amplitude and scan.amplitude.percent_per_count * pyramid.step,
    }


def tile(workspace: Workspace, key: str, index: int, level: int, row: int, column: int) -> bytes:
    """Little-endian 16-bit values, row by row."""
    pyramid = _setup(workspace, key, index).pyramid(index)
    if not 0 <= level < len(pyramid.levels) or min(row, column) < 0:
        raise NotFoundError("There is no such tile.")
    return pyramid.tile(level, row, column).tobytes()


def trace(workspace: Workspace, key: str, index: int, column: int) -> bytes:
    """One A-scan, coded as a tile is."""
    pyramid = _setup(workspace, key, index).pyramid(index)
    return pyramid.coded(pyramid.levels[0][:, max(column, 0) : column + 1]).tobytes()


def _part(records: list[Row], index: int) -> list[Row]:
    if not 0 <= index < len(records):
        raise NotFoundError("There is no such inspected scan.")
    return next(part for part in parts_of(records) if any(k is records[index] for k in part))


def cross_section(workspace: Workspace, account: Row, key: str, index: int) -> str:
    if (
        drawing := section_svg(_part(reviewed(*load_shot(workspace, account, key)), index))
    ) is None:
        raise NotFoundError("The wall or the beam is not known.")
    return drawing


def projections(workspace: Workspace, account: Row, key: str) -> bytes:
    shot, own, setup = load_shot(workspace, account, key)
    records = reviewed(shot, own, setup)
    beams = parts_of(records)[0] if records else []
    views = Projections(beams) if len(beams) > 1 else None
    for index in range(len(records) if views else 0):
        views.add(setup.scan(index))  # type: ignore[union-attr]
    if not (picture := views and views.picture()):
        raise NotFoundError("This is not a phased-array scan of a known wall.")
    picture.save(stream := io.BytesIO(), "JPEG", quality=92)
    return stream.getvalue()


def heat_of_mark(
    workspace: Workspace, model: str, scan: Scan, mark: Row, method: str
) -> tuple[np.ndarray, tuple[slice, slice]]:
    if model == THRESHOLD:
        raise WeldlensError(
            "The built-in detector for ultrasound has no network to explain: it calls contrast against noise."
        )
    loaded = detector_of(str(workspace.model(model).resolve()))
    case = next(cases_at(loaded, scan, [indication_of(scan, mark)]))
    return within(
        heat_of(case, load_explainer(method), seed=0, samples=_LIME_SAMPLES), case.box, scan.shape
    )


def explanation(
    workspace: Workspace, account: Row, key: str, method: str
) -> tuple[bytes, list[int]]:
    """A translucent PNG, and the box of the scan that it covers."""
    with workspace.read() as reader:
        mark = reader.get(marks, key)
    shot, _, setup = load_shot(workspace, account, mark["shot"])
    heat, (rows, columns) = heat_of_mark(
        workspace, models_of(shot)[-1], setup.scan(mark["scan"]), mark, method
    )
    heat_picture(heat).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue(), [columns.start, rows.start, columns.stop, rows.stop]
