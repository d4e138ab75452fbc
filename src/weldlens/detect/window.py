"""The window classifier of Koskinen et al. as a detector, slid along the weld one step at a time."""

import cv2
import numpy as np

from weldlens.core.card import Gate
from weldlens.core.indication import Findings, Gap, Indication
from weldlens.core.scan import Scan
from weldlens.detect.model import Model
from weldlens.detect.regions import components
from weldlens.physics.ascan import signal

ROWS, COLUMNS = 112, 48
_CHUNK = 1024
_CANDIDATE = 0.1
_EDGE_COLUMNS = COLUMNS // 2


def pooled(scan: Scan, gate: Gate, margin: int = 0) -> np.ndarray:
    """Rectified, gated, max-pooled and standardised, with half a window of padding at each end.

    The mean and spread are the whole scan's, not a window's, so that windows can share work.
    `margin` adds that many rows above and below the gate, for jitter in training.
    """
    first, stop = gate.start - margin * gate.pool, gate.start + (ROWS + margin) * gate.pool
    level = np.abs(signal(scan)[max(first, 0) : stop])
    above = max(-first, 0)
    level = np.pad(level, ((above, stop - first - above - len(level)), (0, 0)))
    level = level.reshape(-1, gate.pool, scan.shape[1]).max(axis=1)
    inside = level[margin : margin + ROWS, scan.valid_columns]
    level = (level - inside.mean()) / (inside.std() or 1)
    return np.pad(level, ((0, 0), (_EDGE_COLUMNS, _EDGE_COLUMNS - 1)), "symmetric")


class WindowClassifier(Model):
    def line(self, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
        """For the window centred on each column: its flaw probability and class logits."""
        assert self.card.gate is not None
        level = pooled(scan, self.card.gate)
        parts = [
            self.network(np.ascontiguousarray(level[None, :, x : x + _CHUNK + COLUMNS - 1]))[:2]
            for x in range(0, scan.shape[1], _CHUNK)
        ]
        flaw, classes = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        return flaw[0, 0, 0] * scan.valid_columns, classes[0, :, 0]

    def search(self, scan: Scan) -> Findings:
        """Each run of windows that score, as the paper's highlighted centre lines."""
        gate, (rows, columns) = self.card.gate, scan.shape
        assert gate is not None
        if gate.start >= rows:
            return Findings(unassessed=f"The model's gate starts at row {gate.start} of {rows}.")
        stop = min(gate.start + ROWS * gate.pool, rows)
        flaw, classes = self.line(scan)
        # Scores flicker as a flaw enters or leaves the window; flaws this close cannot be told apart.
        above = np.pad(flaw >= self.threshold, COLUMNS)[None].view(np.uint8)
        called = cv2.morphologyEx(above, cv2.MORPH_CLOSE, np.ones((1, _EDGE_COLUMNS + 1), np.uint8))
        runs = [(x, run.size) for x, _, run in components(called[:, COLUMNS:-COLUMNS])]
        weak = [(x, run.size) for x, _, run in components((flaw >= _CANDIDATE)[None])]
        runs += [(x, size) for x, size in weak if flaw[x : x + size].max() < self.threshold]
        found = []
        for x, size in runs:
            name = self.classes[int((classes[:, x : x + size] @ flaw[x : x + size]).argmax())]
            mask = np.ones((stop - gate.start, size), bool)
            score = float(flaw[x : x + size].max())
            found.append(Indication(name, score, x, gate.start, mask, outlined=False))
        outside = [(0, 0, columns, gate.start), (0, stop, columns, rows)]
        return Findings(
            found, gaps=[Gap(box, "outside the gate") for box in outside if box[3] > box[1]]
        )
