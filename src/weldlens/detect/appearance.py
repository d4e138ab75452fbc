"""A few numbers for how a scan looks, by which a model notices one unlike all that it learnt from."""

import cv2
import numpy as np

from weldlens.core.scan import Scan
from weldlens.physics.noise import scan_noise

_MARGINS = {
    "large-scale contrast": 2.0,
    "clutter": 1.75,
    "grain size down the scan": 0.6,
    "grain size along the scan": 0.8,
    "grain direction": 1.25,
}
"""How far beyond the training range each may lie, in doublings."""
_MOST_SCANS = 200


def appearance(scan: Scan) -> dict[str, float]:
    """Base-2 logarithms of ratios, so that bit depth, gain and polarity change nothing."""
    data, noise = scan.data if scan.valid is None else scan.data[:, scan.valid], scan_noise(scan)
    some = data[:: len(data) // 256 + 1, :: data.shape[1] // 256 + 1].astype(np.float32)
    small = cv2.resize(some, (32, 32), interpolation=cv2.INTER_AREA)
    rough = np.abs(small - cv2.GaussianBlur(small, (0, 0), 1.0))
    (down, far_down), (along, far_along) = (_steps(view) for view in (data.T, data))
    ratios = (
        small.std() / noise,
        rough.mean() / noise,
        far_down / down,
        far_along / along,
        down / along,
    )
    return dict(zip(_MARGINS, np.log2(np.maximum(ratios, 1e-3)).tolist(), strict=True))


def _steps(data: np.ndarray) -> tuple[float, float]:
    """The mean change along rows, over one pixel and over three."""
    lines = data[:: len(data) // 24 + 1].astype(np.float32)
    near, far = (
        float(np.abs(lines[:, lag:] - lines[:, :-lag]).mean()) if lines.shape[1] > lag else 0
        for lag in (1, 3)
    )
    return near or 1e-9, far or 1e-9


def usual_appearance(scans: list[Scan]) -> dict[str, tuple[float, float]]:
    rows = [
        appearance(scan)
        for scan in scans[:: len(scans) // _MOST_SCANS + 1]
        if scan.valid_columns.any()
    ]
    return {
        name: (round(min(row[name] for row in rows), 2), round(max(row[name] for row in rows), 2))
        for name in _MARGINS
        if rows
    }


def unlike(scan: Scan, usual: dict[str, tuple[float, float]]) -> str | None:
    """Why a model whose training scans looked like `usual` cannot be trusted with this one."""
    if not usual:
        return None
    for name, value in appearance(scan).items():
        low, high = usual.get(name, (value, value))
        if (beyond := max(low - value, value - high)) > _MARGINS[name]:
            how = f"{2**beyond:.1f} times {'below' if value < low else 'above'}"
            return f"The scan is unlike those that the model learnt from: its {name} is {how} their range."
    return None
