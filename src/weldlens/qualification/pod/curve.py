"""A fitted POD curve, and how it is reported."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weldlens.core.errors import WeldlensError
from weldlens.qualification.pod.links import Link

ENOUGH_FLAWS = {"hit/miss": 60, "â versus a": 40}


@dataclass(frozen=True)
class SizeScale:
    is_log: bool

    def forward(self, sizes: np.ndarray) -> np.ndarray:
        if self.is_log and (sizes <= 0).any():
            raise WeldlensError(f"A size of {sizes.min():g} has no logarithm. Use --scale linear.")
        return np.log(sizes) if self.is_log else sizes

    def back(self, x: float | None) -> float | None:
        """None for what is unknown or beyond any size."""
        if x is None or not math.isfinite(x) or (self.is_log and x > 100):
            return None
        return math.exp(x) if self.is_log else float(x)


@dataclass(frozen=True)
class Curve:
    """POD = link((x − mu) / sigma), where x is the size or its logarithm."""

    link: Link
    mu: float
    sigma: float
    upper: Callable[[float], float]
    """From a probability to the 95 % upper bound of the x that has it; inf if there is none."""

    def at(self, probability: float) -> float:
        return self.mu + self.sigma * float(self.link.quantile(probability))


@dataclass
class Study:
    method: str
    scale: SizeScale
    sizes: np.ndarray
    hits: np.ndarray
    flaws: int
    curve: Curve | None = None
    withheld: str | None = None
    """Why there is no a90/95."""
    extras: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        figures = dict.fromkeys(("a50", "a90", "a90_95", "mu", "sigma"))
        withheld, curve, back = self.withheld, self.curve, self.scale.back
        if curve is not None:
            figures |= {"a50": back(curve.at(0.5)), "a90": back(curve.at(0.9))}
            figures |= {"mu": float(curve.mu), "sigma": float(curve.sigma)}
            if (figures["a90"] or math.inf) > self.sizes.max():
                withheld = "The curve does not reach 90 % within the sizes that were tested."
                figures["a90"] = None
            elif withheld is None:
                figures["a90_95"] = back(curve.upper(0.9))
                withheld = None if figures["a90_95"] else "The data put no upper bound on a90."
        notes, enough = list(self.notes), ENOUGH_FLAWS[self.method]
        if self.flaws < enough:
            notes.append(
                f"Indicative only: {self.flaws} flaws, where MIL-HDBK-1823A asks for {enough}."
            )
        if (figures["a90_95"] or 0) > self.sizes.max():
            notes.append("a90/95 lies beyond the largest flaw, so it is an extrapolation.")
        facts = {"method": self.method, "scale": "log" if self.scale.is_log else "linear"}
        counts = {"flaws": self.flaws, "inspections": len(self.hits), "hits": int(self.hits.sum())}
        state = {"indicative": self.flaws < enough, "withheld": withheld}
        return figures | facts | counts | state | self.extras | {"notes": notes}
