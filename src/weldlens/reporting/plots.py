"""Charts of training and evaluation."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from weldlens.core.card import ModelFacts, ValidationFigures
from weldlens.core.files import replacing
from weldlens.core.serialising import read_json
from weldlens.learn.records import CURVES_FILE, Curves
from weldlens.qualification.classification import ClassificationFigures


def plain(text: str) -> str:
    """matplotlib would typeset a user's name between dollar signs as mathematics."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)


def plot_precision_recall(
    curves: dict[str, tuple[np.ndarray, np.ndarray, int]], iou: float, path: Path
) -> None:
    """Each curve is precision, recall, and how many of its points reach the threshold."""
    figure = Figure((6.4, 5), layout="constrained")
    axes = figure.subplots()
    lines = []
    for index, (precision, recall, called) in enumerate(curves.values()):
        lines += axes.plot(
            recall, precision, color=f"C{index - 1}" if index else "black", lw=1.5 if index else 2.5
        )
        if called:
            axes.plot(recall[called - 1], precision[called - 1], "o", color=lines[-1].get_color())
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
    axes.set_title(f"At IoU {iou:g}; dots mark the detector's threshold")
    axes.grid(alpha=0.3)
    axes.legend(lines, map(plain, curves), loc="lower left")
    save(figure, path)


def plot_training(model: ModelFacts, folder: Path) -> None:
    """The charts that go beside a model which has just been written to `folder`."""
    if (folder / CURVES_FILE).exists():
        _plot_learning_curves(read_json(folder / CURVES_FILE, Curves), folder / "curves.png")
    if model.tile and model.validation:
        plot_confusion(model.validation, "Validation groups", folder / "confusion.png")


def _plot_learning_curves(curves: Curves, path: Path) -> None:
    figure = Figure((10, 4), layout="constrained")
    loss_axes, score_axes = figure.subplots(1, 2, sharex=True)
    losses, checks = np.array(curves.losses), curves.validations
    span = max(1, len(losses) // 100)
    smooth = np.convolve(losses, np.ones(span) / span, "valid")
    loss_axes.plot(np.arange(len(smooth)) + (span + 1) / 2, smooth, label="training")
    steps = [check.step for check in checks]
    loss_axes.plot(steps, [check.loss for check in checks], "o-", label="validation")
    score_axes.plot(steps, [check.f1 for check in checks], "o-", color="C1")
    loss_axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
    score_axes.set(xlabel="step", ylabel="validation F1", ylim=(0, 1.02))
    for axes in (loss_axes, score_axes):
        axes.grid(alpha=0.3)
        if curves.refit_from:
            label = "validation groups join training"
            axes.axvspan(curves.refit_from, len(losses), color="0.92", label=label, zorder=0)
    loss_axes.legend()
    save(figure, path)


def plot_confusion(
    scores: ValidationFigures | ClassificationFigures, title: str, path: Path
) -> None:
    counts, names = np.array(scores.confusion), list(map(plain, scores.classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.2 + 0.55 * len(names), 20)
    figure = Figure((side + 0.6, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="called", ylabel="labelled")
    axes.set_title(f"{title}: macro-F1 {scores.macro_f1:.3f}")
    save(figure, path)
