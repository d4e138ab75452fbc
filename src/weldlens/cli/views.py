"""Each command's result, as text for a person."""

import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from weldlens.cli.console import Result, printable
from weldlens.core.parts import parts_of
from weldlens.reporting import wording

_console = Console(markup=False, highlight=False, emoji=False)
if not _console.is_terminal:
    _console.width = 160


def _line(text: str, style: str | None = None) -> None:
    # A legacy Windows code page has no µ or –, and the user's names may be in any script.
    encoded = printable(text).encode(_console.encoding, "replace").decode(_console.encoding)
    _console.print(encoded, style=style, soft_wrap=True)


def _cell(value: Any, digits: int) -> Text:
    text = (
        "-" if value is None else f"{value:.{digits}f}" if isinstance(value, float) else str(value)
    )
    return Text(printable(text).encode(_console.encoding, "replace").decode(_console.encoding))


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 3) -> None:
    """Columns that are empty throughout are dropped."""
    rows = list(rows)
    kept = [i for i in range(len(header)) if any(row[i] is not None for row in rows)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index in kept:
        is_text = any(isinstance(row[index], str) for row in rows)
        table.add_column(header[index], justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row[index], digits) for index in kept))
    _console.print(table)


def inspect(result: Result) -> None:
    scans = found = unassessed = 0
    for _, beams in groupby(result["scans"], lambda scan: scan["file"]):
        own = list(beams)
        for part in parts_of(own):
            _part(part)
        scans += len(own)
        found += sum(k["class"] != "geometry" for scan in own for k in scan["indications"])
        unassessed += sum(not scan["assessed"] for scan in own)
    if scans:
        _line(
            f"\nScans: {scans}, not assessed: {unassessed}, indications proposed: {found}. "
            "An inspector gives the disposition."
        )
    if result["skipped"]:
        names = ", ".join(Path(name).name for name in result["skipped"][:3])
        _line(f"Files passed over as not being scans: {len(result['skipped'])} (such as {names}).")


def demo(result: Result) -> None:
    inspect(result)
    _line(f"The report is {result['report']}")
    _line("To review these examples in the browser:", "bold")
    _line(f'  "{sys.argv[0]}" serve "{result["workspace"]}"')


def _part(scans: list[Result]) -> None:
    first, reasons = scans[0], wording.reasons(scans)
    header, rows, remarks = wording.indication_table(scans)
    name = f"{len(scans)} beams" if len(scans) > 1 else first["name"]
    _line(
        f"{first['file']} / {name} ({first['modality']}){': no indications' * (not rows and not reasons)}",
        "bold",
    )
    for reason in reasons:
        _line(f"  NOT ASSESSED. {reason}", "yellow")
    if wall := first["calibration"].get("wall_mm"):
        _line(f"  Measured wall: {wall:.1f} mm")
    for gap in wording.gaps(scans):
        _line(f"  Not inspected: {gap}", "yellow")
    if proposal := first["proposal"]:
        _line(f"  Proposed: {wording.proposal_text(proposal)}")
    if rows:
        _table(header, rows)
    for row, remark in zip(rows, remarks, strict=True):
        if remark:
            _line(f"  {row[0]}: {remark}")


def _classification(scores: Result) -> None:
    _line(f"Accuracy {scores['accuracy']:.3f}, macro-F1 {scores['macro_f1']:.3f}")
    keys = ("tiles", "recall", "precision", "f1")
    _table(
        ("class", *keys),
        ([name, *(k[key] for key in keys)] for name, k in scores["per_class"].items()),
    )


def evaluate(result: Result) -> None:
    if "macro_f1" in result:
        _line(f"{result['tiles']} tiles from {result['groups']} groups", "bold")
        _classification(result)
        return
    _line(f"{result['scans']} scans in {result['groups']} groups, at IoU {result['iou']:g}", "bold")
    keys = ("tp", "fp", "fn", "precision", "recall", "f1", "accuracy", "ap", "dice")
    keys += ("false_calls_per_scan",)  # type: ignore[assignment]
    rows = [["any class", *(result[key] for key in keys)]]
    spans = (result["intervals"].get(key) for key in keys)
    rows.append(["  95 % interval", *(span and f"{span[0]:.2f}-{span[1]:.2f}" for span in spans)])
    rows += [[name, *(row[key] for key in keys)] for name, row in result["per_class"].items()]
    header = (
        "class",
        "TP",
        "FP",
        "FN",
        "precision",
        "recall",
        "F1",
        "TP/all",
        "AP",
        "Dice",
        "FP/scan",
    )
    _table(header, rows)


def train(result: Result) -> None:
    _line(f"Trained {result['arch']} on {', '.join(result['classes'])}", "bold")
    _line(f"{result['steps']} steps in {result['minutes']:.1f} min on {result['device']}")
    if (scores := result["validation"]) and result["tile"]:
        _line("On validation groups:")
        _classification(scores)
    elif scores:
        _line(
            f"On validation groups: F1 {scores['f1'] or 0:.3f} at threshold "
            f"{result['threshold']:.2f} (TP {scores['tp']}, FP {scores['fp']}, FN {scores['fn']})"
        )
    _line(f"Model {result['model']}")


def search(result: Result) -> None:
    trials = sorted(result["trials"], key=lambda trial: -(trial["score"] or 0))
    _line(f"The best of {len(trials)} trials", "bold")
    keys = ("arch", "tuning", "optimiser", "batch_size", "score", "epochs", "state")
    rows = ([*(k[key] for key in keys), f"{k['learning_rate']:.1e}"] for k in trials[:8])
    _table(("network", "tuning", "optimiser", "batch", "macro-F1", "epochs", "state", "rate"), rows)
    train(result)


