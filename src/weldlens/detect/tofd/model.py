"""A network that reads a TOFD scan between its landmarks, as a detector."""

from dataclasses import replace

import numpy as np

from weldlens.core.card import TofdReading
from weldlens.core.indication import Findings, box_gap
from weldlens.core.scan import Scan
from weldlens.detect.segmenter import CLASS_STRIDE, FlawMap, Segmenter
from weldlens.detect.tofd.echoes import missing_landmark, plain_echoes
from weldlens.detect.tofd.strip import SIDE_MULTIPLE, TofdStrip, network_input
from weldlens.physics.landmarks import find_landmarks

CLASS_CELL = 4
"""The samples of a strip, each way, to a cell of the network's class map."""
_PIECE_COLUMNS, _RIM_COLUMNS = 2048, 96
_PLAIN_NOTE = "The network did not call it, but it stands far above the noise."


class TofdModel(Segmenter):
    """It needs no resampling first: it measures each scan's pulse and grain for itself."""

    @property
    def reading(self) -> TofdReading:
        assert self.card.tofd is not None
        return self.card.tofd

    def search(self, scan: Scan) -> Findings:
        found = self.indications(self.flaw_map(scan))
        calls = [call for call in found if call.score >= self.threshold]
        # A check that needs no learning: so strong an echo is listed whatever the network says.
        found += [
            replace(echo, score=max(echo.score, self.threshold), note=_PLAIN_NOTE)
            for echo in plain_echoes(scan)
            if all(box_gap(echo.box, call.box) > 0 for call in calls)
        ]
        return Findings(found, missing_landmark(scan))

    def flaw_map(self, scan: Scan) -> FlawMap:
        flaw = np.zeros(scan.shape, np.uint8)
        rows, columns = (np.arange(0, side, CLASS_STRIDE) for side in scan.shape)
        if (marks := find_landmarks(scan)) is None:
            return FlawMap(flaw, np.zeros((len(self.classes), len(rows), len(columns))))
        strip = TofdStrip.of(scan, marks, self.reading)
        probability, logits = self._read(network_input(scan, marks, strip))
        top = max(int(strip.rows[0] + strip.lag.min()), 0)
        band = flaw[top : int(strip.rows[-1] + strip.lag.max()) + 1]
        band[:] = 255 * strip.on_scan(probability, top + np.arange(len(band)), slice(None))
        cells = slice(None, None, CLASS_STRIDE)
        classes = [strip.on_scan(own, rows + CLASS_STRIDE / 2, cells) for own in logits]
        return FlawMap(flaw * scan.valid_columns, np.stack(classes))

    def _read(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A long strip is read in overlapping pieces, so that the network's memory stays small."""
        _, rows, columns = inputs.shape
        inputs = np.pad(inputs, ((0, 0), (0, -rows % SIDE_MULTIPLE), (0, -columns % SIDE_MULTIPLE)))
        flaws, classes = [], []
        for start in range(0, columns, _PIECE_COLUMNS):
            first, stop = max(start - _RIM_COLUMNS, 0), min(start + _PIECE_COLUMNS, columns)
            piece = inputs[None, :, :, first : start + _PIECE_COLUMNS + _RIM_COLUMNS]
            flaw, logits = self.network(np.ascontiguousarray(piece))
            logits = logits.repeat(CLASS_CELL, axis=2).repeat(CLASS_CELL, axis=3)
            flaws.append(flaw[0, 0, :rows, start - first : stop - first])
            classes.append(logits[0, :, :rows, start - first : stop - first])
        return np.hstack(flaws), np.concatenate(classes, axis=2)
