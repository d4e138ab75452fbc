"""The combinations of settings that `compare` tries."""

import itertools
from dataclasses import dataclass
from typing import Any

from weldlens.core.errors import WeldlensError
from weldlens.learn.options import Options

AXES = (
    "arch",
    "recipe",
    "tuning",
    "cross_entropy",
    "learning_rate",
    "decay",
    "virtual",
    "share",
    "flaw_set",
)
_DEFAULT_MINUTES = 2


@dataclass(frozen=True)
class Entry:
    name: str
    options: Options
    share: float
    flaw_set: str


def combinations(options: dict[str, Any]) -> list[Entry]:
    given = {key: value for key, value in options.items() if value not in (None, [], ())}
    if "steps" not in given:
        given.setdefault("minutes", _DEFAULT_MINUTES)
    axes = {key: given.pop(key) for key in AXES if key in given}
    axes = {key: list(v) if isinstance(v, list | tuple) else [v] for key, v in axes.items()}
    entries: dict[str, Entry] = {}
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        fixed = dict(given)
        if "sam" not in chosen.get("arch", "compact") and len(axes.get("arch", [])) > 1:
            # Beside SAM, the other networks take part once, without SAM's settings.
            chosen = {key: v for key, v in chosen.items() if key not in ("tuning", "recipe")}
            fixed.pop("weights", None)
        varied = (f"{key}={v}" for key, v in chosen.items() if len(axes[key]) > 1 and key != "arch")
        name = " ".join([chosen.get("arch", "compact"), *varied]).replace("flaw_set=", "")
        chosen.setdefault("arch", "compact")
        share, flaw_set = chosen.pop("share", 1.0), chosen.pop("flaw_set", "all")
        if not 0 < share <= 1:
            raise WeldlensError(f"--share is {share}; it must be above 0 and at most 1.")
        entries[name] = Entry(name, Options(**fixed, **chosen), share, flaw_set)
    return list(entries.values())
