"""What the page needs in order to set up the views of an ultrasonic scan."""

import numpy as np
from msgspec import Struct

from weldlens.core.beam_groups import beam_groups
from weldlens.core.results import Axes
from weldlens.core.technique import Technique
from weldlens.physics.ascan import is_rectified
from weldlens.physics.tofd_views import TofdViews, tofd_views
from weldlens.physics.tracks import Track
from weldlens.reporting.rereading import as_inspected
from weldlens.reporting.views.layout import (
    ReferenceCurve,
    SectionLayout,
    first_full_scale,
    first_gates,
    reference_curve,
    section_layout,
)
from weldlens.reporting.views.palette import NO_DATA, Palette
from weldlens.review.views import UnmarkedScan
from weldlens.review.volumes import beam_of, volume_of


class BeamFacts(Struct, frozen=True):
    scan: int
    angle_deg: float | None
    axes: Axes
    reference: ReferenceCurve | None
    track: Track | None


class TofdFacts(Struct, frozen=True):
    """Rows are counted as in a box."""

    lateral_lag: list[float]
    """For each column, the rows by which straightening moves it up."""
    depth_lag: list[float]
    """The same for the picture of the wall, and for measuring a depth."""
    wall_rows: list[float]
    """For each edge between the rows of the picture of the wall, its straightened row."""
    depth_mm: list[float] | None
    """The depth of each of those edges, if the scan is calibrated."""


class SweepFacts(Struct, frozen=True, tag_field="kind", tag="sweep"):
    """Amplitudes are in per cent of screen height, or else as they are stored."""

    traits: Technique
    shape: tuple[int, int]
    beams: list[BeamFacts]
    is_in_percent: bool
    is_rectified: bool
    full_scale: float
    """The amplitude at the palette's end, with no soft gain."""
    palette: list[list[int]]
    is_palette_signed: bool
    no_data_colour: tuple[int, int, int]
    section: SectionLayout | None
    """None if the echoes cannot be placed. There is then no S-scan and no C-scan."""
    why_unplaced: str | None
    tofd: TofdFacts | None


def sweep_facts(shown: UnmarkedScan) -> SweepFacts:
    sweep = volume_of(shown).sweep
    results = shown.results[sweep.indices.start : sweep.indices.stop]
    scan, echoes = beam_of(shown.setup, sweep.indices.start)
    palette, views, section = Palette.of(scan), tofd_views(scan), None
    if sweep.tracks:
        gates = first_gates(results, scan, sweep.tracks[0])
        section = section_layout(results, sweep, gates, beam_groups(shown.results)[0].coverage)
    beams = [
        _beam_facts(shown, index, sweep.track(index) if sweep.tracks else None)
        for index in sweep.indices
    ]
    return SweepFacts(
        traits=scan.technique,
        shape=scan.shape,
        beams=beams,
        is_in_percent=scan.amplitude is not None,
        is_rectified=is_rectified(scan),
        full_scale=first_full_scale(scan, echoes),
        palette=palette.colours.tolist(),
        is_palette_signed=palette.is_signed,
        no_data_colour=NO_DATA,
        section=section,
        why_unplaced=scan.why_unplaced,
        tofd=_tofd_facts(views) if views else None,
    )


def _beam_facts(shown: UnmarkedScan, index: int, track: Track | None) -> BeamFacts:
    scan = as_inspected(beam_of(shown.setup, index)[0], shown.results[index])
    axes = Axes(scan.rows, scan.columns)
    return BeamFacts(index, scan.beam.angle_deg, axes, reference_curve(scan), track)


def _tofd_facts(views: TofdViews) -> TofdFacts:
    depths = views.depths_mm(views.wall_rows) if views.calibration else None
    return TofdFacts(
        lateral_lag=np.round(views.lateral_lag.astype(float), 2).tolist(),
        depth_lag=np.round(views.depth_lag.astype(float), 2).tolist(),
        wall_rows=views.wall_rows.tolist(),
        depth_mm=None if depths is None else depths.round(3).tolist(),
    )
