"""The one exception that weldlens raises on purpose."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path


class WeldlensError(Exception):
    """A problem that the user can fix. The message names the file, the value and the remedy."""


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into a one-line error that names it."""
    try:
        yield
    except WeldlensError as error:
        if str(error).startswith(path.name):
            raise
        raise WeldlensError(f"{path.name}: {error}") from error
    except Exception as error:
        cause = f"missing {error}" if isinstance(error, KeyError) else str(error)
        cause = " ".join(cause.split())[:200] or type(error).__name__
        raise WeldlensError(
            f"{path.name}: cannot be read as {kind} ({cause}). Is it complete? Export it again."
        ) from error


def check_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not 0 < value < math.inf:
            raise WeldlensError(f"--{name.replace('_', '-')} is {value}; it must be above 0.")


def check_ranges(owner: object, **ranges: tuple[float, float]) -> None:
    """Of an object's fields that came from a file. None is unknown, and is let through."""
    for name, (low, high) in ranges.items():
        value = getattr(owner, name)
        if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
            raise WeldlensError(
                f"gives {name} as {value!r:.40}; it must be from {low:g} to {high:g}."
            )


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise WeldlensError(f'Unknown --{option} "{value}". Choose from {", ".join(choices)}.')
