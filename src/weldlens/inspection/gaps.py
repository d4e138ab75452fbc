"""The parts of a scan that were not inspected, and scans that cannot be."""

import numpy as np

from weldlens.core.indication import Gap
from weldlens.core.scan import Scan
from weldlens.detect.regions import components

_SMALLEST_SIDE = 8


def unusable(scan: Scan) -> str | None:
    """Why no detector can say anything of this scan."""
    if not scan.valid_columns.any():
        return "No position holds data."
    if scan.shape[0] < _SMALLEST_SIDE or (
        scan.technique.is_radiography and scan.shape[1] < _SMALLEST_SIDE
    ):
        return f"The scan is only {scan.shape[1]} × {scan.shape[0]} samples."
    data = scan.data if scan.valid is None else scan.data[:, scan.valid]
    if np.ptp(data[::7, ::7]) == 0 and data.min() == data.max():
        return "The scan is blank: every sample has the same value."
    return None


def gaps(scan: Scan) -> list[Gap]:
    found = [
        Gap((x, 0, x + mask.shape[1], scan.shape[0]), "no data")
        for x, _, mask in components(~scan.valid_columns[None])
    ]
    if scan.missing is not None:
        found += [
            Gap((x, y, x + mask.shape[1], y + mask.shape[0]), "no data")
            for x, y, mask in components(scan.missing & scan.valid_columns)
            if mask.size >= _SMALLEST_SIDE**2
        ]
    return sorted(found, key=lambda gap: gap.box)
