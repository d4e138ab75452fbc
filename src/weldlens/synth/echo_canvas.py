"""Virtual flaws in ultrasound. RF adds as it is; an envelope adds in power.

A lifted flaw brings its own grain noise, so the noise that it lands on is turned down to match.
Otherwise every implant would be a noisy patch, which a network learns sooner than a flaw.
"""

from dataclasses import replace

import cv2
import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.masks import bidirectional, pixel_box, sound_columns
from weldlens.core.scan import Scan
from weldlens.physics.ascan import is_rectified, zero_level
from weldlens.physics.landmarks import find_landmarks
from weldlens.synth.patches import Footprint, Patch, Placed, Window, stored_as
from weldlens.synth.shadows import Shadow

_FRINGE = (2, 4)
_FEWEST_SOUND_COLUMNS = 8


class EchoCanvas:
    visible_over_noise = 3.0

    def __init__(self, scan: Scan, sample: Sample) -> None:
        self.scan, self.sample = scan, sample
        self._rectified, self._zero = is_rectified(scan), np.float32(zero_level(scan))
        self._values = scan.data - self._zero
        start, stop = sound_columns(sample.not_sound, scan.valid_columns, 2 * _FRINGE[1])
        self._sound = (start, stop) if stop - start >= _FEWEST_SOUND_COLUMNS else None
        rows = len(scan.data)
        self._top, self._bottom, self._period = 0.0, float(rows), 0.0
        self._marks = find_landmarks(scan) if scan.technique.has_lateral_wave else None
        if marks := self._marks:
            self._top, self._period = marks.lateral.row, marks.period
            self._bottom = marks.back_wall.row if marks.back_wall else rows
        self._steady = self._steady_echoes()
        rest = np.abs(self._values - self._steady)[int(self._top) : int(self._bottom)]
        self._noise = 1.48 * float(np.median(rest)) or float(rest.mean()) or 1.0

    def _steady_echoes(self) -> np.ndarray:
        """One A-scan of what repeats along the weld. An envelope is not split, so it has none."""
        if self._rectified:
            return np.zeros((len(self._values), 1), np.float32)
        if self._sound:
            return np.median(self._values[:, slice(*self._sound)], axis=1, keepdims=True)
        # The flaw runs nearly the whole length. The ends show least of it, and its rows have none.
        steady = np.median(self._values[:, np.r_[0:3, -3:0] % self.scan.shape[1]], axis=1)[:, None]
        for _, y0, _, y1 in map(pixel_box, self.sample.not_sound):
            rows = np.arange(y0, y1)
            steady[rows[~self._on_landmark(rows)]] = 0
        return steady

    def _on_landmark(self, rows: np.ndarray, cycles: float = 1.2) -> np.ndarray:
        return np.minimum(rows - self._top, self._bottom - rows) < cycles * self._period

    def lift(self, label: Label) -> Patch:
        footprint = Footprint.of(label, self.scan.data, _FRINGE)
        rows, columns = footprint.window
        signal = self._residual(footprint.window)
        _, y0, _, y1 = pixel_box(label)
        # A flaw open to a surface keeps its time from that surface's echo. Any other may move.
        if not self._period:
            anchor, offset = 0, rows.start / len(self._values)
        elif y0 < self._top + 0.3 * self._period:
            anchor, offset = 1, rows.start - self._top
        elif y1 > self._bottom - 2 * self._period:
            anchor, offset = 2, rows.start - self._bottom
        else:
            anchor, offset = 3, 0
        cut = columns.start == 0 and footprint.mask[:, 0].any()
        cut_right = columns.stop == self.scan.shape[1] and footprint.mask[:, -1].any()
        peak = float(np.abs(signal[footprint.mask]).max())
        place = anchor, offset, bool(cut), bool(cut_right)
        return Patch(signal, footprint, peak, place, self._shadow(columns, anchor))

    def _shadow(self, columns: slice, anchor: float) -> Shadow | None:
        if self._marks is None:
            return None
        # Where a flaw runs nearly the whole length, the ends show least of it.
        ends = np.r_[0:3, -3:0] % self.scan.shape[1]
        sound = np.arange(*self._sound) if self._sound else ends
        return Shadow.of(self._marks, columns, sound, is_on_lateral_wave=anchor == 1)

    def _residual(self, window: Window) -> np.ndarray:
        return (self._values[window] - self._steady[window[0]]) / np.float32(self._noise)

    def _mixed(self, window: Window, signal: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """The window with `weight` of `signal` in it, at the same noise power as before."""
        own, kept = self._residual(window), 1 - weight * weight
        if self._rectified:
            mixed = np.sqrt(kept * own * own + (weight * signal) ** 2)
        else:
            mixed = np.sqrt(kept) * own + weight * signal
        return mixed * np.float32(self._noise) + self._steady[window[0]] + self._zero

    def cleaned(self, rng: np.random.Generator) -> "EchoCanvas":
        if not self.sample.not_sound:
            return self
        rows, columns = self.scan.shape
        weight = np.zeros((rows, columns), np.float32)
        # A landmark's whole pulse is replaced, or what is left of its fringe would look like a tip.
        landmarks = self._on_landmark(np.arange(rows), 2) if self._period else np.zeros(rows, bool)
        landmarks |= np.arange(rows) > self._bottom
        for label in self.sample.not_sound:
            # A flaw's arcs and ringing run past its label, and it shadows the lateral wave or the back wall.
            fringe = max(4, round(self._period)), 2 * _FRINGE[1]
            wide = Footprint.of(label, self.scan.data, fringe)
            weight[wide.window] = np.maximum(weight[wide.window], wide.weight)
            shadow = np.outer(landmarks, wide.weight.max(axis=0)).astype(np.float32)
            np.maximum(
                weight[:, wide.window[1]], cv2.blur(shadow, (1, 5)), out=weight[:, wide.window[1]]
            )
        everything = (slice(0, rows), slice(0, columns))
        # Linearly, not in power: near the mirror the donor is this very noise, and would add up.
        own = self._residual(everything)
        blend = own + weight * (self._donor(weight, rng) - own)
        values = self._mixed(everything, blend, np.ones_like(weight))
        data = stored_as(values, self.scan.data.dtype).astype(self.scan.data.dtype)
        return EchoCanvas(
            replace(self.scan, data=data), replace(self.sample, labels=(), ignored=())
        )

    def _donor(self, weight: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Sound residual for every sample: from sound columns, or failing those, sound rows."""
        rows, columns = self.scan.shape
        residual = self._residual((slice(0, rows), slice(0, columns)))
        if self._sound:
            start, stop = self._sound
            return residual[:, start + bidirectional(stop - start, np.arange(columns) - start)]
        quiet = np.flatnonzero(~weight.any(axis=1))
        quiet = quiet[(quiet > self._top) & (quiet < self._bottom)]
        if not len(quiet):
            return rng.standard_normal(residual.shape, np.float32)
        return residual[quiet.take(np.arange(rows), mode="wrap"), ::-1]

    def sound_patch(self, like: Patch, rng: np.random.Generator) -> Patch | None:
        window = self._place(like, like.place[2:], rng)
        if window is None:
            return None
        shadow = self._shadow(window[1], like.place[0])
        return replace(like, signal=self._residual(window), over_noise=0.0, shadow=shadow)

    def paste(self, patch: Patch, factor: float, rng: np.random.Generator) -> Placed | None:
        way = 1 if rng.random() < 0.5 else -1
        window = self._place(patch, patch.place[2:][::way], rng)
        if window is None:
            return None
        weight = patch.footprint.weight[:, ::way] * np.float32(factor)
        rows, columns = window
        values = self._values[:, columns] + self._zero
        values[rows] = self._mixed(window, patch.signal[:, ::way], weight)
        if patch.shadow and self._marks:
            change = patch.shadow.change(
                self._values[:, columns], self._marks, weight.max(axis=0), way
            )
            # Where the flaw lies on the landmark, its own signal holds the shadow already.
            change[rows] *= 1 - patch.footprint.weight[:, ::way]
            values += change
        data = self.scan.data.copy()
        data[:, columns] = stored_as(values, data.dtype)
        return Placed(data, window[1].start, window[0].start, patch.footprint.mask[:, ::way])

    def _place(
        self, patch: Patch, cut: tuple[float, ...], rng: np.random.Generator
    ) -> Window | None:
        (anchor, offset, *_), (height, width) = patch.place, patch.signal.shape
        rows, columns = self.scan.shape
        first, last = self._top + 0.3 * self._period, self._bottom - self._period - height
        y = round(
            (
                offset * rows + rng.integers(-2, 3),
                self._top + offset,
                self._bottom + offset,
                first + rng.random() * max(last - first, 0),
            )[int(anchor)]
        )
        room = columns - width
        fits = 0 <= y <= rows - height and room >= 0 and not (all(cut) and room)
        if not fits or bool(anchor) != bool(self._period):
            return None
        # A flaw that its scan's end cut off stays at an end.
        x = 0 if cut[0] else room if cut[1] else int(rng.integers(room + 1))
        return (
            (slice(y, y + height), slice(x, x + width))
            if self.scan.valid_columns[x : x + width].all()
            else None
        )
