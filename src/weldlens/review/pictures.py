"""The pictures that the viewer asks for: tiles, A-scans, sections and explanations."""

import io
from typing import cast

import numpy as np
from msgspec import Struct

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.results import Axes, PixelBox, Span
from weldlens.core.scan import Scan
from weldlens.core.technique import Modality, Technique
from weldlens.detect.built_in import THRESHOLD
from weldlens.detect.classifier import Window
from weldlens.detect.model import Model
from weldlens.explainers.cases import cases_at
from weldlens.explainers.registry import heat_of, load_explainer, within
from weldlens.physics.ascan import is_rectified, zero_level
from weldlens.physics.noise import scan_noise
from weldlens.reporting.explanation import heat_picture
from weldlens.reporting.projections import Projections
from weldlens.reporting.section import section_svg
from weldlens.review.findings import reviewed
from weldlens.review.marking import indication_of
from weldlens.review.setups import Setup, detector_of
from weldlens.review.views import load_shot
from weldlens.workspace.ledger import NotFoundError
from weldlens.workspace.pyramid import TILE, Pyramid
from weldlens.workspace.rows import Account, Mark, Shot
from weldlens.workspace.store import Workspace

_LIME_SAMPLES = 200
_WINDOWING_PIXELS = 1 << 19


class PictureFacts(Struct, frozen=True):
    """What the viewer needs to fetch a scan's tiles and show them.

    Tiles hold 16-bit codes, and the scan's own value is `low + code * step`.
    """

    modality: Modality
    traits: Technique
    shape: tuple[int, int]
    axes: Axes
    levels: int
    tile: int
    window: Span
    """The codes that are black and white at first."""
    zero: float | None
    """The code of zero amplitude, in ultrasound."""
    percent: float | None
    """The amplitude of one code, in percent of screen height."""
    low: float
    step: float


def _setup(workspace: Workspace, key: str, index: int) -> Setup:
    """For what shows only the scan itself, which a blind trial may see."""
    with workspace.read() as reader:
        shot = reader.get(Shot, key)
        if not 0 <= index < len(shot.scans or []):
            raise NotFoundError("There is no such inspected scan.")
        return Setup.of(workspace, reader, shot)


def picture_facts(workspace: Workspace, key: str, index: int) -> PictureFacts:
    setup = _setup(workspace, key, index)
    pyramid, scan = setup.pyramid(index), setup.scan(index)
    zero = (zero_level(scan) - pyramid.low) / pyramid.step if scan.technique.is_ultrasound else None
    black, white = _first_window(pyramid, scan, zero)
    return PictureFacts(
        modality=scan.technique.name,
        traits=scan.technique,
        shape=scan.shape,
        axes=Axes(scan.rows, scan.columns),
        levels=len(pyramid.levels),
        tile=TILE,
        window=(black, max(white, black + 1)),
        zero=zero,
        percent=scan.amplitude.percent_per_count * pyramid.step if scan.amplitude else None,
        low=pyramid.low,
        step=pyramid.step,
    )


def _first_window(pyramid: Pyramid, scan: Scan, zero: float | None) -> Span:
    if zero is not None and is_rectified(scan):
        # The reference level is white, so that every beam reads alike.
        white = 20 * scan_noise(scan)
        if scan.amplitude and scan.beam.reference_percent:
            white = scan.beam.reference_percent / scan.amplitude.percent_per_count
        return zero, zero + white / pyramid.step
    small = [level for level in pyramid.levels if level.size <= _WINDOWING_PIXELS]
    low, high = np.percentile(pyramid.coded(small[0]), [0.5, 99.5]).tolist()
    if zero is None:
        return low, high
    reach = 0.6 * max(high - zero, zero - low, 1)
    return zero - reach, zero + reach


def tile(workspace: Workspace, key: str, index: int, level: int, row: int, column: int) -> bytes:
    """Little-endian 16-bit values, row by row."""
    pyramid = _setup(workspace, key, index).pyramid(index)
    if not 0 <= level < len(pyramid.levels) or min(row, column) < 0:
        raise NotFoundError("There is no such tile.")
    return pyramid.tile(level, row, column).tobytes()


def trace(workspace: Workspace, key: str, index: int, column: int) -> bytes:
    """One A-scan, coded as a tile is."""
    pyramid = _setup(workspace, key, index).pyramid(index)
    return pyramid.coded(pyramid.levels[0][:, max(column, 0) : column + 1]).tobytes()


def section_drawing(workspace: Workspace, account: Account, key: str, index: int) -> str:
    for group in beam_groups(reviewed(*load_shot(workspace, account, key))):
        if index in group.indices and (drawing := section_svg(group)):
            return drawing
    raise NotFoundError("There is no such scan, or its wall or its beam is not known.")


def projections(workspace: Workspace, account: Account, key: str) -> bytes:
    shot, marks, setup = load_shot(workspace, account, key)
    for group in beam_groups(reviewed(shot, marks, setup)):
        if not group.is_array:
            continue
        views = Projections(group)
        for index in group.indices:
            views.add(setup.scan(index))
        if picture := views.picture():
            picture.save(stream := io.BytesIO(), "JPEG", quality=92)
            return stream.getvalue()
    raise NotFoundError("This is not a phased-array scan of a known wall.")


def heat_of_mark(
    workspace: Workspace, model: str, scan: Scan, mark: Mark, method: str
) -> tuple[np.ndarray, Window]:
    if model == THRESHOLD:
        raise WeldlensError(
            "The built-in detector for ultrasound has no network to explain: it calls contrast against noise."
        )
    loaded = cast(Model, detector_of(str(workspace.model(model).resolve())))
    case = next(cases_at(loaded, scan, [indication_of(scan, mark)]))
    heat = heat_of(case, load_explainer(method), seed=0, samples=_LIME_SAMPLES)
    return within(heat, case.box, scan.shape)


def explanation(
    workspace: Workspace, account: Account, key: str, method: str
) -> tuple[bytes, PixelBox]:
    """A translucent PNG for the mark with this key, and the box of the scan that it covers."""
    with workspace.read() as reader:
        mark = reader.get(Mark, key)
    shot, _, setup = load_shot(workspace, account, mark.shot)
    heat, (rows, columns) = heat_of_mark(
        workspace, shot.models[-1], setup.scan(mark.scan), mark, method
    )
    heat_picture(heat).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue(), (columns.start, rows.start, columns.stop, rows.stop)
