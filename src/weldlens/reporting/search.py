"""The Adapt-WeldNet paper's charts of a search."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from weldlens.learn.records import SearchTrial
from weldlens.reporting.plots import save

_AXES = {
    "batch_size": "batch size",
    "learning_rate": "learning rate",
    "tuning": "transfer mode",
    "arch": "network",
    "optimiser": "optimiser",
}
_SCORE = "validation macro-F1"


def plot_search(rows: list[SearchTrial], folder: Path) -> None:
    save(_parallel(rows), folder / "parallel-coordinates.png")
    save(_slices(rows), folder / "slices.png")
    save(_modes(rows), folder / "modes.png")


def _places(rows: list[SearchTrial], key: str) -> tuple[np.ndarray, dict[float, str]]:
    """Where each trial lies on an axis from 0 to 1, and that axis's ticks."""
    values = [getattr(row, key) for row in rows]
    if key == "learning_rate":
        return (np.log10(values) + 5) / 3, {decade / 3: f"1e{decade - 5}" for decade in range(4)}
    if key == "score":
        return np.array(values), {quarter / 4: f"{quarter / 4:g}" for quarter in range(5)}
    names = sorted(set(values))
    ticks = {(index + 0.5) / len(names): str(name) for index, name in enumerate(names)}
    return np.array([(names.index(value) + 0.5) / len(names) for value in values]), ticks


def _parallel(rows: list[SearchTrial]) -> Figure:
    rows = sorted(rows, key=lambda row: row.score)
    figure = Figure((11, 5), layout="constrained")
    axes, keys = figure.subplots(), ["score", *_AXES]
    colours = ScalarMappable(Normalize(rows[0].score, rows[-1].score), colormaps["viridis_r"])
    lines = []
    for x, key in enumerate(keys):
        places, ticks = _places(rows, key)
        lines.append(places)
        axes.axvline(x, color="0.3", lw=1)
        for y, text in ticks.items():
            box = {"facecolor": "white", "alpha": 0.75, "edgecolor": "none", "pad": 1}
            axes.text(x + 0.03, y, text, va="center", fontsize=9, bbox=box)
    for row, line in zip(rows, np.transpose(lines), strict=True):
        axes.plot(line, color=colours.to_rgba(np.array(row.score)), lw=3 if row is rows[-1] else 1)
    axes.set_xticks(range(len(keys)), [_SCORE, *_AXES.values()])
    axes.set(yticks=[], xlim=(-0.1, len(keys) - 0.55), title="Trials; the thick line is the best")
    figure.colorbar(colours, ax=axes, label=_SCORE)
    return figure


def _slices(rows: list[SearchTrial]) -> Figure:
    figure = Figure((14, 4.6), layout="constrained")
    panels = figure.subplots(1, len(_AXES), sharey=True)
    scores, numbers = (np.array([getattr(row, key) for row in rows]) for key in ("score", "number"))
    pruned = np.array([row.state == "pruned" for row in rows])
    order = Normalize(0, max(numbers.max(), 1))
    for axes, (key, title) in zip(panels, _AXES.items(), strict=True):
        places, ticks = _places(rows, key)
        for marker, shown in (("o", ~pruned), ("x", pruned)):
            dots = axes.scatter(
                places[shown], scores[shown], c=numbers[shown], norm=order, marker=marker
            )
        axes.set_xticks(list(ticks), list(ticks.values()), rotation=40, ha="right")
        axes.set(title=title, xlim=(-0.05, 1.05))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"{_SCORE} (crosses were pruned)")
    figure.colorbar(dots, ax=panels, label="trial")
    return figure


def _modes(rows: list[SearchTrial]) -> Figure:
    figure = Figure((6.4, 4.6), layout="constrained")
    axes, modes = figure.subplots(), sorted({row.tuning for row in rows})
    scores = [[row.score for row in rows if row.tuning == mode] for mode in modes]
    labels = [f"{mode}\n{len(own)} trials" for mode, own in zip(modes, scores, strict=True)]
    axes.boxplot(scores, tick_labels=labels)
    axes.set(ylabel=_SCORE, title="Transfer modes, pruned trials included")
    axes.grid(alpha=0.3, axis="y")
    return figure
