"""Settings that a person writes in TOML, checked against a schema."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.tables import read_text

MAX_TOML_BYTES = 1_000_000
Schema = TypeVar("Schema", bound=BaseModel)


class Strict(BaseModel, extra="forbid", allow_inf_nan=False):
    """A misspelt key is an error: ignored, it would drop a limit without a word."""


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    if not path.is_file():
        raise WeldlensError(f"{path}: no such file.")
    if path.stat().st_size > MAX_TOML_BYTES:
        raise WeldlensError(
            f"{path.name}: is larger than {MAX_TOML_BYTES:,} bytes, the limit for TOML."
        )
    return parse_toml(read_text(path), schema, path.name)


def parse_toml(text: str, schema: type[Schema], name: str) -> Schema:
    with reading(Path(name), "TOML"):
        try:
            if not (values := tomllib.loads(text)):
                raise WeldlensError("has no settings in it.")
            return schema.model_validate(values)
        except tomllib.TOMLDecodeError as error:
            raise WeldlensError(
                f"{error}. In TOML, text is quoted and decimals take a point."
            ) from error
        except ValidationError as error:
            raise WeldlensError(first_problem(error.errors())) from error


def first_problem(problems: Sequence[Any]) -> str:
    problem = max(problems, key=lambda found: found["type"] in ("extra_forbidden", "value_error"))
    names = [str(step + 1) if isinstance(step, int) else step for step in problem["loc"]]
    place = ".".join(
        name for name in names if not set(name) & set("[(-") and name[:1] == name[:1].lower()
    )
    if problem["type"] == "extra_forbidden":
        return f'"{place}" is not a known setting. Check its spelling and its section.'
    value = "" if isinstance(problem["input"], dict | list) else f" is {problem['input']!r:.60}"
    return f"{place or 'the file'}{value}: {problem['msg'].removeprefix('Value error, ')}."
