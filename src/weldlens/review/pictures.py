"""The pictures that the viewer asks for: tiles, sections, overviews and explanations."""

import io
from typing import cast

import numpy as np
from msgspec import Struct

from weldlens.core.beam_groups import beam_groups
from weldlens.core.errors import WeldlensError
from weldlens.core.results import Axes, PixelBox, Span
from weldlens.core.scan import Scan
from weldlens.detect.built_in import THRESHOLD
from weldlens.detect.classifier import Window
from weldlens.detect.model import Model
from weldlens.explainers.cases import cases_at
from weldlens.explainers.registry import heat_of, load_explainer, within
from weldlens.reporting.explanation import heat_picture
from weldlens.reporting.rereading import as_inspected
from weldlens.reporting.section import section_svg
from weldlens.reporting.views.overview import overviews_of
from weldlens.review.findings import reviewed
from weldlens.review.marking import indication_of
from weldlens.review.setups import detector_of
from weldlens.review.sweep_facts import SweepFacts, sweep_facts
from weldlens.review.views import load_shot, unmarked_scan
from weldlens.workspace.ledger import NotFoundError
from weldlens.workspace.pyramid import TILE
from weldlens.workspace.rows import Account, Mark
from weldlens.workspace.store import Workspace

_LIME_SAMPLES = 200
_WINDOWING_PIXELS = 1 << 19


class PictureFacts(Struct, frozen=True, tag_field="kind", tag="film"):
    """What the viewer needs to fetch a radiograph's tiles and show them.

    Tiles hold 16-bit codes, and the scan's own value is `low + code * step`.
    """

    shape: tuple[int, int]
    axes: Axes
    levels: int
    tile: int
    window: Span
    """The codes that are black and white at first."""
    low: float
    step: float


def picture_facts(workspace: Workspace, key: str, index: int) -> PictureFacts | SweepFacts:
    shown = unmarked_scan(workspace, key, index)
    if shown.result.technique.is_ultrasound:
        return sweep_facts(shown)
    pyramid, scan = shown.setup.pyramid(index), shown.setup.scan(index)
    small = [level for level in pyramid.levels if level.size <= _WINDOWING_PIXELS]
    black, white = np.percentile(pyramid.coded(small[0]), [0.5, 99.5]).tolist()
    return PictureFacts(
        shape=scan.shape,
        axes=Axes(scan.rows, scan.columns),
        levels=len(pyramid.levels),
        tile=TILE,
        window=(black, max(white, black + 1)),
        low=pyramid.low,
        step=pyramid.step,
    )


def tile(workspace: Workspace, key: str, index: int, level: int, row: int, column: int) -> bytes:
    """Little-endian 16-bit values, row by row."""
    pyramid = unmarked_scan(workspace, key, index).setup.pyramid(index)
    if not 0 <= level < len(pyramid.levels) or min(row, column) < 0:
        raise NotFoundError("There is no such tile.")
    return pyramid.tile(level, row, column).tobytes()


def section_drawing(workspace: Workspace, account: Account, key: str, index: int) -> str:
    for group in beam_groups(reviewed(*load_shot(workspace, account, key))):
        if index in group.indices and (drawing := section_svg(group)):
            return drawing
    raise NotFoundError("There is no such scan, or its wall or its beam is not known.")


def overview(workspace: Workspace, account: Account, key: str, index: int) -> bytes:
    """The sheet of the whole length that the report prints for this scan's sweep, as a JPEG."""
    shot, marks, setup = load_shot(workspace, account, key)
    results = reviewed(shot, marks, setup)
    for group in beam_groups(results):
        for views in overviews_of(group) if group.first.technique.follows_one_beam else []:
            if index in views.indices:
                for beam in views.indices:
                    views.add(as_inspected(setup.scan(beam), results[beam]))
                views.picture().save(stream := io.BytesIO(), "JPEG", quality=92, subsampling=0)
                return stream.getvalue()
    raise NotFoundError("There is no such pulse-echo scan.")


def heat_of_mark(
    workspace: Workspace, model: str, scan: Scan, mark: Mark, method: str
) -> tuple[np.ndarray, Window]:
    if model == THRESHOLD:
        raise WeldlensError(
            "The built-in detector for pulse-echo has no network to explain: it calls contrast against noise."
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
    assert shot.scans is not None
    model = shot.settings.classifier or shot.scans[mark.scan].model
    heat, (rows, columns) = heat_of_mark(workspace, model, setup.scan(mark.scan), mark, method)
    heat_picture(heat).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue(), (columns.start, rows.start, columns.stop, rows.stop)
