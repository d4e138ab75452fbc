"""The steps of the pipeline that differ by technique: one row for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Indication
from weldlens.core.results import ScanCalibration
from weldlens.core.scan import Scan
from weldlens.core.technique import PULSE_ECHO, RADIOGRAPHY, TOFD
from weldlens.inspection.calibration import (
    film_calibration,
    pulse_echo_calibration,
    tofd_calibration,
)
from weldlens.inspection.echo_validity import check_pulse_echo
from weldlens.inspection.film_validity import check_film
from weldlens.inspection.geometry import explain_geometry
from weldlens.inspection.grain import without_grain
from weldlens.inspection.measure.echo import measure_echo
from weldlens.inspection.measure.film import measure_on_film
from weldlens.inspection.measure.tofd import join_tips, measure_tofd
from weldlens.inspection.tofd_validity import check_tofd
from weldlens.inspection.validity import Validity, ValidityLimits

_Refinement = Callable[[Scan, list[Indication]], list[Indication]]


def _unchanged(scan: Scan, calls: list[Indication]) -> list[Indication]:
    return calls


def _all_kept(scan: Scan, calls: list[Indication], validity: Validity) -> list[Indication]:
    return calls


@dataclass(frozen=True)
class Steps:
    """The layout that some of them take is a radiograph's, if its detector worked one out."""

    check: Callable[[Scan, FilmLayout | None, Validity, ValidityLimits], None]
    measure: Callable[[Scan, FilmLayout | None, Indication], Indication]
    calibration: Callable[[Scan], ScanCalibration]
    join: _Refinement = _unchanged
    """Before measuring: calls that are parts of one flaw become one."""
    explain: _Refinement = _unchanged
    """After measuring: echoes of the weld's own shape are named so."""
    sift: Callable[[Scan, list[Indication], Validity], list[Indication]] = _all_kept
    """Last: calls that are only noise are dropped, and the validity says so."""


_STEPS = {
    RADIOGRAPHY: Steps(check_film, measure_on_film, film_calibration),
    TOFD: Steps(check_tofd, measure_tofd, tofd_calibration, join=join_tips),
    PULSE_ECHO: Steps(
        check_pulse_echo,
        measure_echo,
        pulse_echo_calibration,
        explain=explain_geometry,
        sift=without_grain,
    ),
}


def steps_for(scan: Scan) -> Steps:
    return _STEPS[scan.technique]


def measure(
    scan: Scan, calls: list[Indication], layout: FilmLayout | None = None
) -> list[Indication]:
    """The calls with the sizes and places that this scan can give."""
    measured = [steps_for(scan).measure(scan, layout, call) for call in calls]
    if scan.why_unplaced:
        return [replace(call, depth_mm=None, top_mm=None, height_mm=None) for call in measured]
    return measured
