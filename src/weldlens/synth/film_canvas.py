"""Virtual flaws in radiographs: a void multiplies the transmission of whatever it lies in."""

import math
from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.masks import pixel_box
from weldlens.core.scan import Scan
from weldlens.detect.film.shipped import film_layout
from weldlens.physics.noise import film_noise
from weldlens.synth.patches import Footprint, Patch, Placed, Window, stored_as

_FRINGE = (4, 4)
_GRAIN_SIGMA_PX = 3.0
_CONTEXT_PX = 96
_CELLS = 16_000
"""In the mask of the bead."""


class FilmCanvas:
    visible_over_noise = 1.0

    def __init__(self, scan: Scan, sample: Sample) -> None:
        self.scan, self.sample = scan, sample
        self._noise = film_noise(scan.data)
        layout = film_layout(scan)
        self._cell_px = max(2, round(math.sqrt(scan.data.size / _CELLS)))
        self._bead = layout.bead_mask(self._cell_px) if layout.has_bead else None
        self._sign = layout.sign
        # Transmission is measured from black, which is below every value of a signed image.
        self._black = min(0.0, float(scan.data.min()))
        if self._bead is not None:
            depth = cv2.distanceTransform(self._bead.view(np.uint8), cv2.DIST_L2, 3)
            self._inwards = depth / (depth.max() or 1)
            self._slope = np.gradient(cv2.GaussianBlur(depth, (0, 0), 1.5))

    def _window(self, window: Window, margin: int) -> tuple[np.ndarray, Window]:
        """The window with what there is of a margin, and where the window lies in that."""
        top, left = (max(part.start - margin, 0) for part in window)
        rows, columns = window
        wide = self.scan.data[top : rows.stop + margin, left : columns.stop + margin]
        inner = np.s_[
            rows.start - top : rows.stop - top, columns.start - left : columns.stop - left
        ]
        return wide - np.float32(self._black), inner

    def _angle(self, window: Window) -> float:
        """Of the weld there: the direction in which the blurred picture changes least."""
        wide = cv2.GaussianBlur(self._window(window, _CONTEXT_PX)[0][::4, ::4], (0, 0), 2.5)
        down, along = np.gradient(wide) if min(wide.shape) > 1 else (wide * 0, wide * 0)
        return 0.5 * math.atan2(-2 * (down * along).sum(), (down**2 - along**2).sum())

    def _under(self, footprint: Footprint) -> np.ndarray:
        """The sound bead under a flaw, interpolated along the weld so that its profile holds."""
        wide, inner = self._window(footprint.window, 24)
        known = np.ones(wide.shape, np.float32)
        known[inner] = footprint.weight < 0.1
        cover = cv2.GaussianBlur(known, (0, 0), _GRAIN_SIGMA_PX)
        smooth = cv2.GaussianBlur(wide * known, (0, 0), _GRAIN_SIGMA_PX) / np.maximum(cover, 1e-3)
        turn, size = turning(wide.shape, -self._angle(footprint.window))
        level, seen = (cv2.warpAffine(part, turn, size) for part in (smooth, known))
        columns = np.arange(size[0])
        for row, good in zip(level, seen > 0.999, strict=True):
            row[:] = np.interp(columns, columns[good], row[good]) if good.any() else np.nan
        usable = np.flatnonzero(~np.isnan(level[:, 0]))
        if not len(usable):
            return np.full(footprint.mask.shape, wide.mean(), np.float32)
        nearest = np.rint(np.interp(np.arange(len(level)), usable, np.arange(len(usable))))
        level = cv2.GaussianBlur(level[usable[nearest.astype(int)]], (0, 0), 1.0)
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        back = cv2.warpAffine(
            level, turn, wide.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.maximum(back[inner], np.float32(self._noise))

    def _grain(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The window as a smooth part and the grain on it."""
        wide, inner = self._window(window, 12)
        smooth = cv2.GaussianBlur(wide, (0, 0), _GRAIN_SIGMA_PX)[inner]
        return smooth, wide[inner] - smooth

    def _cell(self, window: Window) -> tuple[int, int]:
        assert self._bead is not None
        middle = [(part.start + part.stop) // 2 // self._cell_px for part in window]
        row, column = np.minimum(middle, np.array(self._bead.shape) - 1).tolist()
        return row, column

    def _frame(self, window: Window) -> float:
        """The weld's angle there, turned so that its crown is always on the same side."""
        angle = self._angle(window)
        if self._bead is None:
            return angle
        down, along = (part[self._cell(window)] for part in self._slope)
        return angle + math.pi * (down * math.cos(angle) - along * math.sin(angle) < 0)

    def lift(self, label: Label) -> Patch:
        footprint = Footprint.of(label, self.scan.data, _FRINGE)
        return self._lifted(footprint, self._under(footprint))

    def _lifted(self, footprint: Footprint, under: np.ndarray) -> Patch:
        change = self._window(footprint.window, 0)[0] - under
        peak = np.abs(cv2.GaussianBlur(change, (0, 0), 1.5)[footprint.mask]).max() / self._noise
        inwards, sign = -1.0, 0
        if self._bead is not None:
            inwards, sign = float(self._inwards[self._cell(footprint.window)]), self._sign
        place = (self._frame(footprint.window), inwards, sign)
        return Patch(change / under, footprint, float(peak), place)

    def cleaned(self, rng: np.random.Generator) -> "FilmCanvas":
        if not self.sample.not_sound:
            return self
        data = self.scan.data.copy()
        for label in self.sample.not_sound:
            # Anything in a box may be flaw, so all of it goes.
            x0, y0, x1, y1 = pixel_box(label)
            whole = np.ones((y1 - y0, x1 - x0), bool) if label.mask is None else label.mask
            footprint = Footprint.of(replace(label, mask=whole), self.scan.data, (8, 8))
            window, weight = footprint.window, footprint.weight
            smooth, grain = self._grain(window)
            smooth += weight * (self._under(footprint) - smooth)
            # Clipped, so that no unlabelled pore comes along with the borrowed grain.
            borrowed = self._grain(self._elsewhere(window, rng))[1]
            borrowed = borrowed.clip(*np.array([-1, 1]) * 3.7 * np.median(np.abs(borrowed)))
            grain = np.cos(weight * np.pi / 2) * grain + np.sin(weight * np.pi / 2) * borrowed
            values = stored_as(smooth + grain + self._black, data.dtype)
            data[window] = np.where(weight > 0, values, data[window])
        return FilmCanvas(
            replace(self.scan, data=data), replace(self.sample, labels=(), ignored=())
        )

    def _elsewhere(self, window: Window, rng: np.random.Generator) -> Window:
        """A window of the same size, along the weld, and as far from this one as need be."""
        angle, size = self._angle(window), np.array([part.stop - part.start for part in window])
        start = np.array([part.start for part in window])
        step = np.array([math.sin(angle), math.cos(angle)]) * 1.2 * np.hypot(*size)
        ways = rng.permutation([1, -1])
        options = [
            np.clip(start + way * step, 0, self.scan.shape - size).astype(int) for way in ways
        ]
        y, x = max(options, key=lambda option: np.abs(option - start).sum())
        return slice(y, y + size[0]), slice(x, x + size[1])

    def sound_patch(self, like: Patch, rng: np.random.Generator) -> Patch | None:
        placed = self._place(like, rng)
        if placed is None:
            return None
        footprint = placed[1]
        return replace(self._lifted(footprint, self._under(footprint)), over_noise=0.0)

    def paste(self, patch: Patch, factor: float, rng: np.random.Generator) -> Placed | None:
        placed = self._place(patch, rng)
        if placed is None:
            return None
        signal, footprint = placed
        if self._bead is not None and patch.place[2] == -self._sign:
            signal = -signal
        weight = footprint.weight * np.float32(factor)
        smooth, grain = self._grain(footprint.window)
        # The flaw brings its own grain, so the grain that it lands on is turned down to match.
        values = smooth * (1 + weight * signal) + np.sqrt(1 - weight * weight) * grain
        data = self.scan.data.copy()
        data[footprint.window] = stored_as(values + self._black, data.dtype)
        return Placed(data, footprint.window[1].start, footprint.window[0].start, footprint.mask)

    def _place(self, patch: Patch, rng: np.random.Generator) -> tuple[np.ndarray, Footprint] | None:
        """As far in from the weld's toe as it was, and turned to lie along the weld as it did."""
        angle, inwards, _ = patch.place
        if self._bead is None or inwards < 0:
            middle = [(part.start + part.stop) / 2 for part in patch.footprint.window]
            y, x = middle + rng.uniform(-0.4, 0.4) * max(self.scan.shape) * np.array(
                [math.sin(angle), math.cos(angle)]
            )
        else:
            fitting = (np.abs(self._inwards - inwards) < 0.15) & self._bead
            # The metal under a patch is interpolated from both of its ends, so both must show.
            rim = (max(patch.signal.shape) // 2 + 24) // self._cell_px + 1
            inner = np.zeros_like(fitting)
            inner[rim:-rim, rim:-rim] = True
            fitting = fitting & inner if (fitting & inner).any() else fitting
            if not fitting.any():
                return None
            y, x = (rng.choice(np.argwhere(fitting)) + rng.random(2)) * self._cell_px
        y, x = int(y), int(x)
        if not (0 <= y < self.scan.shape[0] and 0 <= x < self.scan.shape[1]):
            return None
        here = self._frame((slice(y, y + 1), slice(x, x + 1)))
        turn, (width, height) = turning(
            patch.signal.shape, here, first=-angle, flip=rng.random() < 0.5
        )
        # Nearest neighbours, since interpolation would smooth the grain and mark the patch.
        signal, mask, weight = (
            cv2.warpAffine(part.astype(np.float32), turn, (width, height), flags=cv2.INTER_NEAREST)
            for part in (patch.signal, patch.footprint.mask, patch.footprint.weight)
        )
        top, left = y - height // 2, x - width // 2
        rows = slice(max(top, 0), min(top + height, self.scan.shape[0]))
        columns = slice(max(left, 0), min(left + width, self.scan.shape[1]))
        kept = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        if mask[kept].sum() < max(0.9 * mask.sum(), 1):
            return None
        return signal[kept], Footprint((rows, columns), mask[kept] > 0, weight[kept])


def turning(
    shape: tuple[int, ...], angle: float, *, first: float = 0.0, flip: bool = False
) -> tuple[np.ndarray, tuple[int, int]]:
    """The map that turns by `first`, flips x, then turns by `angle`; and the size that holds it."""
    one, two = (
        np.array([[math.cos(a), -math.sin(a)], [math.sin(a), math.cos(a)]]) for a in (first, angle)
    )
    linear = two @ np.diag([-1 if flip else 1, 1]) @ one
    size = np.ceil(np.abs(linear) @ shape[::-1]).astype(int)
    shift = (size - 1) / 2 - linear @ ((np.array(shape[::-1]) - 1) / 2)
    return np.c_[linear, shift], (int(size[0]), int(size[1]))
