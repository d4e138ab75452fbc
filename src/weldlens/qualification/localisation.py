"""Whether an explanation points at the flaw."""

from statistics import fmean

import numpy as np
from msgspec import Struct

from weldlens.core.serialising import extended


class Overlap(Struct, frozen=True):
    """The paper's recall (its equation 3), and two figures that a map of everything would fail."""

    recall: float
    precision: float | None
    coverage: float
    images: int = 1


class Localisation(Overlap, frozen=True):
    per_class: dict[str, Overlap] = {}


def overlap(marked: np.ndarray, truth: np.ndarray) -> Overlap:
    shared, size = int(np.count_nonzero(marked & truth)), int(np.count_nonzero(marked))
    return Overlap(
        recall=shared / int(np.count_nonzero(truth)),
        precision=shared / size if size else None,
        coverage=size / marked.size,
    )


def mean_overlap(images: list[tuple[str, Overlap]]) -> Localisation:
    """From each image's class and overlap, the means (equation 4) of all classes and of each."""
    per_class = {
        name: _mean([own for own_name, own in images if own_name == name])
        for name in sorted({name for name, _ in images})
    }
    return extended(_mean([own for _, own in images]), Localisation, per_class=per_class)


def _mean(images: list[Overlap]) -> Overlap:
    precisions = [image.precision for image in images if image.precision is not None]
    return Overlap(
        recall=fmean(image.recall for image in images),
        precision=fmean(precisions) if precisions else None,
        coverage=fmean(image.coverage for image in images),
        images=len(images),
    )
