"""Places along and across a weld, which may cross its picture at any angle or in a curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class WeldAxis:
    """A weld's centreline. Distances are in the picture's pixels, and points are (x, y)."""

    points: np.ndarray
    """In order along the weld, from where it comes into view to where it leaves."""
    width_px: float
    """From toe to toe. Where no bead shows, it is the width of the whole part."""
    start_px: float = 0.0
    """How far along the weld the first point is."""
    has_bead: bool = True
    mirrored: bool = False
    """"Across" grows to the right of one who looks along the weld, or if mirrored to the left."""

    @cached_property
    def distances(self) -> np.ndarray:
        """How far along the weld each of `points` is."""
        steps = np.hypot(*np.diff(self.points, axis=0).T)
        return self.start_px + np.r_[0, np.cumsum(steps)]

    @cached_property
    def _places(self) -> np.ndarray:
        return self.points[:, 0] + 1j * self.points[:, 1]

    @cached_property
    def _tangents(self) -> np.ndarray:
        return np.gradient(self._places, self.distances)

    @property
    def end_px(self) -> float:
        return float(self.distances[-1])

    @property
    def length_px(self) -> float:
        return self.end_px - self.start_px

    def _frame(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `frame`, with each (x, y) as the complex number x + iy, which is far quicker."""
        ahead = np.interp(along, self.distances, self._tangents)
        ahead /= np.abs(ahead)
        beyond = along - np.minimum(np.maximum(along, self.start_px), self.end_px)
        point = np.interp(along, self.distances, self._places) + ahead * beyond
        return point, ahead, ahead * (-1j if self.mirrored else 1j)

    def frame(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At each distance: the point, and the unit vectors along and across the weld.

        Beyond its ends the axis goes straight on.
        """
        point, ahead, aside = map(_as_pairs, self._frame(along))
        return point, ahead, aside

    def to_picture(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """The point at each pair of distances."""
        point, _, aside = self._frame(along)
        return _as_pairs(point + aside * across)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along the weld each point lies, and how far across it."""
        places = points[:, 0] + 1j * points[:, 1]
        # A first guess from a few of its points is enough, since each step below slides to the foot.
        some = slice(None, None, len(self.points) // 16 + 1)
        along = self.distances[some][np.abs(places[:, None] - self._places[some]).argmin(axis=1)]
        for _ in range(3):
            foot, ahead, aside = self._frame(along)
            along = along + ((places - foot) / ahead).real
        return along, ((places - foot) / aside).real

    def grid(self, along: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and the y of the weld laid straight: a row for each of `across`."""
        point, _, aside = (part.astype(np.float32) for part in self.frame(along))
        offsets = across.astype(np.float32)[:, None]
        return point[:, 0] + offsets * aside[:, 0], point[:, 1] + offsets * aside[:, 1]

    def sample(
        self, data: np.ndarray, along: np.ndarray, across: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest pixel of `data` to each place of that grid, and whether it is in the picture."""
        x, y = self.grid(along, across)
        rows = y.clip(0, data.shape[0] - 1).astype(np.intp)
        columns = x.clip(0, data.shape[1] - 1).astype(np.intp)
        return data[rows, columns], is_in_picture(x, y, data.shape)

    def band(self, first_px: float, last_px: float, half_width_px: float) -> np.ndarray:
        """The polygon round a stretch of the weld."""
        inner = self.distances[(self.distances > first_px) & (self.distances < last_px)]
        along = np.r_[first_px, inner, last_px]
        across = np.full(len(along), half_width_px)
        return np.vstack([self.to_picture(along, -across), self.to_picture(along, across)[::-1]])

    def reach(self, shape: tuple[int, ...]) -> tuple[float, float]:
        """The first and the last distance at which any of the bead is in a picture of `shape`.

        Where a weld leaves the picture aslant, one toe stays in it after the centreline has gone.
        """
        beyond = np.linspace(0.02, 3, 48) * self.width_px
        ends = []
        for end, way in ((self.start_px, -1), (self.end_px, 1)):
            x, y = self.grid(end + way * beyond, np.array([-0.55, 0, 0.55]) * self.width_px)
            inside = is_in_picture(x, y, shape)
            has_left = not inside[1, 0]
            ends.append(end + way * float(beyond[inside.any(axis=0) & has_left].max(initial=0)))
        return ends[0], ends[1]

    def mm_per_px(self, pixel_mm: tuple[float, float]) -> float:
        """The length of one pixel's travel along the weld, for pixels of this width and height."""
        steps = np.diff(self.points, axis=0)
        return float(np.hypot(*(steps * pixel_mm).T).sum() / np.hypot(*steps.T).sum())


def is_in_picture(x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])


def _as_pairs(places: np.ndarray) -> np.ndarray:
    return places.view(np.float64).reshape(-1, 2)
