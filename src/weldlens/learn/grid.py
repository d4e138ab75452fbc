"""The combinations of settings that `compare` tries."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from weldlens.core.errors import WeldlensError
from weldlens.core.options import option
from weldlens.learn.options import TrainingOptions

_DEFAULT_MINUTES = 2


@dataclass(frozen=True)
class Grid:
    """Each may have several values. All but the last two are options of `train`."""

    arch: Sequence[str] | None = option(None, "A network, as for `train`.", "NAME")
    recipe: Sequence[str] | None = option(None, "For SAM and classifiers: default or paper.")
    tuning: Sequence[str] | None = option(None, "Which weights learn, as for `train`.")
    cross_entropy: Sequence[float] | None = option(None, "Its weight beside the Dice loss.", "X")
    learning_rate: Sequence[float] | None = option(None, "In place of the recipe's.", "X")
    decay: Sequence[float] | None = option(None, "A plateau schedule's factor.", "X")
    virtual: Sequence[float] | None = option(None, "Share of tiles with virtual flaws.", "SHARE")
    share: Sequence[float] | None = option(None, "Share of the training scans.")
    flaw_set: Sequence[str] | None = option(
        None, "all, class=A+B, size=LOW..HIGH, flaws=N or data=FOLDER."
    )


@dataclass(frozen=True)
class Entry:
    """One combination."""

    name: str
    options: TrainingOptions
    share: float
    flaw_set: str


def combinations(grid: Grid, common: TrainingOptions) -> list[Entry]:
    """`common` holds the options that do not vary."""
    if not (common.steps or common.minutes):
        common = replace(common, minutes=_DEFAULT_MINUTES)
    axes = {
        axis.name: list(values) if isinstance(values, list | tuple) else [values]
        for axis in fields(grid)
        if (values := getattr(grid, axis.name)) not in (None, [], ())
    }
    entries: dict[str, Entry] = {}
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        arch, own_weights = chosen.pop("arch", "compact"), common.weights
        if "sam" not in arch and len(axes.get("arch", [])) > 1:
            # Beside SAM, the other networks take part once, without SAM's settings.
            chosen = {
                key: value for key, value in chosen.items() if key not in ("tuning", "recipe")
            }
            own_weights = None
        varied = [f"{key}={value}" for key, value in chosen.items() if len(axes[key]) > 1]
        name = " ".join([arch, *varied]).replace("flaw_set=", "")
        share, flaw_set = chosen.pop("share", 1.0), chosen.pop("flaw_set", "all")
        if not 0 < share <= 1:
            raise WeldlensError(f"--share is {share}; it must be above 0 and at most 1.")
        options = replace(common, arch=arch, weights=own_weights, **chosen)
        options.refuse_unsuited()
        entries[name] = Entry(name, options, share, flaw_set)
    return list(entries.values())
