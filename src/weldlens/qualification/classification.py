"""How well a classifier names tiles, and how far its probabilities can be believed."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

_BINS = 10


def classification_figures(
    probabilities: np.ndarray, truth: np.ndarray, classes: Sequence[str]
) -> dict[str, Any]:
    """Macro-F1 is the mean over the classes that `truth` holds."""
    confusion = np.zeros((len(classes),) * 2, int)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    right, held, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    per_class = {
        name: {"tiles": n, "tp": tp, "fp": calls - tp, "fn": n - tp}
        | {
            "precision": tp / calls if calls else None,
            "recall": tp / n if n else None,
            "f1": 2 * tp / (n + calls) if n else None,
        }
        for name, tp, n, calls in zip(
            classes, *np.array([right, held, called]).tolist(), strict=True
        )
    }
    return {
        "accuracy": int(np.trace(confusion)) / len(truth),
        "macro_f1": fmean(k["f1"] for k in per_class.values() if k["f1"] is not None),
        "calibration_error": calibration_error(probabilities, truth),
        "per_class": per_class,
        "classes": list(classes),
        "confusion": confusion.tolist(),
    }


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
