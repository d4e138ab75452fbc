"""A sweep: the beams that one probe fires at each position, which are shown together.

It is a sectorial or a linear scan, the index lines of a raster, or a single beam.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from msgspec import Struct, structs

from weldlens.core.indication import Box, box_gap
from weldlens.core.results import IndicationResult, ScanResult, Span
from weldlens.physics.tracks import Track

_BEAM_NUMBER = re.compile(r" (beam|line) \d+$")
_SAME_REFLECTOR_MM = 2.0
"""Echoes of one indication that are closer than this share a frame. It is about a pulse's length."""


def named_sweeps(scans: Sequence[ScanResult]) -> dict[range, str]:
    """Which of a file's scans make up each sweep, and its name. Any other scan is by itself."""

    def key(index: int) -> object:
        scan = scans[index]
        if scan.technique.follows_one_beam and _BEAM_NUMBER.search(scan.name):
            return _BEAM_NUMBER.sub("", scan.name), scan.probe, scan.shape
        return index

    runs = (list(run) for _, run in groupby(range(len(scans)), key))
    names = {range(run[0], run[-1] + 1): _BEAM_NUMBER.sub("", scans[run[0]].name) for run in runs}
    counts = Counter(names.values())
    for indices, name in names.items():
        if counts[name] > 1 and (section := scans[indices.start].section):
            names[indices] = f"{name}, from the {'left' if section.towards > 0 else 'right'}"
    return names


class Reflector(Struct, frozen=True):
    """Where a sweep shows one reflector of an indication. A flaw may show on more than one leg."""

    number: int
    columns: Span
    offsets: Span
    depths: Span
    """Unfolded."""
    is_strongest: bool

    @property
    def plan_box(self) -> Box:
        return self.columns[0], self.offsets[0], self.columns[1], self.offsets[1]

    @property
    def section_box(self) -> Box:
        return self.offsets[0], self.depths[0], self.offsets[1], self.depths[1]


@dataclass(frozen=True)
class Sweep:
    indices: range
    """Of its beams, among the scans of their file."""
    tracks: list[Track]
    """One for each beam. There are none at all unless every beam has a place of its own."""

    @classmethod
    def of(cls, indices: range, tracks: Sequence[Track | None]) -> "Sweep":
        placed = [track for track in tracks if track]
        if not all(track.is_from_centreline for track in placed):
            placed = [_from_entry(track) for track in placed]
        # Beams that differ only along the weld would hide each other in the cross-section.
        ends = {(own.offset_mm[0], own.offset_mm[-1], own.unfolded_mm[-1]) for own in placed}
        is_shown = len(placed) == len(tracks) and (len(ends) > 1 or len(placed) == 1)
        return cls(indices, placed if is_shown else [])

    @property
    def is_from_centreline(self) -> bool:
        return all(track.is_from_centreline for track in self.tracks)

    def track(self, index: int) -> Track:
        return self.tracks[index - self.indices.start]

    @cached_property
    def box(self) -> Box:
        """The offsets and the unfolded depths that the beams reach, with their widths."""
        left = min(min(np.subtract(own.offset_mm, own.half_width_mm)) for own in self.tracks)
        right = max(max(np.add(own.offset_mm, own.half_width_mm)) for own in self.tracks)
        top = min(min(track.unfolded_mm) for track in self.tracks)
        bottom = max(max(track.unfolded_mm) for track in self.tracks)
        return float(left), top, float(right), max(bottom, top + 1)

    def reflectors(self, index: int, found: IndicationResult) -> list[Reflector]:
        """Of an indication that is listed in scan `index`, which may be of another sweep."""
        echoes = [(index, found.box), *((view.scan, view.box) for view in found.views)]
        echoes = [(scan, box) for scan, box in echoes if scan in self.indices and self.tracks]
        boxes: list[Box] = []
        for scan, box in echoes:
            boxes = _joined([*boxes, self._section_box(scan, box)])
        columns = (echoes[0][1][0], echoes[0][1][2]) if echoes else (0, 0)
        return [
            Reflector(found.number, columns, (left, right), (top, bottom), is_strongest=order == 0)
            for order, (left, top, right, bottom) in enumerate(boxes)
        ]

    def _section_box(self, index: int, box: Box) -> Box:
        track, rows = self.track(index), np.linspace(box[1], box[3], 9) - 0.5
        offsets, depths = track.at(rows, track.offset_mm), track.at(rows, track.unfolded_mm)
        return float(offsets.min()), float(depths.min()), float(offsets.max()), float(depths.max())


def _from_entry(track: Track) -> Track:
    entry_mm = track.offset_mm[0] if track.is_from_centreline else 0
    offsets = [offset - entry_mm for offset in track.offset_mm]
    return structs.replace(track, offset_mm=offsets, is_from_centreline=False)


def _joined(boxes: list[Box]) -> list[Box]:
    """With the last box joined to the earliest one that is near it, and so on."""
    *others, last = boxes
    for place, other in enumerate(others):
        if box_gap(other, last) < _SAME_REFLECTOR_MM:
            left, top = min(other[0], last[0]), min(other[1], last[1])
            others[place] = left, top, max(other[2], last[2]), max(other[3], last[3])
            return _joined(others[: place + 1]) + others[place + 1 :]
    return boxes
