"""Typed results to JSON and back. This happens only at the edges: files, tables and replies."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from weldlens.core.files import replacing

Typed = TypeVar("Typed")


def _plainer(value: Any) -> Any:
    """For what msgspec does not know: pydantic's forms, lazy collections and NumPy's numbers."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_defaults=True)
    return (
        list(value)
        if isinstance(value, Collection) and not isinstance(value, str)
        else value.item()
    )


def to_json(value: object, *, indent: int | None = None) -> str:
    # The standard encoder can write a file name that is not valid Unicode, and it refuses NaN.
    return json.dumps(msgspec.to_builtins(value, enc_hook=_plainer), allow_nan=False, indent=indent)


def to_plain(value: object) -> Any:
    """The dicts, lists, numbers and text that reading its JSON would give."""
    return json.loads(to_json(value))


def from_plain(value: Any, kind: type[Typed]) -> Typed:
    """Raises `msgspec.ValidationError`, a `ValueError`, if `value` does not fit."""
    return msgspec.convert(value, kind, dec_hook=lambda form, plain: form.model_validate(plain))


def json_pieces(result: msgspec.Struct) -> Iterator[str]:
    """The result's JSON. A collection is written an item at a time, since it may not fit in memory."""
    lazy = {
        name: value
        for name, value in msgspec.structs.asdict(result).items()
        if isinstance(value, Collection) and not isinstance(value, list | tuple | dict | str)
    }
    yield "{"
    for name, items in lazy.items():
        yield f'"{name}": ['
        for number, item in enumerate(items):
            yield f", {to_json(item)}" if number else to_json(item)
        yield "], "
    others = msgspec.structs.replace(result, **dict.fromkeys(lazy, msgspec.UNSET))
    yield to_json(others).removeprefix("{") + "\n"


def write_json(result: msgspec.Struct, path: Path) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as stream:
        stream.writelines(json_pieces(result))


def read_json(path: Path, kind: type[Typed]) -> Typed:
    return from_plain(json.loads(path.read_bytes()), kind)


def extended(base: msgspec.Struct, kind: type[Typed], /, **more: Any) -> Typed:
    """A `kind` that has the fields which it shares with `base`, and `more`."""
    wanted = set(getattr(kind, "__struct_fields__"))  # noqa: B009 (any struct has it)
    shared = {name: value for name, value in msgspec.structs.asdict(base).items() if name in wanted}
    return kind(**shared | more)
