"""A fitted POD curve, and how it is reported."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from weldlens.core.errors import WeldlensError
from weldlens.core.serialising import extended
from weldlens.qualification.pod.links import Link
from weldlens.qualification.pod.summary import MethodDetails, PodSummary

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
    details: MethodDetails = field(default_factory=MethodDetails)
    notes: list[str] = field(default_factory=list)

    def add_details(self, **details: object) -> None:
        self.details = structs.replace(self.details, **details)

    def summary(self) -> PodSummary:
        curve, withheld, largest = self.curve, self.withheld, self.sizes.max()
        a50 = a90 = a90_95 = None
        if curve is not None:
            a50, a90 = self.scale.back(curve.at(0.5)), self.scale.back(curve.at(0.9))
            if (a90 or math.inf) > largest:
                a90, withheld = (
                    None,
                    "The curve does not reach 90 % within the sizes that were tested.",
                )
            elif withheld is None:
                a90_95 = self.scale.back(curve.upper(0.9))
                withheld = None if a90_95 else "The data put no upper bound on a90."
        notes, enough = list(self.notes), ENOUGH_FLAWS[self.method]
        if self.flaws < enough:
            notes.append(
                f"Indicative only: {self.flaws} flaws, where MIL-HDBK-1823A asks for {enough}."
            )
        if a90_95 and a90_95 > largest:
            notes.append("a90/95 lies beyond the largest flaw, so it is an extrapolation.")
        return extended(
            self.details,
            PodSummary,
            a50=a50,
            a90=a90,
            a90_95=a90_95,
            mu=float(curve.mu) if curve else None,
            sigma=float(curve.sigma) if curve else None,
            method=self.method,
            scale="log" if self.scale.is_log else "linear",
            flaws=self.flaws,
            inspections=len(self.hits),
            hits=int(self.hits.sum()),
            indicative=self.flaws < enough,
            withheld=withheld,
            notes=notes,
        )
