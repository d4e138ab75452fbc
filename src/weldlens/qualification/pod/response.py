"""â versus a: a censored regression of the signal on the size."""

import math

import numpy as np
from scipy import optimize, special

from weldlens.qualification.pod.curve import Curve, SizeScale, Study
from weldlens.qualification.pod.links import LINKS

_NORMAL = LINKS["probit"]
_Z_95 = 1.6448536


def signal_response(
    sizes: np.ndarray,
    responses: np.ndarray,
    threshold: float,
    *,
    floor: float = -math.inf,
    ceiling: float = math.inf,
    flaws: np.ndarray | None = None,
    log: bool = True,
) -> Study:
    """Responses at or past `floor` and `ceiling` are censored. Repeats of a flaw share a weight."""
    _, flaw, repeats = np.unique(
        np.arange(len(sizes)) if flaws is None else flaws, return_inverse=True, return_counts=True
    )
    scale = SizeScale(log)
    x, side = scale.forward(sizes), (responses >= ceiling).astype(int) - (responses <= floor)
    study = Study("â versus a", scale, sizes, responses >= threshold, len(repeats))
    study.add_details(censored=int(np.count_nonzero(side)))
    fit = _regress(x, responses.clip(floor, ceiling) - threshold, side, 1 / repeats[flaw])
    if fit is None:
        study.withheld = "Too few uncensored responses differ, so the regression does not converge."
    elif fit[0][1] <= 0:
        study.withheld = "The response does not rise with size, so no POD curve fits."
    else:
        (level, slope, spread), covariance = fit

        def wald(probability: float) -> float:
            z = special.ndtri(probability)
            at = (z * spread - level) / slope
            gradient = np.array([-1, -at, z]) / slope
            return at + _Z_95 * math.sqrt(gradient @ covariance @ gradient)

        study.curve = Curve(_NORMAL, -level / slope, spread / slope, wald)
        study.add_details(intercept=level + threshold, slope=slope, residual_sd=spread)
        if study.curve.at(0.9) <= x.max():
            study.add_details(a90_95_small_sample=scale.back(_tolerance_bound(*fit, np.ptp(x))))
    return study


def _regress(
    x: np.ndarray, y: np.ndarray, side: np.ndarray, weights: np.ndarray
) -> tuple[list[float], np.ndarray] | None:
    """Intercept, slope and residual spread by maximum likelihood, and their covariance.

    Newton's method, in Olsen's parameters (intercept, slope, 1) / spread, where it is concave.
    """
    exact = side == 0
    if weights[exact].sum() < 4 or np.ptp(x[exact]) == 0:
        return None
    slope, level = np.polyfit(x, y, 1)
    spread = np.std(y - level - slope * x)
    if not spread > 1e-9 * np.abs(y).max():
        return None
    terms, theta = np.c_[-np.ones(len(x)), -x, y], np.array([level, slope, 1]) / spread
    count = weights[exact].sum()
    for _ in range(100):
        z = terms @ theta
        inside = -side * z
        hazard = np.exp(_NORMAL.log_density(inside) - _NORMAL.log_hit(inside))
        score = terms.T @ (weights * np.where(exact, -z, -side * hazard))
        information = (terms.T * weights * np.where(exact, 1, hazard * (hazard + inside))) @ terms
        score[2] += count / theta[2]
        information[2, 2] += count / theta[2] ** 2
        step = np.linalg.solve(information, score)
        theta = theta + step * min(1, 0.5 * theta[2] / max(-step[2], 1e-300))
        if step @ score < 1e-12:
            values = np.array([theta[0], theta[1], 1]) / theta[2]
            change = np.c_[np.eye(3, 2), -values] / theta[2]
            return values.tolist(), change @ np.linalg.inv(information) @ change.T
    return None


def _tolerance_bound(values: list[float], covariance: np.ndarray, span: float) -> float:
    """The size at which a (90 %, 95 %) lower tolerance limit of the response meets the threshold.

    The non-central t limit is exact without censoring. With it, the degrees of freedom and the
    leverage are read from the covariance, after taking out the line's correlation with the spread.
    """
    level, slope, spread = values
    freedom = spread**2 / (2 * covariance[2, 2]) - 2
    if freedom < 1:
        return math.inf
    unbiased = spread * math.sqrt((freedom + 2) / freedom)

    def margin(x: float) -> float:
        point = np.array([1, x])
        shared = point @ covariance[:2, 2] / covariance[2, 2]
        leverage = (
            math.sqrt(point @ covariance[:2, :2] @ point - shared**2 * covariance[2, 2]) / spread
        )
        factor = leverage * special.nctdtrit(
            freedom, (special.ndtri(0.9) - shared) / leverage, 0.95
        )
        return level + slope * x - shared * spread - factor * unbiased

    low = (special.ndtri(0.9) * spread - level) / slope
    high = low + 3 * span
    return (
        optimize.brentq(margin, low, high, xtol=1e-7)
        if margin(low) < 0 < margin(high)
        else math.inf
    )
