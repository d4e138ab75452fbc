"""The chart of a cross-validated comparison."""

from pathlib import Path

from matplotlib.figure import Figure

from weldlens.learn.comparing import ComparisonRow
from weldlens.reporting.plots import plain, save

_PANELS = {
    "a90_95": "a90/95",
    "parameters": "parameters",
    "training_minutes": "training, minutes",
    "scans_per_second": "scans a second",
}


def plot_comparison(rows: list[ComparisonRow], path: Path) -> None:
    panels = {
        key: title for key, title in _PANELS.items() if any(getattr(row, key) for row in rows)
    }
    figure = Figure((6.5 + 2.2 * len(panels), 1.3 + 0.42 * len(rows)), layout="constrained")
    scores, *others = figure.subplots(
        1, 1 + len(panels), sharey=True, width_ratios=[2, *[1] * len(panels)]
    )
    places = range(len(rows))
    spreads = [row.f1_sd or 0 for row in rows]
    scores.errorbar([row.f1_mean for row in rows], places, xerr=spreads, fmt="o", capsize=3)
    for place, row in enumerate(rows):
        scores.plot(row.f1_folds, [place] * len(row.f1_folds), "|", color="0.4")
    scores.set_yticks(places, [plain(row.name) for row in rows])
    scores.set(
        xlabel="F1: mean, standard deviation and each fold",
        xlim=(0, 1.03),
        ylim=(len(rows) - 0.4, -0.6),
    )
    scores.grid(alpha=0.3)
    for axes, (key, title) in zip(others, panels.items(), strict=True):
        values = [getattr(row, key) for row in rows]
        bars = axes.barh(places, [value or 0 for value in values], color="0.7")
        axes.bar_label(bars, list(map(_label, values)), padding=2)
        axes.set(xlabel=title, xticks=[])
        axes.margins(x=0.8)
    save(figure, path)


def _label(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if value > 999 else f"{value:.3g}"
