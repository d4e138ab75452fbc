"""Each command's result, as text for a person. Importing this loads none of the commands."""

from __future__ import annotations

import sys
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.cli.printing import figures_table, line, table

if TYPE_CHECKING:
    from weldlens.api.add import AddResult
    from weldlens.api.demo import DemoResult
    from weldlens.api.evaluate import ClassifierEvaluation, DetectorEvaluation
    from weldlens.api.explain import ExplainResult
    from weldlens.api.export import ExportResult
    from weldlens.api.implant import ImplantResult
    from weldlens.api.pod import OneCurve, SeveralCurves
    from weldlens.api.report import ReportResult
    from weldlens.api.simulate import SimulateResult
    from weldlens.api.verify import VerifyResult
    from weldlens.core.beam_groups import BeamGroup
    from weldlens.core.card import ValidationFigures
    from weldlens.core.results import InspectResult
    from weldlens.learn.comparing import CompareResult
    from weldlens.learn.records import SearchResult, TrainResult
    from weldlens.qualification.pod.summary import FalseCallRate, PodSummary
    from weldlens.qualification.qualifying import QualifyResult
    from weldlens.review.retraining import RetrainResult

_COUNTS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
}


def show_inspection(result: InspectResult) -> None:
    from weldlens.core.beam_groups import beam_groups

    flaws = unassessed = 0
    for _, of_file in groupby(result.scans, lambda scan: scan.file):
        for group in beam_groups(list(of_file)):
            _show_group(group)
            flaws += len(group.flaws)
            unassessed += sum(not scan.assessed for scan in group.scans)
    if result.scans:
        line(
            f"\nScans: {len(result.scans)}, not assessed: {unassessed}, indications proposed: {flaws}. "
            "An inspector gives the disposition."
        )
    _show_skipped(result.skipped)


def _show_skipped(skipped: list[str]) -> None:
    if skipped:
        names = ", ".join(Path(name).name for name in skipped[:3])
        line(f"Files and folders passed over: {len(skipped)} (such as {names}).")


def _show_group(group: BeamGroup) -> None:
    from weldlens.reporting import wording

    first, reasons = group.first, wording.reasons_not_assessed(group)
    header, rows, remarks = wording.indication_table(group)
    title = f"{first.file} / {group.name} ({first.modality})"
    line(title if rows or reasons else f"{title}: no indications", "bold")
    for reason in reasons:
        line(f"  NOT ASSESSED. {reason}", "yellow")
    for note in wording.notes(group):
        line(f"  {note}", "yellow")
    if first.calibration.wall_mm:
        line(f"  Measured wall: {first.calibration.wall_mm:.1f} mm")
    for gap in wording.gap_texts(group):
        line(f"  Not inspected: {gap}", "yellow")
    if first.proposal:
        said = first.proposal.reason, *first.reasons, *first.notes
        for item in wording.evidence_lines(group):
            if not item.present and item.text not in said:
                line(f"  Missing evidence. {item.title}: {item.text}", "yellow")
        line(f"  Proposed: {wording.proposal_text(first.proposal)}")
    if rows:
        table(header, rows)
    for row, remark in zip(rows, remarks, strict=True):
        if remark:
            line(f"  {row[0]}: {remark}")


def show_demo(result: DemoResult) -> None:
    show_inspection(result)
    line(f"The report is {result.report}")
    line("To review these examples in the browser:", "bold")
    line(f'  "{sys.argv[0]}" serve "{result.workspace}"')


def show_explanations(result: ExplainResult) -> None:
    if scores := result.localisation:
        line(f"Maps at {result.level:g} of their peak, against the labels", "bold")
        columns = {name: name for name in ("images", "recall", "precision", "coverage")}
        figures_table("class", columns, [("any class", scores), *scores.per_class.items()])
    for scan in result.scans:
        title = f"{scan.file} / {scan.name}"
        line(title if scan.explanations else f"{title}: no calls", "bold")
        for reason in scan.reasons:
            line(f"  NOT ASSESSED. {reason}", "yellow")
        for own in scan.explanations:
            line(
                f"  {own.name} {own.score:.2f} at {list(own.box)}, by {own.method}: {own.picture or ''}"
            )


def _show_naming(scores: ClassifierEvaluation | ValidationFigures) -> None:
    line(f"Accuracy {scores.accuracy:.3f}, macro-F1 {scores.macro_f1:.3f}")
    columns = {"tiles": "tiles", "recall": "recall", "precision": "precision", "f1": "F1"}
    figures_table("class", columns, scores.per_class.items())


def show_evaluation(result: DetectorEvaluation | ClassifierEvaluation) -> None:
    from weldlens.api.evaluate import ClassifierEvaluation

    if isinstance(result, ClassifierEvaluation):
        line(f"{result.tiles} tiles from {result.groups} groups", "bold")
        _show_naming(result)
        return
    line(f"{result.scans} scans in {result.groups} groups, at IoU {result.iou:g}", "bold")
    more = {"accuracy": "TP/all", "ap": "AP", "dice": "Dice", "false_calls_per_scan": "FP/scan"}
    overall = [("any class", result), ("  95 % interval", result.intervals)]
    figures_table("class", _COUNTS | more, [*overall, *result.per_class.items()])


def show_training(result: TrainResult) -> None:
    line(f"Trained {result.arch} on {', '.join(result.classes)}", "bold")
    line(f"{result.steps} steps in {result.minutes:.1f} min on {result.device}")
    if (scores := result.validation) and result.tile:
        line("On validation groups:")
        _show_naming(scores)
    elif scores:
        line(
            f"On validation groups: F1 {scores.f1 or 0:.3f} at threshold {result.threshold:.2f} "
            f"(TP {scores.tp}, FP {scores.fp}, FN {scores.fn})"
        )
    line(f"Model {result.model}")


