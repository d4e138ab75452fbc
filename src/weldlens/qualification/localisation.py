"""Whether an explanation points at the flaw."""

from typing import Any

import numpy as np


def overlap(marked: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    """The paper's recall (its equation 3), and two figures that a map of everything would fail."""
    shared, size = np.count_nonzero(marked & truth), np.count_nonzero(marked)
    return {
        "recall": shared / np.count_nonzero(truth),
        "precision": shared / size if size else None,
        "coverage": size / marked.size,
    }


def mean_overlap(rows: list[tuple[str, dict[str, float | None]]]) -> dict[str, Any]:
    """Averaged over images (equation 4), for all classes and for each."""

    def mean(figures: list[dict[str, float | None]]) -> dict[str, Any]:
        values = {key: [v for k in figures if (v := k[key]) is not None] for key in figures[0]}
        means = {key: float(np.mean(k)) if k else None for key, k in values.items()}
        return {"images": len(figures), **means}

    names = sorted({name for name, _ in rows})
    per_class = {name: mean([k for own, k in rows if own == name]) for name in names}
    return mean([figures for _, figures in rows]) | {"per_class": per_class}
