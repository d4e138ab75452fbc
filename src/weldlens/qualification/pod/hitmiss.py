"""Hit/miss data: a generalised linear model with a profile-likelihood bound."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from weldlens.qualification.pod.curve import Curve, SizeScale, Study
from weldlens.qualification.pod.links import LINKS, Link
from weldlens.qualification.pod.summary import FalseCallRate, FirthEstimate, MethodDetails

_CHI_SQUARED = 3.841459
"""At 0.95 with one degree of freedom: the value that gives the handbook's own examples."""
_RESAMPLES = 400
_BINOMIAL_RUN = 29


@dataclass(frozen=True)
class _Trials:
    x: np.ndarray
    hits: np.ndarray
    weights: np.ndarray
    link: Link

    def log_likelihood(self, eta: np.ndarray) -> float:
        each = np.where(self.hits, self.link.log_hit(eta), self.link.log_miss(eta))
        return float(self.weights @ each)

    def slopes(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's score and Fisher information, with respect to eta."""
        density = self.link.log_density(eta)
        up, down = (
            np.exp(density - self.link.log_hit(eta)),
            np.exp(density - self.link.log_miss(eta)),
        )
        return self.weights * np.where(self.hits, up, -down), self.weights * up * down

    def maximise(
        self, design: np.ndarray, offset: float, start: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Fisher scoring with step halving. The likelihood is concave under all four links."""
        beta, best = start, self.log_likelihood(offset + design @ start)
        for _ in range(60):
            score, information = self.slopes(offset + design @ beta)
            curvature = (design.T * information) @ design + 1e-12 * np.eye(len(beta))
            step = np.linalg.solve(curvature, design.T @ score)
            for _ in range(60):
                if (value := self.log_likelihood(offset + design @ (beta + step))) >= best:
                    break
                step = step / 2
            else:
                break
            beta, gain, best = beta + step, value - best, value
            if gain < 1e-9:
                break
        return beta, best

    @property
    def overlap(self) -> bool:
        """Without a miss larger than some hit, the likelihood has no maximum."""
        found, missed = (self.x[(self.hits == side) & (self.weights > 0)] for side in (True, False))
        return bool(len(found) and len(missed) and missed.max() > found.min())


def _fit(trials: _Trials) -> Curve | None:
    centre, spread = trials.x.mean(), trials.x.std() or 1.0
    unit = replace(trials, x=(trials.x - centre) / spread)
    (level, slope), best = unit.maximise(np.c_[np.ones(len(unit.x)), unit.x], 0.0, np.zeros(2))
    if not slope > 1e-6:
        return None

    def upper(probability: float) -> float:
        quantile = float(unit.link.quantile(probability))

        def excess(x: float) -> float:
            """How far the best curve through (x, probability) is from being rejected."""
            (tilt,), value = unit.maximise((unit.x - x)[:, None], quantile, np.zeros(1))
            value = value if tilt > 0 else unit.log_likelihood(np.full(len(unit.x), quantile))
            return 2 * (best - value) - _CHI_SQUARED

        low, reach = (quantile - level) / slope, 0.5
        while excess(low + reach) < 0:
            low, reach = low + reach, 2 * reach
            if reach > 1000:
                return math.inf
        return centre + spread * optimize.brentq(excess, low, low + reach, xtol=1e-6)

    return Curve(trials.link, centre - spread * level / slope, spread / slope, upper)


def hit_miss(
    sizes: np.ndarray,
    hits: np.ndarray,
    *,
    flaws: np.ndarray | None = None,
    copies: bool = False,
    link: str = "logit",
    log: bool = True,
) -> Study:
    """`flaws` names the physical flaw of each trial.

    Repeated inspections of a flaw share one trial's weight, as in the handbook. With `copies` the
    trials are views or scaled copies of each flaw instead, and the bound resamples whole flaws.
    """
    _, flaw, repeats = np.unique(
        np.arange(len(sizes)) if flaws is None else flaws, return_inverse=True, return_counts=True
    )
    scale, hits = SizeScale(log), hits.astype(bool)
    weights = np.ones(len(sizes)) if copies else 1 / repeats[flaw]
    trials = _Trials(scale.forward(sizes), hits, weights, LINKS[link])
    study = Study("hit/miss", scale, sizes, hits, len(repeats), details=MethodDetails(link=link))
    if not trials.overlap:
        study.withheld = _why_no_fit(hits)
        study.add_details(firth=_firth(trials, scale))
    elif (curve := _fit(trials)) is None:
        study.withheld = "Larger flaws are not found more often, so no POD curve fits."
    else:
        study.curve = _resampled(curve, trials, flaw) if copies and repeats.max() > 1 else curve
        study.notes += _tail_notes(curve, trials)
        if len(repeats) < 2:
            study.withheld = "Copies of one flaw say nothing of how flaws differ."
    study.add_details(binomial_29_of_29=_binomial_size(sizes, hits, flaw))
    return study


def _why_no_fit(hits: np.ndarray) -> str:
    if hits.all():
        return "Every flaw was found, so no curve fits. Add smaller flaws."
    if not hits.any():
        return "No flaw was found."
    return "Hits and misses do not overlap in size, so no curve fits. Add flaws near the change."


def _resampled(curve: Curve, trials: _Trials, flaw: np.ndarray) -> Curve:
    """The wider of the profile bound and a bootstrap over physical flaws."""
    count = flaw.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.ones(count) / count, _RESAMPLES)
    fits: list[Curve | float] = []
    for draw in draws:
        some = replace(trials, weights=draw[flaw].astype(float))
        if some.overlap:
            fits.append(_fit(some) or math.inf)
        else:
            # A step: the smallest size above which everything was found.
            fits.append(some.x[some.hits & (some.weights > 0)].min(initial=math.inf))

    def upper(probability: float) -> float:
        places = [fit.at(probability) if isinstance(fit, Curve) else fit for fit in fits]
        return max(curve.upper(probability), sorted(places)[math.ceil(0.95 * _RESAMPLES)])

    return replace(curve, upper=upper)


def _firth(trials: _Trials, scale: SizeScale) -> FirthEstimate | None:
    """Jeffreys' penalty keeps the slope finite. It gives estimates, and no bound."""
    if trials.hits.all() or not trials.hits.any() or not trials.x.std():
        return None
    centre, spread = trials.x.mean(), trials.x.std()
    design = np.c_[np.ones(len(trials.x)), (trials.x - centre) / spread]

    def cost(beta: np.ndarray) -> float:
        information = (design.T * trials.slopes(design @ beta)[1]) @ design
        return -trials.log_likelihood(design @ beta) - 0.5 * np.linalg.slogdet(information)[1]

    level, slope = optimize.minimize(cost, [0.0, 1.0], method="Nelder-Mead").x
    if slope <= 0:
        return None
    a50, a90 = (
        scale.back(centre + spread * float(trials.link.quantile(probability) - level) / slope)
        for probability in (0.5, 0.9)
    )
    return FirthEstimate(a50, a90)


def _binomial_size(sizes: np.ndarray, hits: np.ndarray, flaw: np.ndarray) -> float | None:
    """The largest of the first 29 separate flaws above the largest miss: 0.9²⁹ is under 0.05."""
    above = sizes > sizes[~hits].max(initial=-math.inf)
    smallest = np.full(flaw.max() + 1, math.inf)
    np.minimum.at(smallest, flaw[above], sizes[above])
    run = np.sort(smallest[np.isfinite(smallest)])
    return float(run[_BINOMIAL_RUN - 1]) if len(run) >= _BINOMIAL_RUN else None


def _tail_notes(curve: Curve, trials: _Trials) -> list[str]:
    """The model assumes that POD runs from 0 to 1; a floor or ceiling moves a90/95 a long way."""
    order = np.argsort(trials.x)
    eta, end = (trials.x - curve.mu) / curve.sigma, max(len(order) // 6, 1)
    notes = []
    for part, odd, chance, text in (
        (
            order[:end],
            trials.hits,
            curve.link.log_hit,
            "hits on the smallest flaws: POD may have a floor",
        ),
        (
            order[-end:],
            ~trials.hits,
            curve.link.log_miss,
            "misses of the largest flaws: POD may have a ceiling",
        ),
    ):
        seen = round(float(trials.weights[part] @ odd[part]))
        if (
            seen
            and special.pdtrc(seen - 1, trials.weights[part] @ np.exp(chance(eta[part]))) < 0.05
        ):
            notes.append(f"The curve does not explain the {text}, and the figures may mislead.")
    return notes


def false_call_rate(calls: int, sites: int) -> FalseCallRate:
    bound = 1.0 if calls >= sites else float(special.betaincinv(calls + 1, sites - calls, 0.95))
    return FalseCallRate(calls, sites, calls / sites, bound)
