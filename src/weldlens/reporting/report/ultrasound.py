"""The pictures of an ultrasonic group: an overview of each sweep, and the views of each indication."""

from collections.abc import Callable, Iterable, Iterator

from PIL import Image

from weldlens.core.beam_groups import BeamGroup
from weldlens.core.scan import Scan
from weldlens.physics.echoes import Echoes
from weldlens.reporting.views.close_up import EchoCloseUp
from weldlens.reporting.views.overview import Overview, overviews_of
from weldlens.reporting.views.tofd import TofdSheets

_OVERVIEW_KEY = (
    "Each point is the strongest echo behind it. Red frames are indications, and blue ones "
    "geometry. Grey has no data, and yellow was not inspected."
)
Figure = tuple[Image.Image, str]
ReadScans = Callable[[], Iterable[Scan]]
"""Gives a group's scans in order, as often as it is called."""


def ultrasonic_figures(
    group: BeamGroup, read: ReadScans, numbers: set[int]
) -> tuple[list[Figure], Iterator[Figure]]:
    """The overviews, and the close-ups of the indications that have these numbers.

    Each close-up is drawn only when it is asked for, so that they are never all in memory.
    """
    if group.first.technique.has_lateral_wave:
        sheets = TofdSheets(next(iter(read())), group.first)
        shown = [found for found in group.first.indications if found.number in numbers]
        return [(sheets.overview(), "Overview")], map(sheets.close_up, shown)
    overviews, close_ups = overviews_of(group), []
    overview_of = {index: overview for overview in overviews for index in overview.indices}
    for index, result, scan in zip(group.indices, group.scans, read(), strict=False):
        overview_of[index].add(scan)
        shown = [found for found in result.indications if found.number in numbers]
        close_ups += [EchoCloseUp(index, result, found, scan) for found in shown]
    # Only now is it known at which positions the other beams are wanted.
    if close_ups:
        for index, scan in zip(group.indices, read(), strict=False):
            _add_beam(close_ups, overview_of[index], index, scan)
    figures = [
        (overview.picture(), f"Overview of {overview.name}. {_OVERVIEW_KEY}")
        for overview in overviews
    ]
    return figures, _drawn(close_ups, overview_of)


def _add_beam(close_ups: list[EchoCloseUp], overview: Overview, index: int, scan: Scan) -> None:
    sweep, echoes = overview.sweep, Echoes.of(scan)
    for close_up in close_ups:
        if sweep.tracks and close_up.index in sweep.indices:
            close_up.add(sweep.track(index), echoes)


def _drawn(close_ups: list[EchoCloseUp], overview_of: dict[int, Overview]) -> Iterator[Figure]:
    for close_up in sorted(close_ups, key=lambda close_up: close_up.found.number):
        overview = overview_of[close_up.index]
        if overview.sweep.tracks:
            picture = close_up.picture(overview.sweep, overview.sector, overview.layout)
        else:
            picture = close_up.picture_by_time()
        yield picture, close_up.caption()
