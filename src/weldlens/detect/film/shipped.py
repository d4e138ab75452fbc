"""The film model that comes with weldlens. It learnt from simulation alone."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

from weldlens.core.files import file_hash
from weldlens.core.film_layout import FilmLayout
from weldlens.core.scan import Scan

if TYPE_CHECKING:
    from weldlens.detect.film.model import FilmModel

SHIPPED_FOLDER = Path(__file__).with_name("weights")


def shipped_card_hash() -> str:
    """It changes whenever the shipped model does, and is known without loading the model."""
    return file_hash(SHIPPED_FOLDER / "model.json")


@cache
def shipped_model(device: str = "cpu") -> "FilmModel":
    # Imported here, so that ultrasound with no model never waits for ONNX Runtime.
    from weldlens.detect.bundle import load_model

    return cast("FilmModel", load_model(SHIPPED_FOLDER, device))


def film_layout(scan: Scan) -> FilmLayout:
    """Where a radiograph's welds are, for any work that has no film model of its own."""
    return shipped_model("cpu").layout(scan)


def weld_sign(scan: Scan) -> int:
    """1 if more metal is plainly brighter, −1 if it is plainly darker, and otherwise 0."""
    layout = film_layout(scan)
    return layout.sign if layout.sign_is_plain else 0
