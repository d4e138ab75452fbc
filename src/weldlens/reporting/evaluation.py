"""The pictures of an evaluation: precision against recall, the misses and the false calls."""

import math
from pathlib import Path

from weldlens.core.indication import Box, Detector
from weldlens.formats.scans import read_sample
from weldlens.qualification.matching import Outcome, match
from weldlens.qualification.metrics import precision_recall, tally
from weldlens.reporting.gallery import CloseUp, write_gallery
from weldlens.reporting.plots import plot_precision_recall

_MOST_IN_GALLERY = 24
_Error = tuple[Outcome, Box | None, str]
"""Where it is, and its caption."""


def draw_evaluation(outcomes: list[Outcome], detector: Detector, iou: float, folder: Path) -> None:
    present = {label.name.casefold() for outcome in outcomes for label in outcome.sample.labels}
    curves = {}
    for name in ["", *(name for name in detector.classes if name.casefold() in present)]:
        counts = tally(outcomes, iou=iou, name=name)
        called = int((counts.scores >= detector.threshold).sum())
        curves[name or "any class"] = (*precision_recall(counts), called)
    plot_precision_recall(curves, iou, folder / "precision-recall.png")

    misses: list[_Error] = []
    false_calls: list[_Error] = []
    for outcome in outcomes:
        calls, labels = outcome.calls(detector.threshold), outcome.sample.labels
        hits = match(calls, labels, iou=iou)
        for index, label in enumerate(labels):
            if not outcome.assessed:
                misses.append((outcome, label.box, f"{label.name}: not assessed"))
            elif index not in hits:
                misses.append((outcome, label.box, label.name))
        for call, hit in zip(calls, hits, strict=True):
            if hit < 0 and not outcome.ignores(call, iou):
                false_calls.append((outcome, call.box, f"{call.name} {call.score:.2f}"))
    _write_errors(misses, "Misses", detector.threshold, folder / "misses.png")
    _write_errors(false_calls, "False calls", detector.threshold, folder / "false-calls.png")


def _write_errors(errors: list[_Error], title: str, threshold: float, path: Path) -> None:
    # Spread through the set, since neighbouring scans mostly repeat one error.
    shown = errors[:: math.ceil(len(errors) / _MOST_IN_GALLERY) or 1]
    close_ups = (
        CloseUp(
            read_sample(outcome.sample).data,
            box,
            f"{caption}\n{outcome.sample.path.name}",
            [label.box for label in outcome.sample.labels if label.box],
            [call.box for call in outcome.calls(threshold)],
        )
        for outcome, box, caption in shown
    )
    write_gallery(close_ups, len(shown), f"{title}: {len(shown)} of {len(errors)}", path)
