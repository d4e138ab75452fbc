"""The routes of the linked views of ultrasound.

Only that of the reflectors tells what was found. Like tiles, the rest show nothing but the scan.
"""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from msgspec import Struct
from pydantic import BaseModel, Field, model_validator

from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Box
from weldlens.core.results import PixelBox
from weldlens.physics.echoes import Raster
from weldlens.physics.sweeps import Reflector
from weldlens.physics.tofd_views import TofdProcessing
from weldlens.physics.volume import Region, SamplePlace
from weldlens.review import views, volumes
from weldlens.web.replies import Store, TypedRoute, User
from weldlens.workspace.ledger import NotFoundError

router = APIRouter(route_class=TypedRoute, prefix="/shots/{key}/scans/{index}")

_NO_DATA_CODE, _LARGEST_CODE = -32768, 32767
_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
_Cells = Annotated[int, Field(ge=1, le=4096)]


class _Edges(BaseModel):
    """A box, in the units of its view."""

    left: _Coordinate
    top: _Coordinate
    right: _Coordinate
    bottom: _Coordinate

    @model_validator(mode="after")
    def _is_in_order(self) -> "_Edges":
        if self.left > self.right or self.top > self.bottom:
            raise ValueError("a box is given from its top left corner to its bottom right")
        return self

    @property
    def box(self) -> Box:
        return self.left, self.top, self.right, self.bottom


class _PictureWindow(_Edges):
    width: _Cells
    height: _Cells


class _GatedWindow(_PictureWindow):
    gate_top: _Coordinate
    gate_bottom: _Coordinate


class _SearchedRegion(_Edges):
    """Its box is in offsets and unfolded depths."""

    first_column: _Coordinate
    last_column: _Coordinate

    @property
    def region(self) -> Region:
        columns = self.first_column, self.last_column
        return Region(columns, (self.left, self.right), (self.top, self.bottom))


class EchoBox(Struct, frozen=True):
    box: PixelBox


class Hyperbola(Struct, frozen=True):
    points: list[list[float]]


async def _processing(
    straightened: bool = False, without_lateral_wave: bool = False, wall_only: bool = False
) -> TofdProcessing:
    return TofdProcessing(straightened, without_lateral_wave, wall_only)


Processing = Annotated[TofdProcessing, Depends(_processing)]


def _coded(raster: Raster) -> Response:
    """Little-endian 16-bit codes, row by row. The amplitude is the code times `x-step`."""
    step = float(np.nan_to_num(np.fmax.reduce(np.abs(raster.values), axis=None))) / _LARGEST_CODE
    codes = np.rint(raster.values / np.float32(step or 1))
    codes[np.isnan(codes)] = _NO_DATA_CODE
    headers = {
        "x-width": str(codes.shape[1]),
        "x-step": str(step),
        "x-box": ",".join(str(float(edge)) for edge in raster.box),
    }
    content = codes.astype("<i2").tobytes()
    return Response(content, media_type="application/octet-stream", headers=headers)


def _check_sample(shown: views.UnmarkedScan, column: int, row: int = 0) -> None:
    rows, columns = shown.result.shape
    if not (0 <= column < columns and 0 <= row < rows):
        raise NotFoundError("There is no such position in the scan.")


@router.get("/a-scans/{column}")
def get_a_scan(store: Store, key: str, index: int, column: int, processing: Processing) -> Response:
    shown = views.unmarked_scan(store, key, index)
    _check_sample(shown, column)
    trace = volumes.echoes_of(shown, processing).a_scan(column)
    return _coded(Raster(trace[:, None], (column, 0, column + 1, len(trace))))


@router.get("/b-scan")
def get_b_scan(
    store: Store,
    key: str,
    index: int,
    window: Annotated[_PictureWindow, Query()],
    processing: Processing,
) -> Response:
    echoes = volumes.echoes_of(views.unmarked_scan(store, key, index), processing)
    return _coded(echoes.b_scan(window.box, (window.width, window.height)))


@router.get("/c-scan")
def get_c_scan(
    store: Store, key: str, index: int, window: Annotated[_GatedWindow, Query()]
) -> Response:
    volume = volumes.placed_volume_of(views.unmarked_scan(store, key, index))
    gate = window.gate_top, window.gate_bottom
    return _coded(volume.c_scan(window.box, (window.width, window.height), gate))


@router.get("/s-scans/{column}")
def get_s_scan(store: Store, key: str, index: int, column: int) -> Response:
    shown = views.unmarked_scan(store, key, index)
    _check_sample(shown, column)
    return _coded(volumes.placed_volume_of(shown).s_scan(column))


@router.get("/peak")
def get_peak(store: Store, key: str, index: int, edges: Annotated[_Edges, Query()]) -> SamplePlace:
    """In a box of the scan's pixels."""
    peak = volumes.volume_of(views.unmarked_scan(store, key, index)).beam(index).peak_in(edges.box)
    return SamplePlace(index, peak.column, peak.row)


@router.get("/strongest")
def get_strongest(
    store: Store, key: str, index: int, searched: Annotated[_SearchedRegion, Query()]
) -> SamplePlace:
    """Of all the sweep's beams."""
    volume = volumes.placed_volume_of(views.unmarked_scan(store, key, index))
    if (peak := volume.strongest(searched.region)) is None:
        raise WeldlensError("No beam reaches these depths.")
    return peak


@router.get("/echoes/{column}/{row}")
def get_echo_box(store: Store, key: str, index: int, column: int, row: int) -> EchoBox:
    """Round the echo that has its peak here."""
    shown = views.unmarked_scan(store, key, index)
    _check_sample(shown, column, row)
    return EchoBox(volumes.placed_volume_of(shown).echo_box(SamplePlace(index, column, row)))


@router.get("/hyperbola")
def get_hyperbola(
    store: Store, key: str, index: int, row: Annotated[_Coordinate, Query()]
) -> Hyperbola:
    tofd = volumes.tofd_views_of(views.unmarked_scan(store, key, index))
    return Hyperbola(tofd.hyperbola(row).round(3).tolist())


@router.get("/reflectors")
def list_reflectors(store: Store, account: User, key: str, index: int) -> list[Reflector]:
    """Of every mark that the sweep shows."""
    _, marks, _ = views.load_shot(store, account, key)
    sweep = volumes.volume_of(views.unmarked_scan(store, key, index)).sweep
    shown = [mark for mark in marks if mark.state != "removed"]
    return [own for mark in shown for own in sweep.reflectors(mark.scan, mark.measurement)]
