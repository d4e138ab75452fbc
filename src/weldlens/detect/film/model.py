"""The two networks of a film model as one detector."""

from dataclasses import replace

import numpy as np

from weldlens.core.card import FilmReading
from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Findings, Indication
from weldlens.core.scan import Scan
from weldlens.detect.film import strip, thumbnail
from weldlens.detect.film.joining import clustered_pores, joined_lines
from weldlens.detect.film.layout import read_layout
from weldlens.detect.film.outlines import indication_of
from weldlens.detect.film.traces import traces_of
from weldlens.detect.film.weld_maps import WeldMaps, read_weld, strip_of
from weldlens.detect.model import Model

# One graph holds both networks, so that one file and one hash cover all that decides a result.
# The network that is not asked is given the smallest input that it takes.
NO_THUMBNAIL = np.zeros((2, 3, thumbnail.SIDE_MULTIPLE, thumbnail.SIDE_MULTIPLE), np.float32)
NO_DETAIL = np.zeros((1, 1, strip.SIDE_MULTIPLE, strip.SIDE_MULTIPLE), np.float32)
NO_CONTEXT = np.zeros(
    (1, 4, strip.SIDE_MULTIPLE // strip.CELL, strip.SIDE_MULTIPLE // strip.CELL), np.float32
)
_SAME_FLAW = 0.3
"""Two welds' calls are of one flaw if this share of the smaller lies in the larger."""


class FilmModel(Model):
    """It needs no resampling or inverting first: it works out each film's scale and polarity."""

    @property
    def reading(self) -> FilmReading:
        assert self.card.film is not None
        return self.card.film

    def as_learnt(self, scan: Scan) -> Scan:
        return scan

    def layout(self, scan: Scan) -> FilmLayout:
        key = (self.name, FilmLayout)
        if key not in scan.worked_out:
            scan.worked_out[key] = read_layout(scan.data, self._scene_network)
        return scan.worked_out[key]

    def search(self, scan: Scan) -> Findings:
        layout = self.layout(scan)
        if not layout.is_transposed:
            return self._search(scan, layout)
        # Rounding differs between rows and columns, so a film is always read the same way round.
        missing = None if scan.missing is None else scan.missing.T
        turned = replace(
            scan, data=scan.data.T, rows=scan.columns, columns=scan.rows, missing=missing
        )
        findings = self._search(turned, layout.transposed())
        found = [
            replace(call, x=call.y, y=call.x, mask=call.mask.T.copy())
            for call in findings.indications
        ]
        return replace(findings, indications=found, layout=layout)

    def _search(self, scan: Scan, layout: FilmLayout) -> Findings:
        strips = [strip_of(scan, weld, self.reading) for weld in layout.welds]
        found: list[Indication] = []
        for own in strips:
            maps = read_weld(scan, layout, own, self.flaw_network)
            found = _without_repeats(found, self._indications(scan, layout, maps), self.threshold)
        widths = [own.rows * own.step for own in strips]
        return Findings(found, layout=layout, inspected_widths_px=widths)

    def _indications(self, scan: Scan, layout: FilmLayout, maps: WeldMaps) -> list[Indication]:
        traces = traces_of(maps, self.classes, self.card.outlining, self.reading, self.threshold)
        traces = joined_lines(traces, self.classes, self.threshold)
        if self.reading.groups_pores:
            traces = clustered_pores(traces, self.threshold)
        found = []
        for trace in traces:
            refine = self.reading.refines and trace.score >= self.threshold
            found.append(
                indication_of(
                    trace, maps.strip, scan, layout.sign, classes=self.classes, refine=refine
                )
            )
        return [indication for indication in found if indication]

    def flaw_network(
        self, detail: np.ndarray, context: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        flaw, classes, _ = self.network(NO_THUMBNAIL, detail[None], context[None])
        return flaw[0, 0], classes[0]

    def _scene_network(self, thumbnails: np.ndarray) -> np.ndarray:
        return self.network(thumbnails, NO_DETAIL, NO_CONTEXT)[2]


def _without_repeats(
    earlier: list[Indication], later: list[Indication], threshold: float
) -> list[Indication]:
    """Where two welds meet, both see a flaw. The larger call is kept."""

    def rank(found: Indication) -> tuple[bool, int]:
        return found.score >= threshold, int(np.count_nonzero(found.mask))

    repeats = {
        id(min(one, other, key=rank))
        for one in earlier
        for other in later
        if _shared(one, other) > _SAME_FLAW
    }
    return [found for found in earlier + later if id(found) not in repeats]


def _shared(one: Indication, other: Indication) -> float:
    left, top = max(one.x, other.x), max(one.y, other.y)
    right, bottom = min(one.box[2], other.box[2]), min(one.box[3], other.box[3])
    if left >= right or top >= bottom:
        return 0.0
    first, second = (
        found.mask[top - found.y : bottom - found.y, left - found.x : right - found.x]
        for found in (one, other)
    )
    return np.count_nonzero(first & second) / min(
        np.count_nonzero(one.mask), np.count_nonzero(other.mask)
    )
