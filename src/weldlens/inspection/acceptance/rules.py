"""A rule set, as a user writes it down from their own copy of a code."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from weldlens.core.errors import WeldlensError
from weldlens.core.flaw_kinds import plain_name
from weldlens.core.technique import Modality
from weldlens.formats.toml import Strict, read_toml

EXAMPLES = Path(__file__).with_name("examples")
Size = Annotated[float, Field(ge=0)]


def _fraction(value: Any) -> Any:
    """So that a third of the wall is exactly that."""
    if isinstance(value, str) and re.fullmatch(r"\s*\d{1,6}/[1-9]\d{0,5}\s*", value):
        return float(Fraction(value))
    return value


class Band(Strict):
    """`mm` plus `t` times the wall, held within `at_least` and `at_most`."""

    mm: Size = 0
    t: Annotated[Size, BeforeValidator(_fraction)] = 0
    at_least: Size = 0
    at_most: Size | None = None
    thickness_up_to_mm: Size | None = None

    @model_validator(mode="after")
    def _has_a_value(self) -> "Band":
        if not {"mm", "t"} & self.model_fields_set:
            raise ValueError("a limit needs mm or t")
        return self


def _bands(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [band if isinstance(band, dict | Band) else {"mm": band} for band in values]


Limit = Annotated[list[Band], BeforeValidator(_bands), Field(min_length=1)]


def limit_for(limit: list[Band], thickness_mm: float | None) -> float | None:
    """None if it depends on a thickness that is unknown, or that no band covers."""
    if thickness_mm is None and needs_thickness(limit):
        return None
    wall = thickness_mm or 0
    bands = sorted(
        limit, key=lambda band: (band.thickness_up_to_mm is None, band.thickness_up_to_mm)
    )
    for band in bands:
        if band.thickness_up_to_mm is None or wall <= band.thickness_up_to_mm + 1e-9:
            value = max(band.mm + band.t * wall, band.at_least)
            return value if band.at_most is None else min(value, band.at_most)
    return None


def needs_thickness(limit: list[Band]) -> bool:
    return any(band.t or band.thickness_up_to_mm is not None for band in limit)


class Neighbours(Strict):
    """Indications this close are judged as one as well."""

    gap_mm: Limit | None = None
    gap_lengths: Size = 0
    """In lengths of the longer of the two."""
    depth_gap_mm: Limit | None = None


class Rule(Strict):
    """It rejects what it applies to when every one of its limits is exceeded."""

    id: Annotated[str, BeforeValidator(str), Field(min_length=1, max_length=100)]
    text: Annotated[str, Field(max_length=1000)] = ""
    classes: list[str] | None = None
    except_classes: tuple[str, ...] = ()
    shape: Literal["rounded", "elongated"] | None = None
    at_surface: bool | None = None
    always: bool = False
    amplitude_db: float | None = None
    length_mm: Limit | None = None
    width_mm: Limit | None = None
    height_mm: Limit | None = None
    neighbours: Neighbours | None = None
    per_mm: Limit | None = None
    summed_length_mm: Limit | None = None
    summed_area_mm2: Limit | None = None
    count: Annotated[int, Field(ge=0)] | None = None
    prorate: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> "Rule":
        sums = 3 - [self.summed_length_mm, self.summed_area_mm2, self.count].count(None)
        if sums != (self.per_mm is not None):
            raise ValueError("per_mm goes with one of summed_length_mm, summed_area_mm2 and count")
        if self.always == bool(sums or self.limits):
            raise ValueError("a rule has either limits or always = true")
        return self

    @property
    def is_by_class(self) -> bool:
        return self.classes is not None or bool(self.except_classes)

    @property
    def limits(self) -> dict[str, list[Band] | float]:
        """Those of one indication, by the measurement that each is for."""
        names = ("amplitude_db", "length_mm", "width_mm", "height_mm")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @property
    def banded_limits(self) -> list[list[Band]]:
        """Every limit that may depend on the wall, those for neighbours and sums included."""
        parts = [*dict(self).values(), *dict(self.neighbours or {}).values()]
        return [
            part for part in parts if isinstance(part, list) and part and isinstance(part[0], Band)
        ]

    @property
    def needs_thickness(self) -> bool:
        return self.at_surface is not None or any(map(needs_thickness, self.banded_limits))


class RuleSet(Strict):
    title: Annotated[str, Field(min_length=1, max_length=300)]
    modality: Annotated[Modality, BeforeValidator(lambda name: str(name).lower())]
    notice: Annotated[str, Field(max_length=1000)] = ""
    classes: dict[str, list[str]] = Field(default_factory=dict)
    """Every kind of flaw that the rules tell apart, with the other names that it goes by."""
    surface_mm: Size = 1.0
    """A flaw this near a surface counts as being at it."""
    uninspected_mm: Size = 0
    non_relevant_mm: Size = 0
    """An indication no larger than this is left out of every limit, unless it is planar."""
    rule: Annotated[list[Rule], Field(min_length=1, max_length=200)]

    @model_validator(mode="after")
    def _names_known_classes(self) -> "RuleSet":
        for rule in self.rule:
            for name in [*(rule.classes or []), *rule.except_classes]:
                if self.kind_of(name) is None:
                    raise ValueError(
                        f'rule "{rule.id}" names "{name}", which is not under [classes]'
                    )
        return self

    @property
    def collision(self) -> str | None:
        """Which name stands under two classes, if any does."""
        first_kind: dict[str, str] = {}
        for kind, names in self.classes.items():
            for name in [kind, *names]:
                if (other := first_kind.setdefault(plain_name(name), kind)) != kind:
                    return f'"{name}" is under both {other} and {kind} in [classes].'
        return None

    def checked(self, name: str) -> "RuleSet":
        """Refuse new rules that are ambiguous. Those that a workspace already holds must still open."""
        if self.collision:
            raise WeldlensError(f"{name}: {self.collision} Keep it under one.")
        return self

    def kind_of(self, name: str) -> str | None:
        """None for a name that says nothing of the kind of flaw, such as `echo`."""
        wanted = plain_name(name)
        return next(
            (
                kind
                for kind, names in self.classes.items()
                if wanted in map(plain_name, [kind, *names])
            ),
            None,
        )


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def load_rules(name: str | Path, beside: Path = Path()) -> RuleSet:
    """From a file, or else the example of that name."""
    path = beside / name
    if not path.is_file():
        if str(name).lower() not in example_names():
            raise WeldlensError(
                f"{path}: no such rule set. Give a TOML file, or one of {', '.join(example_names())}."
            )
        path = EXAMPLES / f"{str(name).lower()}.toml"
    return read_toml(path, RuleSet).checked(path.name)
