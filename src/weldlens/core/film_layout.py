"""What a radiograph shows besides flaws: its welds, its markers and its borders."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from weldlens.core.weld_axis import WeldAxis


@dataclass(frozen=True, eq=False)
class FilmLayout:
    """The masks are coarse grids of cells that cover the whole picture."""

    shape: tuple[int, int]
    """Of the picture."""
    welds: list[WeldAxis]
    """The largest first. Where no bead shows, one axis stands for the whole part."""
    sign: int
    """1 if more metal is brighter, as on film, and −1 if it is darker."""
    sign_is_plain: bool
    hidden: np.ndarray
    """Under a lead marker or ink."""
    outside: np.ndarray
    """Beyond the film's edge or the collimator, or in the air beside a pipe."""
    thumbnail: np.ndarray
    """The picture's own values, on a grid twice as fine as the masks'."""

    @property
    def has_bead(self) -> bool:
        return self.welds[0].has_bead

    @property
    def is_transposed(self) -> bool:
        """Whether it was worked out on the picture's transpose."""
        return self.welds[0].mirrored

    def transposed(self) -> "FilmLayout":
        welds = [
            replace(weld, points=weld.points[:, ::-1], mirrored=not weld.mirrored)
            for weld in self.welds
        ]
        rows, columns = self.shape
        return replace(
            self,
            shape=(columns, rows),
            welds=welds,
            hidden=self.hidden.T,
            outside=self.outside.T,
            thumbnail=self.thumbnail.T,
        )

    def at(self, mask: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The value of one of the masks at each place in the picture."""
        rows = (y * (mask.shape[0] / self.shape[0])).astype(np.intp).clip(0, mask.shape[0] - 1)
        columns = (x * (mask.shape[1] / self.shape[1])).astype(np.intp).clip(0, mask.shape[1] - 1)
        return mask[rows, columns]

    def weld_at(self, points: np.ndarray) -> WeldAxis:
        """The weld whose centreline these (x, y) points are nearest to."""
        if len(self.welds) == 1:
            return self.welds[0]

        def distance(weld: WeldAxis) -> float:
            along, across = weld.locate(points)
            beyond = along - along.clip(weld.start_px, weld.end_px)
            return float(np.hypot(beyond, across).mean())

        return min(self.welds, key=distance)

    def bead_mask(self, cell: int) -> np.ndarray:
        """For each square of `cell` pixels, whether it is on a bead and in plain view."""
        mask = np.zeros([max(side // cell, 1) for side in self.shape], np.uint8)
        for weld in self.welds:
            outline = weld.band(weld.start_px, weld.end_px, weld.width_px / 2) / cell - 0.5
            cv2.fillPoly(mask, [np.rint(outline).astype(np.int32)], 1)
        y, x = (np.indices(mask.shape) + 0.5) * cell
        return (mask > 0) & ~self.at(self.hidden | self.outside, x, y)
