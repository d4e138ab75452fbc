"""The colours of amplitudes, on the screen and on paper."""

from dataclasses import dataclass

import numpy as np

from weldlens.core.scan import Scan

_AMPLITUDE_STOPS = {
    0.0: (255, 255, 255),
    0.08: (200, 225, 250),
    0.2: (90, 150, 225),
    0.32: (15, 45, 150),
    0.46: (20, 150, 110),
    0.62: (235, 225, 40),
    0.8: (235, 125, 25),
    1.0: (185, 15, 20),
}
"""By share of the screen's height: the order of colours that phased-array instruments use."""
_GREY_STOPS = {0.0: (0, 0, 0), 1.0: (255, 255, 255)}
_COLOUR_COUNT = 256
NO_DATA = (205, 209, 215)


@dataclass(frozen=True)
class Palette:
    colours: np.ndarray
    """Red, green and blue, from the lowest amplitude to the highest."""
    is_signed: bool
    """Zero is in the middle. Otherwise it is at the start, and a signal is shown rectified."""

    @classmethod
    def of(cls, scan: Scan) -> "Palette":
        """TOFD is read by its phase, so it is grey."""
        is_signed = scan.technique.has_lateral_wave
        stops = _GREY_STOPS if is_signed else _AMPLITUDE_STOPS
        shares, channels = np.linspace(0, 1, _COLOUR_COUNT), np.transpose(list(stops.values()))
        colours = np.stack([np.interp(shares, list(stops), own) for own in channels], axis=1)
        return cls(np.rint(colours).astype(np.uint8), is_signed)

    def paint(self, values: np.ndarray, full_scale: float) -> np.ndarray:
        shares = np.nan_to_num(values) / full_scale
        shares = (shares + 1) / 2 if self.is_signed else np.abs(shares)
        pixels = self.colours[np.rint(shares.clip(0, 1) * (_COLOUR_COUNT - 1)).astype(int)]
        pixels[np.isnan(values)] = NO_DATA
        return pixels
