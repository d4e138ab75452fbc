"""What the flaw network sees: a weld laid straight, in units of its own grain.

Training and inference both call this. With the weld straight and upright, the network need not
learn every angle and both polarities, and it can follow a faint line along the weld.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from weldlens.core.weld_axis import WeldAxis, is_in_picture

SIDE_MULTIPLE = 32
"""The network halves a strip five times."""
CELL = 4
"""The context and the levels have one value for each square of this many pixels a side."""
_NOISE_BLOCK = 16
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_NOISE_OF_MEAN_STEP = 1 / (0.5 * 6 * math.sqrt(2 / math.pi))
"""White noise of spread 1 gives the inverse of this, after `_noise`'s binning and filter."""
_PARENT_FROM, _PARENT_TO = 1.1, 1.7
"""Where the parent metal's level is read, in half-widths of the bead from its centreline."""


@dataclass(frozen=True, eq=False)
class Strip:
    """A grid of places along one weld. Its middle row is the centreline."""

    axis: WeldAxis
    step: float
    """Pixels of the picture to each of the strip's."""
    first_px: float
    """How far along the weld its left edge is."""
    rows: int
    columns: int

    @classmethod
    def along(
        cls,
        axis: WeldAxis,
        *,
        step: float,
        half_height_px: float,
        ends_px: tuple[float, float] | None = None,
    ) -> "Strip":
        """From one of `ends_px` to the other, or else over the length of the axis."""
        first, last = ends_px or (axis.start_px, axis.end_px)
        rows, columns = (
            max(math.ceil(side / step / SIDE_MULTIPLE), 1) * SIDE_MULTIPLE
            for side in (2 * half_height_px, last - first)
        )
        return cls(axis, step, first, rows, columns)

    def part(self, first_column: int, columns: int) -> "Strip":
        return Strip(
            self.axis, self.step, self.first_px + first_column * self.step, self.rows, columns
        )

    @property
    def half_width(self) -> float:
        """Of the bead, in the strip's pixels."""
        return self.axis.width_px / 2 / self.step

    def on_weld(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along and across the weld each (x, y) of the strip is, in the picture's pixels."""
        return self.first_px + points[:, 0] * self.step, (points[:, 1] - self.rows / 2) * self.step

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return self.axis.to_picture(*self.on_weld(points))

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        along, across = self.axis.locate(points)
        return np.c_[(along - self.first_px) / self.step, across / self.step + self.rows / 2]

    def grid(self, cell: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The picture's x and y at the middle of each square of `cell` pixels."""
        along = self.first_px + np.arange(cell / 2, self.columns, cell) * self.step
        across = (np.arange(cell / 2, self.rows, cell) - self.rows / 2) * self.step
        return self.axis.grid(along, across)

    def sample(
        self, data: np.ndarray, *, cell: int = 1, interpolation: int = cv2.INTER_LINEAR
    ) -> np.ndarray:
        """The picture's values on the strip, as float32. Its edge is repeated beyond it."""
        x, y = self.grid(cell)
        binning = max(1, int(self.step + 0.3)) if interpolation == cv2.INTER_LINEAR else 1
        binning = min(binning, *data.shape)
        (left, right), (top, bottom) = (
            _reach(places, side, binning)
            for places, side in ((x, data.shape[1]), (y, data.shape[0]))
        )
        window = _binned(data[top:bottom, left:right], binning)
        for places, corner in ((x, left), (y, top)):
            places *= 1 / binning
            places -= corner / binning + 0.5
        return cv2.remap(window, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def in_picture(self, shape: tuple[int, ...], cell: int) -> np.ndarray:
        x, y = self.grid(cell)
        return is_in_picture(x, y, shape)


def _reach(places: np.ndarray, side: int, binning: int) -> tuple[int, int]:
    """The run of whole bins that holds `places`. A strip reaches furthest at its rim."""
    rim = np.concatenate([places[0], places[-1], places[:, 0], places[:, -1]])
    bins = side // binning
    first = int(np.clip(rim.min() // binning - 1, 0, bins - 1))
    return first * binning, int(np.clip(rim.max() // binning + 2, first + 1, bins)) * binning


def _binned(values: np.ndarray, binning: int) -> np.ndarray:
    """The mean of each square, unrounded, so that a film's bit depth makes no difference."""
    if binning == 1:
        return np.ascontiguousarray(values, np.float32)
    rows, columns = len(values) // binning, values.shape[1] // binning
    if values.dtype != np.float32:
        # Adding up the rows first spares a copy of every pixel as a float.
        values = values.reshape(rows, binning, -1).sum(axis=1, dtype=np.float32)
        values /= binning
    return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Straightened:
    """A strip's pixels, with more metal brighter."""

    strip: Strip
    pixels: np.ndarray
    inside: np.ndarray
    """For each cell, whether it is in the picture."""

    @classmethod
    def of(cls, data: np.ndarray, strip: Strip, sign: int) -> "Straightened":
        """`sign` is 1 if more metal is brighter in `data`, and −1 if it is darker."""
        pixels = strip.sample(data)
        pixels -= pixels[len(pixels) // 2, pixels.shape[1] // 2]
        if sign < 0:
            np.negative(pixels, out=pixels)
        return cls(strip, pixels, strip.in_picture(data.shape, CELL))

    @cached_property
    def _halved(self) -> np.ndarray:
        return _binned(self.pixels, 2)

    @cached_property
    def levels(self) -> np.ndarray:
        return _binned(self._halved, CELL // 2)

    @cached_property
    def from_centre(self) -> np.ndarray:
        """For each row of cells, its place across the weld: −1 and 1 at the toes."""
        rows = np.arange(CELL / 2, self.strip.rows, CELL, dtype=np.float32) - self.strip.rows / 2
        return rows / np.float32(self.strip.half_width)

    @cached_property
    def noise(self) -> np.ndarray:
        """The grain in each cell, which changes severalfold within one film.

        It is read from second differences both along and across, to which toes, lines along the
        weld and wires across it add nothing.
        """
        steps = np.abs(cv2.sepFilter2D(self._halved, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE))
        blocks = _binned(steps, _NOISE_BLOCK // 2) * np.float32(_NOISE_OF_MEAN_STEP)
        whole = _binned(self.inside, _NOISE_BLOCK // CELL) > 0.99
        live = blocks[whole & (blocks > 0.2 * np.percentile(blocks, 90))]
        usual = float(np.median(live)) if len(live) else 0.0
        blocks[~whole] = usual
        # Burnt-out parts, and drawings, have no grain of their own.
        floor = max(0.4 * usual, float(np.ptp(self.levels)) / 1500) or 1.0
        blocks = cv2.blur(np.maximum(cv2.medianBlur(blocks, 5), floor), (5, 3))
        return cv2.resize(blocks, self.levels.shape[::-1])

    @cached_property
    def parent_sides(self) -> np.ndarray:
        """The level of the parent metal above the bead and below it, at each column of cells."""
        if not self.strip.axis.has_bead:
            return np.tile(np.median(self.levels, axis=0), (2, 1))
        reach = np.ones((1, int(4 * self.strip.half_width / CELL) | 1), np.uint8)
        sides = []
        for outwards, edge in ((-self.from_centre, 0), (self.from_centre, -1)):
            beside = (outwards > _PARENT_FROM) & (outwards < _PARENT_TO)
            beside[edge] |= not beside.any()
            level = np.median(self.levels[beside], axis=0)[None]
            # An opening takes lead letters away, and keeps a slope.
            level = cv2.morphologyEx(
                cv2.blur(level, (5, 1)), cv2.MORPH_OPEN, reach, borderType=cv2.BORDER_REPLICATE
            )
            sides.append(level[0])
        return np.array(sides)

    def network_input(self, noise: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The fine detail at each pixel, and four channels of context at each cell.

        They are in units of `noise`, which by default is the strip's own.
        """
        noise = self.noise if noise is None else noise
        levels, size = self.levels, self.pixels.shape[::-1]
        per_grain = self.inside / noise
        detail = self.pixels - cv2.resize(cv2.GaussianBlur(levels, (0, 0), 1.2), size)
        detail *= cv2.resize(per_grain, size)
        # Linear near the grain and a square root far above it, so that a toe does not swamp a pore.
        detail /= np.sqrt(np.abs(detail) + 3)

        above, below = self.parent_sides
        downwards = (self.from_centre / (_PARENT_FROM + _PARENT_TO) + 0.5).clip(0, 1)[:, None]
        excess = levels - (above + (below - above) * downwards)
        crown = np.percentile(excess[:, ::4].mean(axis=1), 90) if self.strip.axis.has_bead else 0
        height = max(float(crown), 8 * float(noise.mean()))
        coarse = levels - cv2.blur(cv2.blur(levels, (19, 19)), (19, 19))
        place = (
            1 - np.abs(self.from_centre).clip(max=2)
            if self.strip.axis.has_bead
            else np.full(len(levels), -2)
        )
        context = [
            0.7 * np.arcsinh(coarse * per_grain / 2),
            0.5 * np.arcsinh(excess * per_grain / 3),
            (excess / height).clip(-2, 3) * self.inside,
            place[:, None] * self.inside,
        ]
        return detail[None], np.stack(context, dtype=np.float32)
