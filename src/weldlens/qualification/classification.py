"""How well a classifier names tiles, and how far its probabilities can be believed."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from weldlens.core.card import TileClassFigures

_BINS = 10


class ClassificationFigures(Struct, frozen=True):
    accuracy: float
    macro_f1: float
    """The mean F1 of the classes that some tile has."""
    calibration_error: float
    per_class: dict[str, TileClassFigures]
    classes: list[str]
    confusion: list[list[int]]
    """A row for each labelled class, and a column for each called one."""


def classification_figures(
    probabilities: np.ndarray, truth: np.ndarray, classes: Sequence[str]
) -> ClassificationFigures:
    """From a row of probabilities for each tile, and the index of each tile's true class."""
    confusion = np.zeros((len(classes),) * 2, int)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    per_class = {}
    for index, name in enumerate(classes):
        right = int(confusion[index, index])
        tiles, calls = int(confusion[index].sum()), int(confusion[:, index].sum())
        per_class[name] = TileClassFigures(
            tiles=tiles,
            tp=right,
            fp=calls - right,
            fn=tiles - right,
            precision=right / calls if calls else None,
            recall=right / tiles if tiles else None,
            f1=2 * right / (tiles + calls) if tiles else None,
        )
    return ClassificationFigures(
        accuracy=int(np.trace(confusion)) / len(truth),
        macro_f1=fmean(row.f1 for row in per_class.values() if row.f1 is not None),
        calibration_error=calibration_error(probabilities, truth),
        per_class=per_class,
        classes=list(classes),
        confusion=confusion.tolist(),
    )


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over ten bins of confidence."""
    confidence = probabilities.max(axis=1)
    gaps = confidence - (probabilities.argmax(axis=1) == truth)
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(truth))


def best_temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    """What to divide logits by, for the likeliest probabilities.

    Targets are Platt's (n + 1) / (n + 2), so that a faultless validation does not give certainty.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    doubt = 1 / (len(truth) + 2)
    targets = np.full(logits.shape, doubt / (logits.shape[1] - 1))
    targets[np.arange(len(truth)), truth] = 1 - doubt

    def loss(log_temperature: float) -> float:
        return -float((targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 3), method="bounded").x))
