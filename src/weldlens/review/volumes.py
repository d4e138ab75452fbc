"""A shot's sweeps, held ready so that the views can follow the cursor."""

from functools import lru_cache
from itertools import islice

from weldlens.core.scan import Scan
from weldlens.formats.scans import read_scans
from weldlens.physics.echoes import Echoes
from weldlens.physics.sweeps import Sweep, named_sweeps
from weldlens.physics.tofd_views import TofdProcessing, TofdViews, tofd_views
from weldlens.physics.tracks import track_of
from weldlens.physics.volume import Volume
from weldlens.review.setups import Setup
from weldlens.review.views import UnmarkedScan
from weldlens.workspace.beams import kept_beam
from weldlens.workspace.ledger import NotFoundError
from weldlens.workspace.pyramid import keeping


def volume_of(shown: UnmarkedScan) -> Volume:
    """Of the sweep that holds this scan."""
    if not shown.result.technique.is_ultrasound:
        raise NotFoundError("This is not an ultrasonic scan.")
    indices = next(own for own in named_sweeps(shown.results) if shown.index in own)
    return _volume(shown.setup, indices, shown.result.technique.follows_one_beam)


def placed_volume_of(shown: UnmarkedScan) -> Volume:
    volume = volume_of(shown)
    if not volume.sweep.tracks:
        raise NotFoundError("The echoes of this scan cannot be placed in the weld.")
    return volume


@lru_cache(maxsize=8)
def _volume(setup: Setup, indices: range, is_pulse_echo: bool) -> Volume:
    # An earlier version kept no beams, and anyone may delete the cache.
    if is_pulse_echo and not all(kept_beam(setup.cache, index) for index in indices):
        for _ in islice(keeping(read_scans(setup.path), setup.cache), indices.stop):
            pass
    tracks, beams = [], []
    for index in indices:
        scan, echoes = beam_of(setup, index)
        tracks.append(track_of(scan))
        beams.append(echoes)
    return Volume(Sweep.of(indices, tracks), beams)


def beam_of(setup: Setup, index: int) -> tuple[Scan, Echoes]:
    """A scan with its settings applied. If it is a kept beam, none of its samples has been read."""
    if kept := kept_beam(setup.cache, index):
        scan = setup.settings.apply(kept.scan, setup.path)
        return scan, Echoes.of(scan, kept.levels)
    return setup.scan(index), Echoes.of(setup.scan(index))


def echoes_of(shown: UnmarkedScan, processing: TofdProcessing) -> Echoes:
    """Of this one scan, as it is pictured."""
    if processing == TofdProcessing():
        return volume_of(shown).beam(shown.index)
    return _processed(tofd_views_of(shown), processing)


def tofd_views_of(shown: UnmarkedScan) -> TofdViews:
    is_tofd = shown.result.technique.has_lateral_wave
    if not (is_tofd and (views := tofd_views(shown.setup.scan(shown.index)))):
        raise NotFoundError("This is not a TOFD scan in which the lateral wave was found.")
    return views


_processed = lru_cache(maxsize=2)(TofdViews.echoes)
