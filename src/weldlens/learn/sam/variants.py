"""The eight variants, with the settings of the SAM paper's Table 3."""

from dataclasses import dataclass
from typing import Literal

from weldlens.learn.recipes import Recipe


@dataclass(frozen=True)
class Variant:
    family: Literal["mobile", "sam", "sam2"]
    weights: str | None
    """Its name on the Hugging Face Hub."""
    tuning: str
    paper: Recipe
    export_s: float


def _variant(
    family: Literal["mobile", "sam", "sam2"],
    name: str | None,
    tuning: str,
    epochs: int,
    rate: float,
    decay: float,
    batch: int,
    export_s: float,
) -> Variant:
    # The paper trains SAM 1 in float32 and SAM 2 in bfloat16.
    recipe = Recipe(
        batch, rate, 0.0, "tile", bfloat16=family == "sam2", epochs=epochs, plateau_decay=decay
    )
    return Variant(family, name and f"facebook/{name}", tuning, recipe, export_s)


VARIANTS = {
    "mobile-sam": _variant("mobile", None, "full", 30, 1e-3, 0.7, 16, 25),
    "sam-base": _variant("sam", "sam-vit-base", "full", 25, 1e-4, 0.7, 4, 30),
    "sam-large": _variant("sam", "sam-vit-large", "lora", 15, 1e-3, 0.9, 2, 50),
    "sam-huge": _variant("sam", "sam-vit-huge", "lora", 10, 1e-3, 0.9, 1, 80),
    "sam2-tiny": _variant("sam2", "sam2.1-hiera-tiny", "full", 30, 1e-5, 0.8, 8, 25),
    "sam2-small": _variant("sam2", "sam2.1-hiera-small", "full", 30, 1e-5, 0.9, 8, 28),
    "sam2-base-plus": _variant("sam2", "sam2.1-hiera-base-plus", "full", 25, 1e-5, 0.8, 8, 35),
    "sam2-large": _variant("sam2", "sam2.1-hiera-large", "lora", 10, 1e-3, 0.9, 4, 55),
}
