"""The film model that comes with weldlens. It learnt from simulation alone."""

from typing import TYPE_CHECKING, cast

from weldlens.core.film_layout import FilmLayout
from weldlens.core.scan import Scan
from weldlens.detect.shipped import load_shipped

if TYPE_CHECKING:
    from weldlens.detect.film.model import FilmModel


def shipped_model(device: str = "cpu") -> "FilmModel":
    return cast("FilmModel", load_shipped("rt", device))


def film_layout(scan: Scan) -> FilmLayout:
    """Where a radiograph's welds are, for any work that has no film model of its own."""
    return shipped_model("cpu").layout(scan)


def weld_sign(scan: Scan) -> int:
    """1 if more metal is plainly brighter, −1 if it is plainly darker, and otherwise 0."""
    layout = film_layout(scan)
    return layout.sign if layout.sign_is_plain else 0
