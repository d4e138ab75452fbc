"""Stored results are drawn on scans that are read again, perhaps by a later version."""

import math

from weldlens.core.errors import WeldlensError
from weldlens.core.results import ScanResult
from weldlens.core.scan import Scan

_REMEDY = (
    "An earlier version of weldlens divided this file into other scans. "
    "Inspect it again to see its pictures."
)


class ReadDifferentlyError(WeldlensError):
    """The boxes of a result would be drawn on other samples than those that they were found in."""

    def __init__(self, message: str = _REMEDY) -> None:
        super().__init__(message)


def as_inspected(scan: Scan | None, result: ScanResult) -> Scan:
    """The scan, if it is the one that the result describes. None is a scan that the file lacks."""
    if scan is not None and (scan.name, scan.shape) == (result.name, result.shape):
        before, now = result.axes.columns, scan.columns
        if not (before and now and result.scale_source == "encoder"):
            return scan
        if (
            math.isclose(before.step, now.step, rel_tol=1e-4)
            and abs(before.start - now.start) < 0.01
        ):
            return scan
    raise ReadDifferentlyError