def show_search(result: SearchResult) -> None:
    line(f"The best of {len(result.trials)} trials", "bold")
    rows = [
        (
            trial.arch,
            trial.tuning,
            trial.optimiser,
            trial.batch_size,
            f"{trial.learning_rate:.1e}",
            trial.score,
            trial.epochs,
            trial.state,
        )
        for trial in sorted(result.trials, key=lambda trial: -trial.score)[:8]
    ]
    table(("network", "tuning", "optimiser", "batch", "rate", "macro-F1", "epochs", "state"), rows)
    show_training(result)


def show_comparison(result: CompareResult) -> None:
    line(f"Mean and standard deviation over {result.folds} folds of groups", "bold")
    columns = {
        "f1_mean": "F1",
        "f1_sd": "sd",
        "ap_mean": "AP",
        "a90_95": "a90/95",
        "parameters": "parameters",
        "training_minutes": "minutes",
        "scans_per_second": "scans/s",
    }
    figures_table("setting", columns, ((row.name, row) for row in result.table))
    groups, f1 = len(result.test_groups), result.test.f1 or 0
    line(f"Winner: {result.winner}, with F1 {f1:.3f} on {groups} held-out groups.")
    line(f"Its model is {result.model}")


def show_sets(result: ImplantResult | SimulateResult) -> None:
    rows = [
        (
            name,
            census.scans,
            sum(census.classes.values()),
            census.separate_flaws,
            census.below_noise,
        )
        for name, census in result.sets.items()
    ]
    table(("set", "scans", "flaws", "separate flaws", "below the noise"), rows)


def _size(value: float | None) -> str | None:
    return None if value is None else f"{value:.4g}"


def _rate(calls: FalseCallRate) -> str:
    return f"{calls.calls} in {calls.sites} ({calls.rate:.3g}; 95 % bound {calls.upper_95:.3g})"


def _show_curves(curves: dict[str, PodSummary]) -> None:
    rows = [
        (
            name or None,
            curve.flaws,
            f"{curve.hits}/{curve.inspections}",
            _size(curve.a50),
            _size(curve.a90),
            _size(curve.a90_95) or "none",
            _size(curve.a90_95_small_sample),
        )
        for name, curve in curves.items()
    ]
    table(("", "flaws", "hits", "a50", "a90", "a90/95", "a90/95, small-sample"), rows)
    for name, curve in curves.items():
        lead = f"{name}: " if name else ""
        if firth := curve.firth:
            line(
                f"{lead}Firth estimate, with no bound: a50 {_size(firth.a50)}, a90 {_size(firth.a90)}"
            )
        if curve.a90_95 is None and curve.binomial_29_of_29:
            line(f"{lead}29 of 29 found, which shows 90/95 at {_size(curve.binomial_29_of_29)}")
        if curve.false_calls:
            line(f"{lead}False calls: {_rate(curve.false_calls)}")


def show_pod(result: OneCurve | SeveralCurves) -> None:
    _show_curves(result.curves)


def show_qualification(result: QualifyResult) -> None:
    line(f"Model {result.model} at threshold {result.threshold:g}; size is {result.size}", "bold")
    origins = {"real": result.real, "virtual": result.virtual, "simulated": result.simulated}
    _show_curves({name: curve for name, curve in origins.items() if curve})
    calls = result.false_calls
    if calls.metres:
        rate = f"{calls.per_metre:.3g} per metre (95 % bound {calls.per_metre_upper_95:.3g})"
    else:
        rate = f"{calls.per_scan:.3g} per scan (95 % bound {calls.per_scan_upper_95:.3g})"
    line(f"False calls: {calls.calls}, or {rate}")
    if control := result.seam_control:
        line(f"Scans called with a moved sound patch: {_rate(control.control)}")
        line(f"Scans called without one: {_rate(control.untouched)}")


def show_added(result: AddResult) -> None:
    files = result.scans
    flaws = sum(file.summary.flaws for file in files if file.summary)
    new, waiting = sum(file.new for file in files), sum(file.state == "waiting" for file in files)
    changed = sum(bool(file.changed) for file in files)
    again = f" ({changed} of them with new options)" if changed else ""
    line(
        f"Files added: {new}. Already there: {len(files) - new}{again}. Waiting: {waiting}. "
        f"Indications proposed: {flaws}."
    )
    _show_skipped(result.skipped)
    line(f'To review them: weldlens serve "{result.workspace}"')


def show_reports(result: ReportResult) -> None:
    rows = [
        (own.job or None, own.weld, own.disposition or "DRAFT", own.pdf) for own in result.reports
    ]
    table(("job", "weld", "state", "file"), rows)


def show_verification(result: VerifyResult) -> None:
    state = "Nothing was altered" if result.ok else "ALTERED"
    line(f"{state}. {result.events} events; the chain's head is {result.head}")


def show_retraining(result: RetrainResult) -> None:
    compared = result.comparison
    line(f"On {compared.welds} welds that neither saw, against {compared.against}", "bold")
    figures_table("model", _COUNTS, [("current", compared.current), ("new", compared.new)])
    line(f"Model {result.model} is in the workspace, unapproved.")


def show_export(result: ExportResult) -> None:
    classes = ", ".join(result.classes) or "no class"
    line(f"{result.scans} scans with {result.labels} labels of {classes}")
