"""The networks that `--arch` can name."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from weldlens.core.card import Outlining, Tiling
from weldlens.core.errors import WeldlensError
from weldlens.learn.compact import Compact
from weldlens.learn.recipes import COMPACT, Recipe


@dataclass(frozen=True)
class Design:
    """A network with the way it is trained and run."""

    build: Callable[[int], nn.Module]
    """From the number of classes."""
    recipe: Recipe
    shape: tuple[int, int]
    """Of training tiles."""
    tiling: Tiling
    export_s: float
    """Time to set aside for export."""
    outlining: Outlining = Outlining()  # noqa: RUF009 (frozen)


def design(arch: str, largest: tuple[int, int]) -> Design:
    """`largest` is the most rows and columns that any training scan has."""
    if arch != "compact":
        raise WeldlensError(f'Unknown --arch "{arch}". Choose from compact.')
    rows, columns = (min(COMPACT.tile, max(64, -(side // -32) * 32)) for side in largest)
    return Design(Compact, COMPACT, (rows, columns), Tiling(size=1536, overlap=128), export_s=9)
