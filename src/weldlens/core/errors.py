"""The one exception that weldlens raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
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
