"""The parts that are radiographed, and the course that each of their welds takes across a film."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weldlens.synth.films.fields import Random, blurred, chance, either_sign, log_uniform, wobble


@dataclass(frozen=True)
class Course:
    """Where one bead lies on the film."""

    along: np.ndarray
    across: np.ndarray
    """For each pixel of the film, its place on the bead laid straight, in pixels."""
    length: int
    width_px: float
    centreline: np.ndarray
    """(x, y) points along it. The first and the last may be off the film."""
    gain: np.ndarray | float = 1.0
    """How much thicker the bead looks, where the beam meets it aslant."""


@dataclass(frozen=True)
class Part:
    courses: list[Course]
    thickness: np.ndarray
    """Of the parent metal, in heights of the bead, from an arbitrary level."""
    air: np.ndarray | None = None
    """Where the beam passed beside the part."""


@dataclass(frozen=True)
class _FilmFrame:
    """The film's pixels, measured from its middle along a direction and across it."""

    shape: tuple[int, int]
    angle: float

    def grids(self) -> tuple[np.ndarray, np.ndarray]:
        y, x = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in self.shape)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return x * cos + y[:, None] * sin, y[:, None] * cos - x * sin

    @property
    def extent(self) -> tuple[float, float]:
        """The film's size along the direction, and across it."""
        cos, sin = abs(math.cos(self.angle)), abs(math.sin(self.angle))
        rows, columns = self.shape
        return columns * cos + rows * sin, columns * sin + rows * cos

    def points(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        middle = np.array(self.shape[::-1]) / 2
        return np.c_[along * cos - across * sin, along * sin + across * cos] + middle


def _seam(rng: Random, frame: _FilmFrame, width: float, *, offset: float, bow: float) -> Course:
    """A weld from one side of the film to the other. `bow` is its sag as a share of its length."""
    along, across = frame.grids()
    length = math.ceil(frame.extent[0]) + 2
    places = np.arange(length, dtype=np.float32) - length / 2
    path = offset + 4 * bow * (places**2 / length - length / 12)
    path += wobble(rng, length, 4 * width) * (width * log_uniform(rng, 0.002, 0.03))
    along += length / 2
    across -= path.take(along.astype(np.int32), mode="clip")
    some = np.linspace(0, length - 1, 33).astype(int)
    return Course(along, across, length, width, frame.points(places[some], path[some]))


def _offset(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> float:
    return rng.uniform(-0.5, 0.5) * off_centre * max(min(frame.shape) - width, 0.2 * width)


def _plate(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> Part:
    course = _seam(
        rng, frame, width, offset=_offset(rng, frame, width, off_centre), bow=rng.normal(0, 0.004)
    )
    thickness = np.zeros(frame.shape, np.float32)
    if chance(rng, 0.15):
        # A long seam in a pipe, whose wall looks thicker to either side.
        thickness += (course.across / (width * log_uniform(rng, 1, 4))).clip(-2, 2) ** 2
    return Part([course], thickness)


def _girth(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> Part:
    """A film wrapped round a pipe: the weld bows, and the wall looks thicker towards both ends."""
    offset = _offset(rng, frame, width, off_centre)
    course = _seam(rng, frame, width, offset=offset, bow=rng.normal(0, 0.05) * off_centre)
    from_middle = (course.along / course.length - rng.uniform(0.35, 0.65)) * 2
    thickness = np.abs(from_middle) ** rng.uniform(2, 3.5) * log_uniform(rng, 0.5, 12)
    return Part([course], thickness * min(1, course.length / (6 * width)))


def _multiple(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> Part:
    """Welds side by side, or one that meets or crosses another."""
    flat = np.zeros(frame.shape, np.float32)
    if chance(rng, 0.55):
        count = int(rng.integers(2, 4))
        lane = frame.extent[1] / count * rng.uniform(0.75, 1)
        offsets = (np.arange(count) - (count - 1) / 2 + rng.uniform(-0.1, 0.1, count)) * lane
        widths = min(width, 0.55 * lane) * rng.uniform(0.75, 1, count)
        courses = [
            _seam(rng, frame, own_width, offset=offset, bow=rng.normal(0, 0.01))
            for offset, own_width in zip(offsets.tolist(), widths.tolist(), strict=True)
        ]
        return Part(courses, flat)
    width = min(width, 0.3 * min(frame.shape))
    first = _seam(rng, frame, width, offset=_offset(rng, frame, width, off_centre), bow=0)
    crossing = _FilmFrame(frame.shape, frame.angle + math.pi / 2 + rng.normal(0, 0.15))
    offset = rng.uniform(-0.35, 0.35) * frame.extent[0]
    second = _seam(rng, crossing, width * rng.uniform(0.7, 1.2), offset=offset, bow=0)
    if chance(rng, 0.6):
        second.along[first.across * either_sign(rng) < 0.2 * width] = -width
    return Part([first, second], flat)


def _pipe(rng: Random, frame: _FilmFrame, opening: float) -> Part:
    """A whole pipe, shot through both walls. Its weld opens into an ellipse by `opening` radii."""
    along, across = frame.grids()
    radius = frame.extent[0] * (
        rng.uniform(0.38, 0.65) if chance(rng, 0.55) else rng.uniform(0.17, 0.4)
    )
    width = max(radius * log_uniform(rng, 0.12, 0.5), 3)
    centre = (
        rng.normal(0, 0.1) * frame.extent[1],
        rng.uniform(-1, 1) * max(frame.extent[0] / 2 - radius, 0.08 * radius),
    )
    height = (along - centre[1]) / radius
    wall = log_uniform(rng, 0.05, 0.35)
    chord = np.sqrt((1 - height**2).clip(0)) - np.sqrt(((1 - wall) ** 2 - height**2).clip(0))
    thickness = (chord / wall - 1) * log_uniform(rng, 0.3, 3.5)
    air = np.abs(height) > 1
    if chance(rng, 0.5):
        # Radiation that is scattered round the pipe darkens its walls, and a film cannot get much
        # darker than it is behind two thin ones.
        thickness = np.maximum(thickness, thickness.max() * rng.uniform(-0.15, 0.05))
    if chance(rng, 0.3):
        end = (across - centre[0]) * either_sign(rng) + opening * radius * np.sqrt(
            (1 - height**2).clip(0)
        )
        air |= end > rng.uniform(0.3, 0.5) * frame.extent[1] + opening * radius + width
        thickness[air] = thickness.min() - 0.5
    thickness = blurred(thickness, radius * log_uniform(rng, 0.003, 0.08))
    # The cap stands proud of the pipe, so its circle is a little larger.
    radius *= rng.uniform(1.01, 1.08)
    turn = np.arcsin(((along - centre[1]) / radius).clip(-1, 1))
    beyond = np.abs(along - centre[1]) > radius
    length = math.ceil(math.pi * radius)
    gain = 1 / np.cos(turn).clip(rng.uniform(0.4, 0.8))
    turns = np.linspace(-1.35, 1.35, 33)
    courses = []
    for side in (-1, 1):
        sag = side * opening * radius
        centreline = frame.points(
            centre[1] + radius * np.sin(turns), centre[0] + sag * np.cos(turns)
        )
        on_bead = np.where(beyond, np.float32(-width), turn * radius + length / 2)
        own_width = width * rng.uniform(0.9, 1.1)
        courses.append(
            Course(
                on_bead,
                across - centre[0] - sag * np.cos(turn),
                length,
                own_width,
                centreline,
                gain,
            )
        )
    return Part(courses, thickness, air)


def _ellipse(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> Part:
    return _pipe(rng, frame, log_uniform(rng, 0.12, 0.5))


def _small_pipe(rng: Random, frame: _FilmFrame, width: float, off_centre: float) -> Part:
    """Shot square on, so that the near and the far half of the weld lie on each other."""
    return _pipe(rng, frame, rng.uniform(0, 0.04))


_LAYOUTS: dict[str, Callable[[Random, _FilmFrame, float, float], Part]] = {
    "plate": _plate,
    "girth": _girth,
    "multiple": _multiple,
    "ellipse": _ellipse,
    "small-pipe": _small_pipe,
}
LAYOUTS = tuple(_LAYOUTS)


def draw_part(
    rng: Random,
    layout: str,
    shape: tuple[int, int],
    *,
    width_px: float,
    angle: float,
    off_centre: float,
) -> Part:
    """A part whose weld runs at `angle` radians, up to `off_centre` of the way to the film's edge."""
    return _LAYOUTS[layout](rng, _FilmFrame(shape, angle), width_px, off_centre)
