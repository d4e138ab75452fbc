"""What a network sees: the scan in units of its own noise. Training and inference both call this."""

import cv2
import numpy as np

from weldlens.core.card import ModelCard, Normalising
from weldlens.core.scan import Scan
from weldlens.physics.ascan import zero_level
from weldlens.physics.noise import film_noise, scan_noise

_CELL = 16


class Normalised:
    """A scan less its background, over its noise, computed a window at a time.

    The result does not depend on bit depth, gain or offset, nor on how the scan is tiled.
    """

    def __init__(self, scan: Scan, normalising: Normalising = Normalising()) -> None:
        self._scan, self.normalising = scan, normalising
        self.noise = scan_noise(scan)
        self._background: np.ndarray | None = None
        self._zero = 0.0
        if scan.technique.is_radiography:
            self._background = _background(scan.data, normalising.background_sigma_px)
        else:
            self._zero = zero_level(scan)

    @property
    def shape(self) -> tuple[int, int]:
        return self._scan.shape

    def window(self, y: int, x: int, height: int, width: int) -> np.ndarray:
        """Float32 values of a window, and zero where it leaves the scan or has no data."""
        rows, columns = self.shape
        y0, x0, y1, x1 = max(y, 0), max(x, 0), min(y + height, rows), min(x + width, columns)
        out = np.zeros((height, width), np.float32)
        if y0 < y1 and x0 < x1:
            inside = out[y0 - y : y1 - y, x0 - x : x1 - x]
            np.subtract(self._scan.data[y0:y1, x0:x1], self._level(y0, x0, y1, x1), out=inside)
            inside *= np.float32(1 / self.noise)
            if self._scan.valid is not None:
                inside *= self._scan.valid[x0:x1]
            if self._scan.missing is not None:
                inside[self._scan.missing[y0:y1, x0:x1]] = 0
        return out

    def tile(self, y: int, x: int, height: int, width: int) -> np.ndarray:
        """A window as the network takes it."""
        return compress(self.window(y, x, height, width), self.normalising)

    def _level(self, y0: int, x0: int, y1: int, x1: int) -> np.ndarray | np.float32:
        if self._background is None:
            return np.float32(self._zero)
        top, left = max(y0 // _CELL - 1, 0), max(x0 // _CELL - 1, 0)
        cells = self._background[top : y1 // _CELL + 2, left : x1 // _CELL + 2]
        full = cv2.resize(cells, None, fx=_CELL, fy=_CELL)
        return full[y0 - top * _CELL : y1 - top * _CELL, x0 - left * _CELL : x1 - left * _CELL]


class Grey:
    """A scan as a picture from 0 to 1, padded with black: what the SAM paper's recipe uses."""

    def __init__(self, scan: Scan) -> None:
        self._data = scan.data
        whole = scan.data.dtype == np.uint8
        self._low = 0.0 if whole else float(scan.data.min())
        self._range = 255.0 if whole else float(scan.data.max()) - self._low

    def tile(self, y: int, x: int, height: int, width: int) -> np.ndarray:
        part = self._data[y : y + height, x : x + width].astype(np.float32)
        part = (part - np.float32(self._low)) / np.float32(self._range or 1)
        return np.pad(part, ((0, height - len(part)), (0, width - part.shape[1])))


def tile_source(scan: Scan, card: ModelCard) -> Normalised | Grey:
    """The scan as this segmenter's tiles are cut from it."""
    return Grey(scan) if card.preprocessing == "grey" else Normalised(scan, card.normalising)


def tile_input(
    pixels: np.ndarray, shape: tuple[int, int], normalising: Normalising = Normalising()
) -> np.ndarray:
    """A classifier's input. Only the tile's own pixels count, so a saved tile reads as a cut one."""
    how = cv2.INTER_AREA if shape[0] < len(pixels) else cv2.INTER_LINEAR
    values: np.ndarray = cv2.resize(pixels.astype(np.float32), shape[::-1], interpolation=how)
    values -= np.median(values[::2, ::2])
    # Most of the bead's own contrast goes, or `compress` would flatten whatever lies within it.
    reach = (int(max(shape) * normalising.tile_blur_share) | 1,) * 2
    values -= np.float32(normalising.tile_blur_removed) * cv2.blur(cv2.blur(values, reach), reach)
    values *= np.float32(
        normalising.tile_gain / film_noise(pixels, grid=normalising.tile_noise_grid)
    )
    return compress(values, normalising)


def compress(values: np.ndarray, normalising: Normalising = Normalising()) -> np.ndarray:
    """In place: linear near the noise and a square root far above it, so back walls don't swamp."""
    spread = np.abs(values)
    spread *= 2
    spread += 2 * normalising.knee
    values /= np.sqrt(spread, out=spread)
    return values


def _background(data: np.ndarray, sigma_px: float) -> np.ndarray:
    sparse = data[::4, ::4].astype(np.float32)
    below, right = (-side % (_CELL // 4) for side in sparse.shape)
    padded = cv2.copyMakeBorder(sparse, 0, below, 0, right, cv2.BORDER_REPLICATE)
    cells = cv2.resize(padded, None, fx=4 / _CELL, fy=4 / _CELL, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(cells, (0, 0), sigma_px / _CELL)
