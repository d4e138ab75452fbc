"""A command's options as one dataclass, which the command line and Python both spread into keywords."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from weldlens.core.errors import check_positive
from weldlens.core.technique import as_modality

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Help:
    """How the command line presents an option."""

    text: str
    metavar: str | None = None
    flag: str | None = None
    """In place of the one that its name gives."""


def option(default: Any, text: str, metavar: str | None = None, *, flag: str | None = None) -> Any:
    """A field of an options dataclass."""
    return field(default=default, metadata={"help": Help(text, metavar, flag)})


def modality_option() -> Any:
    return option(None, "rt, tofd or pulse-echo, for files that do not say.", "M")


def pixel_size_option() -> Any:
    return option(None, "Pixel size; for ultrasound, the step along the scan.", "MM")


def sound_class_option() -> Any:
    return option(None, "A class in the labels that marks sound metal; may repeat.", "NAME")


@dataclass(frozen=True)
class LabelOptions:
    """What a user can say about a folder's labels that its files do not."""

    sound_class: Sequence[str] | None = sound_class_option()

    @property
    def sound_classes(self) -> list[str]:
        given = self.sound_class or []
        return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True)
class InspectionOptions:
    """All that a user can choose about how a scan is inspected. They override what its file says."""

    model: str | Path | None = option(None, "A folder that `train` wrote.", "DIR")
    classifier: str | Path | None = option(None, "A classifier to name what is found.", "DIR")
    modality: str | None = modality_option()
    pixel_size: float | None = pixel_size_option()
    thickness: float | None = option(None, "Wall thickness.", "MM")
    procedure: str | Path | None = option(None, "The job, weld and setup, in TOML.", "FILE")
    rules: Sequence[str | Path] | Path | None = option(
        None, "Acceptance rules in TOML, or an example's name; one for each modality.", "FILE"
    )

    def __post_init__(self) -> None:
        check_positive(pixel_size=self.pixel_size, thickness=self.thickness)
        if self.modality is not None:
            object.__setattr__(self, "modality", as_modality(self.modality))


def spread_options(
    function: Callable[..., Returned],
    annotate: Callable[[Field[Any]], Any] = lambda option: option.type,
) -> Callable[..., Returned]:
    """The same function, taking the fields of each dataclass parameter as keywords in its place.

    `Annotated[TrainingOptions, ("seed", "steps")]` takes only those fields. A name that an earlier parameter
    has is left to that one. `annotate` gives the annotation of a field's new parameter.
    """
    signature = inspect.signature(function)
    taken = set(signature.parameters)
    gathered: dict[str, tuple[Callable[..., Any], list[str]]] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in signature.parameters.values():
        kind, *chosen = (
            get_args(parameter.annotation)
            if get_origin(parameter.annotation) is Annotated
            else [parameter.annotation]
        )
        if not (is_dataclass(kind) and isinstance(kind, type)):
            parameters.append(parameter)
            continue
        own = [
            option
            for option in fields(kind)
            if option.name not in taken and (not chosen or option.name in chosen[0])
        ]
        gathered[parameter.name] = kind, [option.name for option in own]
        taken.update(option.name for option in own)
        parameters += [
            inspect.Parameter(
                option.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=annotate(option),
            )
            for option in own
        ]

    @functools.wraps(function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def with_keywords(*arguments: Any, **keywords: Any) -> Returned:
        for name, (kind, names) in gathered.items():
            keywords[name] = kind(**{key: keywords.pop(key) for key in names if key in keywords})
        return function(*arguments, **keywords)

    with_keywords.__annotations__ = {each.name: each.annotation for each in parameters}
    with_keywords.__dict__["__signature__"] = signature.replace(parameters=parameters)
    return with_keywords
