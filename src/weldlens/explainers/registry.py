"""The explainers by name, with any that other packages register."""

from collections.abc import Callable
from importlib.metadata import entry_points

import cv2
import numpy as np

from weldlens.core.errors import WeldlensError, check_choice
from weldlens.explainers.cases import Case
from weldlens.explainers.lime import lime

Explainer = Callable[[Case, np.random.Generator, int], np.ndarray]
"""From a case, a seeded generator and a number of samples, to a map of `case.picture`."""

ENTRY_POINTS = "weldlens.explainers"


def own_map(case: Case, rng: np.random.Generator, samples: int) -> np.ndarray:
    return case.own_map()


_BUILT_IN: dict[str, Explainer] = {"gradcam": own_map, "probability": own_map, "lime": lime}


def explainer_names() -> list[str]:
    return [*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names - set(_BUILT_IN))]


def load_explainer(name: str) -> Explainer:
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    check_choice("method", name, explainer_names())
    return entry_points(group=ENTRY_POINTS)[name].load()


def heat_of(case: Case, explainer: Explainer, *, seed: int, samples: int) -> np.ndarray:
    """What speaks for the call, at each pixel of `case.box`, as a share of the map's peak."""
    heat: np.ndarray = np.asarray(explainer(case, np.random.default_rng(seed), samples), np.float32)
    if heat.ndim != 2 or not heat.size or not np.isfinite(heat).all():
        raise WeldlensError(f"The explainer gave {heat.shape} values; expected a finite 2-D map.")
    x0, y0, x1, y1 = case.box
    heat = cv2.resize(heat.clip(min=0), (x1 - x0, y1 - y0))
    return heat / (heat.max() or 1)


def within(
    heat: np.ndarray, box: tuple[int, int, int, int], shape: tuple[int, int]
) -> tuple[np.ndarray, tuple[slice, slice]]:
    """The part of a map that lies inside the scan, and where."""
    x0, y0, x1, y1 = box
    top, left, bottom, right = max(y0, 0), max(x0, 0), min(y1, shape[0]), min(x1, shape[1])
    return heat[top - y0 : bottom - y0, left - x0 : right - x0], (
        slice(top, bottom),
        slice(left, right),
    )
