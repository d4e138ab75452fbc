"""What a DICOM header says of one frame: its numbers, and the scale that follows from them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom import Dataset

from weldlens.formats.scales import pixel_scale

_UNCORRECTED_SPACINGS = {
    "ImagerPixelSpacing": ("DICOM imager pixel spacing", "at the detector"),
    "NominalScannedPixelSpacing": ("DICOM scanned pixel spacing", "on the film"),
    "ImagePlanePixelSpacing": ("DICOM image plane pixel spacing", "at the detector"),
}
_SAME_SPACING = 1e-3
"""As a share. Writers round one and the same spacing to different numbers of digits."""
_SAME_MAGNIFICATION = 0.02
"""As a share. The factor is an estimate, often written to two or three digits."""


@dataclass(frozen=True)
class FrameFacts:
    """The data sets that describe a frame, the most particular first."""

    places: list[Dataset]

    @classmethod
    def of(cls, header: Dataset, index: int) -> "FrameFacts":
        """The frame's functional groups, the shared ones (PS3.3 C.7.6.16), and then the header."""
        groups = [
            *list(header.get("PerFrameFunctionalGroupsSequence") or [])[index : index + 1],
            *(header.get("SharedFunctionalGroupsSequence") or []),
        ]
        macros = [
            item for group in groups for macro in group if macro.VR == "SQ" for item in macro.value
        ]
        return cls([*macros, header])

    def values(self, keyword: str) -> list[Any]:
        for place in self.places:
            if keyword in place and not place[keyword].is_empty:
                element = place[keyword]
                return list(element.value) if element.VM > 1 else [element.value]
        return []

    def sizes(self, keyword: str) -> list[float]:
        """Empty unless all are numbers above 0. A spoilt size does not spoil the image."""
        try:
            numbers = [float(value) for value in self.values(keyword)]
        except (TypeError, ValueError):
            return []
        return numbers if all(0 < number < math.inf for number in numbers) else []

    def pair(self, keyword: str) -> np.ndarray | None:
        """Between rows, and between columns. Some writers give one value for both."""
        numbers = self.sizes(keyword)
        return np.resize(numbers, 2) if len(numbers) in (1, 2) else None


def dicom_scale(frame: FrameFacts) -> dict[str, Any]:
    """The `Scan` fields for a pixel's size at the part, as nearly as the file gives it."""
    spacing = frame.pair("PixelSpacing")
    uncorrected = [
        (pair, *wording)
        for keyword, wording in _UNCORRECTED_SPACINGS.items()
        if (pair := frame.pair(keyword)) is not None
    ]
    magnification, note = _magnification(frame)
    if spacing is not None:
        # PS3.3 10.7.1.1: a Pixel Spacing that only repeats one of those has not been corrected.
        repeats = any(np.allclose(spacing, pair, rtol=_SAME_SPACING) for pair, *_ in uncorrected)
        is_calibrated = bool(frame.values("PixelSpacingCalibrationType"))
        if is_calibrated or not repeats:
            note = None
            if magnification and magnification > 1 and not (is_calibrated or uncorrected):
                note = (
                    f"The file gives a magnification of {magnification:.3g}, and does not say "
                    "whether its pixel spacing allows for it. If not, sizes are too large."
                )
            return pixel_scale(spacing[1], spacing[0], "DICOM pixel spacing", note)
    if (spacing := frame.pair("ObjectPixelSpacingInCenterOfBeam")) is not None:
        return pixel_scale(spacing[1], spacing[0], "DICOM object pixel spacing")
    if uncorrected:
        spacing, source, place = uncorrected[0]
    elif (spacing := frame.pair("DetectorElementSpacing")) is not None:
        if (binning := frame.pair("DetectorBinning")) is not None:
            spacing = spacing * binning
        source, place = "DICOM detector element spacing", "at the detector"
        note = f"The scale is the detector's, and is wrong if the image was resized. {note or ''}"
        note = note.strip()
    else:
        return {}
    if magnification:
        spacing = spacing / magnification
        place = f"divided by a magnification of {magnification:.3g}"
    return pixel_scale(spacing[1], spacing[0], f"{source} ({place})", note)


def _magnification(frame: FrameFacts) -> tuple[float | None, str | None]:
    """The stated factor, or else the ratio of the distances; and a note if the two disagree."""
    factors = frame.sizes("EstimatedRadiographicMagnificationFactor")[:1]
    to_detector = frame.sizes("DistanceSourceToDetector")
    to_part = frame.sizes("DistanceSourceToPatient") or frame.sizes("DistanceSourceToIsocenter")
    if to_detector and to_part:
        factors.append(to_detector[0] / to_part[0])
    # The part cannot lie behind the detector.
    factors = [factor for factor in factors if factor >= 1]
    if not factors:
        return None, None
    if math.isclose(factors[0], factors[-1], rel_tol=_SAME_MAGNIFICATION):
        return factors[0], None
    return factors[0], (
        f"The file states a magnification of {factors[0]:.3g}, which was used, "
        f"but its distances give {factors[1]:.3g}."
    )
