"""One simulated radiograph, with all that is true of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from weldlens.synth.films import blemishes, markers
from weldlens.synth.films.beads import BeadStyle, draw_bead
from weldlens.synth.films.cutting import Cutting, cut_flaws
from weldlens.synth.films.exposure import Medium, add_grain, record
from weldlens.synth.films.fields import Random, blurred, log_uniform
from weldlens.synth.films.parts import Course, Part, draw_part

_MARKER_CLEARANCE_PX = 25
"""2 mm at 80 µm. A careful radiographer keeps markers off the toes as well as off the bead."""


@dataclass(frozen=True)
class FilmSetup:
    """What is radiographed, and how. Whatever it leaves open is drawn at random."""

    shape: tuple[int, int]
    bead: BeadStyle
    medium: Medium
    layout: str = "plate"
    angle: float = 0.0
    """Of the weld, in radians from the rows."""
    off_centre: float = 0.7
    """How far towards the picture's edge the weld may lie, from 0 to 1."""
    zoom: float = 1.0
    """Pixels to each 80 µm. It sets the size of flaws, wires and blemishes."""
    grain: float = 1.0
    """The noise of one pixel, in grains. A thumbnail has far less than 1."""
    markers: int = 0
    marker_px: float = 100.0
    markers_may_hide: bool = True
    wires: bool = False
    wire_contrast: tuple[float, float] = (3, 30)
    """The range of that of the thickest wire, in grains."""
    borders: int = 0
    widest_border: float = 0.08
    blemished: bool = True
    contrast: tuple[float, float] | None = None
    apart_px: int = 0
    """These two are as in `Cutting`."""


@dataclass(frozen=True)
class SimulatedFilm:
    picture: np.ndarray
    kinds: list[str]
    numbers: np.ndarray
    """At each pixel of a flaw, its place in `kinds` plus one; 0 in sound metal."""
    courses: list[Course]
    weld: np.ndarray
    """The mask of the beads, from toe to toe."""
    hidden: np.ndarray
    """The mask of the markers and the ink."""
    outside: np.ndarray
    """The mask of the borders, and of the air beside a pipe."""


def shoot(rng: Random, setup: FilmSetup, kinds: Sequence[str]) -> SimulatedFilm:
    """A radiograph with a flaw of each of `kinds`, as far as there is room for them."""
    style, medium = setup.bead, setup.medium
    part = draw_part(
        rng,
        setup.layout,
        setup.shape,
        width_px=style.width_px,
        angle=setup.angle,
        off_centre=setup.off_centre,
    )
    metal, numbers, weld = _weld_metal(rng, setup, part, list(kinds))
    # A ground weld has no height, and the rest of its film has the usual contrast.
    contrast = max(style.height, log_uniform(rng, 8, 30))
    metal += part.thickness * contrast
    if setup.blemished:
        metal += blemishes.surface(rng, setup.shape, setup.zoom) * (
            1 - blurred(weld.astype(np.float32), 2)
        )
    if setup.wires:
        wire_contrast = log_uniform(rng, *setup.wire_contrast)
        course = part.courses[0]
        markers.add_wires(
            rng,
            metal,
            course.centreline,
            zoom=setup.zoom,
            bead_width=course.width_px,
            contrast=wire_contrast,
        )
    kept_clear = weld
    if not setup.markers_may_hide:
        reach = np.ones((2 * round(_MARKER_CLEARANCE_PX * setup.zoom) + 1,) * 2, np.uint8)
        kept_clear = cv2.dilate(weld.view(np.uint8), reach) > 0
    hidden = markers.add_markers(
        rng,
        metal,
        kept_clear,
        count=setup.markers,
        size_px=setup.marker_px,
        contrast=1.3 * contrast,
        may_hide=setup.markers_may_hide,
    )
    picture = blurred(metal, medium.unsharpness_px)
    blemishes.add_shading(
        rng, picture, contrast=contrast, reach_px=max(2000 * setup.zoom, 6 * style.width_px)
    )
    add_grain(rng, picture, medium, grain=setup.grain, zoom=setup.zoom)
    if setup.blemished and setup.grain > 0.5:
        blemishes.add_scanner_marks(rng, picture, setup.zoom)
    outside = blemishes.add_borders(
        rng, picture, count=setup.borders, widest=setup.widest_border, contrast=contrast
    )
    weld &= ~outside
    if part.air is not None:
        outside |= part.air & ~weld
    numbers[outside | hidden] = 0
    stored, clipped = record(rng, picture, medium, grain=setup.grain)
    if medium.burnt_share:
        # A deep flaw may be clipped itself. It is lost only where the metal round it is too.
        numbers[cv2.blur(clipped.astype(np.float32), (31, 31)) > 0.7] = 0
    return SimulatedFilm(stored, list(kinds), numbers, part.courses, weld, hidden, outside)


def _weld_metal(
    rng: Random, setup: FilmSetup, part: Part, kinds: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The beads with their flaws, bent onto the film; the flaws' numbers; and the beads' mask."""
    metal, numbers = np.zeros(setup.shape, np.float32), np.zeros(setup.shape, np.uint8)
    weld = np.zeros(setup.shape, bool)
    # Bending a bead onto the film blurs it by about half a pixel more.
    cutting = Cutting(
        setup.zoom,
        float(np.hypot(setup.medium.unsharpness_px, 0.5)),
        max(setup.grain, 1),
        setup.contrast,
        setup.apart_px,
    )
    shares = np.array_split(np.arange(len(kinds)), len(part.courses))
    for index, (course, share) in enumerate(zip(part.courses, shares, strict=True)):
        height = setup.bead.height * (rng.uniform(0.45, 1.2) if index else 1)
        style = replace(setup.bead, width_px=course.width_px, height=height)
        bead = draw_bead(rng, style, (int(1.8 * course.width_px) + 12, course.length))
        own_numbers = np.zeros(bead.metal.shape, np.uint8)
        if len(share):
            cut_flaws(
                rng,
                bead,
                [kinds[place] for place in share],
                cutting,
                own_numbers,
                int(share[0]) + 1,
            )
        on_bead = ((bead.across > bead.toes[0]) & (bead.across < bead.toes[1])).view(np.uint8)
        row = course.across + np.float32((len(bead.metal) - 1) / 2)
        # Beyond the bead's own picture the plate keeps its last level, so that a mismatch goes on.
        rim = np.median(bead.metal[[0, -1]], axis=1)
        bead.metal[0], bead.metal[-1] = rim
        bent = cv2.remap(
            bead.metal, course.along, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        metal += bent * course.gain * (course.along >= 0)
        np.maximum(
            numbers, cv2.remap(own_numbers, course.along, row, cv2.INTER_NEAREST), out=numbers
        )
        weld |= cv2.remap(on_bead, course.along, row, cv2.INTER_NEAREST) > 0
    return metal, numbers, weld
