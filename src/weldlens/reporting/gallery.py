"""Close-ups of a detector's errors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from weldlens.core.indication import Box
from weldlens.reporting.display import resized, windowed
from weldlens.reporting.plots import plain, save

_COLUMNS = 6


@dataclass(frozen=True)
class Case:
    data: np.ndarray
    focus: Box | None
    caption: str
    labels: list[Box]
    calls: list[Box]


def write_gallery(cases: Iterable[Case], count: int, heading: str, path: Path) -> None:
    rows = math.ceil(count / _COLUMNS)
    figure = Figure((2.2 * _COLUMNS, 2.6 * rows + 0.5))
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.9 / (2.6 * rows + 1), 0.05, 0.22)
    figure.suptitle(f"{heading}. Labels are green and calls red.", y=1 - 0.1 / (2.6 * rows + 0.5))
    for index, case in enumerate(cases, start=1):
        _draw(figure.add_subplot(rows, _COLUMNS, index), case)
    save(figure, path)


def _draw(axes: Axes, case: Case) -> None:
    height, width = case.data.shape
    box = case.focus or (0, 0, width, height)
    side = max(1.6 * (box[2] - box[0]), 1.6 * (box[3] - box[1]), 160)
    across, down = min(round(side), width), min(round(side), height)
    x = int(np.clip((box[0] + box[2] - across) / 2, 0, width - across))
    y = int(np.clip((box[1] + box[3] - down) / 2, 0, height - down))
    crop = windowed(
        resized(case.data[y : y + down, x : x + across], (min(across, 400), min(down, 400)))
    )
    axes.imshow(crop, cmap="gray", extent=(x, x + across, y + down, y), vmin=0, vmax=255)
    for boxes, colour in ((case.labels, "lime"), (case.calls, "red")):
        for x0, y0, x1, y1 in boxes:
            axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=colour, lw=0.8))
    axes.set(xlim=(x, x + across), ylim=(y + down, y))
    axes.set_title("\n".join(plain(line[-32:]) for line in case.caption.splitlines()), fontsize=8)
    axes.set_axis_off()
