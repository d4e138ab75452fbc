"""POD curves with their bounds and their data."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from weldlens.qualification.pod.curve import Study
from weldlens.reporting.plots import plain, save

_LEVELS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.96, 0.98, 0.99)


def plot_pod(studies: dict[str, Study], size_name: str, path: Path) -> None:
    figure = Figure((8, 5.4), layout="constrained")
    axes = figure.subplots()
    sizes = np.concatenate([study.sizes for study in studies.values()])
    handles, captions, right = [], [], float(sizes.max())
    for index, (name, study) in enumerate(studies.items()):
        colour, summary = f"C{index}", study.summary()
        offset = 0.025 * (index + 1)
        marks = np.where(study.hits, 1 + offset, -offset)
        axes.plot(study.sizes, marks, "|", color=colour, alpha=0.6, ms=5)
        handles += axes.plot([], [], color=colour)
        bound = "no a90/95" if summary.a90_95 is None else f"a90/95 = {summary.a90_95:.3g}"
        kind = ", indicative" if summary.indicative else ""
        captions.append(plain(f"{name}: {bound} ({study.flaws} flaws{kind})".lstrip(": ")))
        _draw_curve(axes, study, colour, bounded=summary.a90_95 is not None)
        if summary.a90_95:
            axes.plot(summary.a90_95, 0.9, "o", color=colour)
            right = max(right, summary.a90_95)
    axes.axhline(0.9, color="0.5", lw=0.8)
    _size_axis(axes, size_name, next(iter(studies.values())).scale.is_log, sizes.min(), right)
    axes.set(ylabel="probability of detection", yticks=np.arange(0, 1.01, 0.1))
    axes.set_title(
        "Dashed: 95 % bound. Dots: share found. Ticks: hits above, misses below.", size=10
    )
    axes.legend(handles, captions, loc="lower right", bbox_to_anchor=(1, 0.1))
    save(figure, path)


def _draw_curve(axes: Axes, study: Study, colour: str, *, bounded: bool) -> None:
    bins = np.array_split(np.argsort(study.sizes), min(10, max(1, len(study.sizes) // 8)))
    shares = [(np.median(study.sizes[part]), study.hits[part].mean()) for part in bins]
    axes.plot(*zip(*shares, strict=True), ".", color=colour)
    if (curve := study.curve) is None:
        return
    sizes = np.geomspace(study.sizes.min(), study.sizes.max(), 200)
    eta = (study.scale.forward(sizes) - curve.mu) / curve.sigma
    axes.plot(sizes, curve.link.probability(eta), color=colour)
    if bounded:
        bounds = [study.scale.back(curve.upper(level)) or np.nan for level in _LEVELS]
        axes.plot(bounds, _LEVELS, "--", color=colour)


def _size_axis(axes: Axes, name: str, is_log: bool, smallest: float, largest: float) -> None:
    if is_log:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if largest > 4 * smallest else "all")
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=plain(name), xlim=(smallest / 1.1 if is_log else 0, 1.1 * largest))
    axes.grid(alpha=0.3)


def plot_against_size(
    points: dict[str, tuple[np.ndarray, np.ndarray]],
    threshold: float,
    names: tuple[str, str],
    path: Path,
    *,
    is_log: bool,
) -> None:
    """A response or a score against size, with the threshold that makes it a hit."""
    figure = Figure((8, 5), layout="constrained")
    axes = figure.subplots()
    handles = [axes.plot(*pair, ".", alpha=0.6)[0] for pair in points.values()]
    handles.append(axes.axhline(threshold, color="black", lw=1))
    sizes = np.concatenate([pair[0] for pair in points.values()])
    _size_axis(axes, names[0], is_log, sizes.min(), sizes.max())
    axes.set_ylabel(plain(names[1]))
    axes.legend(handles, [*(plain(name or "flaws") for name in points), f"threshold {threshold:g}"])
    save(figure, path)
