"""Places along a weld that may run across its film at any slope, or in a curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Centreline:
    points: np.ndarray
    """(x, y) in pixels, in order along the weld."""
    width_px: float
    sign: int
    """1 if the weld is plainly bright, −1 if plainly dark, and otherwise 0."""
    film: tuple[slice, slice]
    """The pixels inside the film's borders."""

    @classmethod
    def through_middle(cls, shape: tuple[int, int]) -> "Centreline":
        """For a picture in which no band shows: along its longer side."""
        rows, columns = shape
        ends = (
            [[0, rows / 2], [columns, rows / 2]]
            if columns >= rows
            else [[columns / 2, 0], [columns / 2, rows]]
        )
        return cls(np.array(ends), min(shape), 0, (slice(0, rows), slice(0, columns)))

    @cached_property
    def distances(self) -> np.ndarray:
        """Of each point along the weld, from where its first stretch would meet the picture's edge."""
        steps = np.diff(self.points, axis=0)
        lengths = np.hypot(*steps.T)
        ahead = steps[0] / lengths[0]
        lead = min(
            (p / a for p, a in zip(self.points[0], ahead, strict=True) if a > 0.3), default=0
        )
        return min(lead, self.width_px) + np.r_[0, np.cumsum(lengths)]

    def at(self, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (x, y) at each distance, and the unit vector along the weld there."""
        tangents = np.gradient(self.points, self.distances, axis=0)
        point, ahead = (
            np.stack([np.interp(along, self.distances, k) for k in values.T], axis=-1)
            for values in (self.points, tangents)
        )
        ahead /= np.hypot(*ahead.T)[:, None]
        beyond = along - np.clip(along, self.distances[0], self.distances[-1])
        return point + ahead * beyond[:, None], ahead

    def along(self, points: np.ndarray) -> np.ndarray:
        """How far along the weld each (x, y) lies."""
        nearest = np.hypot(*(points[:, None] - self.points).T).argmin(axis=0)
        foot, ahead = self.at(self.distances[nearest])
        return self.distances[nearest] + ((points - foot) * ahead).sum(axis=1)

    def sample(
        self, data: np.ndarray, along: np.ndarray, across: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weld laid straight, a row for each of `across`; and which samples are on the film."""
        point, ahead = self.at(along)
        x = (point[:, 0] - across[:, None] * ahead[:, 1]).astype(int)
        y = (point[:, 1] + across[:, None] * ahead[:, 0]).astype(int)
        rows, columns = self.film
        on_film = (y >= rows.start) & (y < rows.stop) & (x >= columns.start) & (x < columns.stop)
        return data[y.clip(0, len(data) - 1), x.clip(0, data.shape[1] - 1)], on_film