def explain(result: Result) -> None:
    if scores := result["localisation"]:
        _line(f"Maps at {result['level']:g} of their peak, against the labels", "bold")
        rows = {"any class": scores, **scores["per_class"]}
        keys = ("images", "recall", "precision", "coverage")
        _table(("class", *keys), ([name, *(k[key] for key in keys)] for name, k in rows.items()))
        return
    for scan in result["scans"]:
        _line(f"{scan['file']} / {scan['name']}{': no calls' * (not scan['explanations'])}", "bold")
        for reason in scan["reasons"]:
            _line(f"  NOT ASSESSED. {reason}", "yellow")
        for k in scan["explanations"]:
            _line(
                f"  {k['class']} {k['score']:.2f} at {k['box']}, by {k['method']}: {k.get('picture', '')}"
            )


def compare(result: Result) -> None:
    _line(f"Mean and standard deviation over {result['folds']} folds of groups", "bold")
    columns = {
        "name": "setting",
        "f1_mean": "F1",
        "f1_sd": "sd",
        "ap_mean": "AP",
        "a90_95": "a90/95",
    }
    columns |= {
        "parameters": "parameters",
        "training_minutes": "minutes",
        "scans_per_second": "scans/s",
    }
    _table(list(columns.values()), ([row[key] for key in columns] for row in result["table"]))
    groups, f1 = len(result["test_groups"]), result["test"]["f1"] or 0
    _line(f"Winner: {result['winner']}, with F1 {f1:.3f} on {groups} held-out groups.")
    _line(f"Its model is {result['model']}")


def implant(result: Result) -> None:
    rows = [
        (name, k["scans"], sum(k["classes"].values()), k["separate_flaws"], k["below_noise"])
        for name, k in result["sets"].items()
    ]
    _table(("set", "scans", "flaws", "separate flaws", "below the noise"), rows)


simulate = implant


def _curves(curves: dict[str, Result]) -> None:
    def size(value: float | None) -> str | None:
        return None if value is None else f"{value:.4g}"

    header = ("", "flaws", "hits", "a50", "a90", "a90/95", "a90/95, small-sample")
    rows = [
        (
            *(name or None, k["flaws"], f"{k['hits']}/{k['inspections']}"),
            *(size(k["a50"]), size(k["a90"]), size(k["a90_95"]) or "none"),
            size(k.get("a90_95_small_sample")),
        )
        for name, k in curves.items()
    ]
    _table(header, rows)
    for name, curve in curves.items():
        lead = f"{name}: " if name else ""
        if firth := curve.get("firth"):
            _line(
                f"{lead}Firth estimate, with no bound: a50 {size(firth['a50'])}, a90 {size(firth['a90'])}"
            )
        if curve["a90_95"] is None and curve.get("binomial_29_of_29"):
            _line(f"{lead}29 of 29 found, which shows 90/95 at {size(curve['binomial_29_of_29'])}")
        if calls := curve.get("false_calls"):
            _line(f"{lead}False calls: {_rate(calls)}")


def _rate(calls: Result) -> str:
    return f"{calls['calls']} in {calls['sites']} ({calls['rate']:.3g}; 95 % bound {calls['upper_95']:.3g})"


def pod(result: Result) -> None:
    _curves(result["curves"])


def qualify(result: Result) -> None:
    _line(
        f"Model {result['model']} at threshold {result['threshold']:g}; size is {result['size']}",
        "bold",
    )
    _curves({name: result[name] for name in ("real", "virtual", "simulated") if result[name]})
    calls = result["false_calls"]
    unit = "metre" if calls["metres"] else "scan"
    rate, bound = calls[f"per_{unit}"], calls[f"per_{unit}_upper_95"]
    _line(f"False calls: {calls['calls']}, or {rate:.3g} per {unit} (95 % bound {bound:.3g})")
    if control := result["seam_control"]:
        _line(f"Scans called with a moved sound patch: {_rate(control['control'])}")
        _line(f"Scans called without one: {_rate(control['untouched'])}")


def add(result: Result) -> None:
    scans = result["scans"]
    found = sum(k["summary"]["flaws"] for k in scans if k["summary"])
    waiting, new = sum(k["state"] == "waiting" for k in scans), sum(k["new"] for k in scans)
    _line(
        f"Added {new} files; {len(scans) - new} were already there. Waiting: {waiting}. Indications proposed: {found}."
    )
    _line(f'To review them: weldlens serve "{result["workspace"]}"')


def serve(result: Result) -> None:
    _line("Stopped.")


def report(result: Result) -> None:
    _table(
        ("job", "weld", "state", "file"),
        (
            [k["job"] or None, k["weld"], k["disposition"] or "DRAFT", k["pdf"]]
            for k in result["reports"]
        ),
    )


def verify(result: Result) -> None:
    state = "Nothing was altered" if result["ok"] else "ALTERED"
    _line(f"{state}. {result['events']} events; the chain's head is {result['head']}")


def retrain(result: Result) -> None:
    scores = result["comparison"]
    _line(f"On {scores['welds']} welds that neither saw, against {scores['against']}", "bold")
    keys = ("tp", "fp", "fn", "precision", "recall", "f1")
    _table(
        ("model", *keys),
        ([name, *(scores[name][key] for key in keys)] for name in ("current", "new")),
    )
    _line(f"Model {result['model']} is in the workspace, unapproved.")


def export(result: Result) -> None:
    _line(
        f"{result['scans']} scans with {result['labels']} labels of {', '.join(result['classes']) or 'no class'}"
    )
