"""The handbook's four link functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Link:
    """Logarithms throughout, so that far tails do not round to 0 or 1."""

    quantile: Callable[[float], float]
    log_hit: Function
    log_miss: Function
    log_density: Function

    def probability(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(self.log_hit(eta))


def _exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(eta, -300, 30))


def _log_cloglog(eta: np.ndarray) -> np.ndarray:
    return np.log(-np.expm1(-_exp(eta)))


LINKS = {
    "logit": Link(
        special.logit,
        special.log_expit,
        lambda eta: special.log_expit(-eta),
        lambda eta: special.log_expit(eta) + special.log_expit(-eta),
    ),
    "probit": Link(
        special.ndtri,
        special.log_ndtr,
        lambda eta: special.log_ndtr(-eta),
        lambda eta: -0.5 * (eta * eta + np.log(2 * np.pi)),
    ),
    "cloglog": Link(
        lambda p: np.log(-np.log1p(-p)),
        _log_cloglog,
        lambda eta: -_exp(eta),
        lambda eta: np.minimum(eta, 30) - _exp(eta),
    ),
    "loglog": Link(
        lambda p: -np.log(-np.log(p)),
        lambda eta: -_exp(-eta),
        lambda eta: _log_cloglog(-eta),
        lambda eta: np.minimum(-eta, 30) - _exp(-eta),
    ),
}
