"""How long jobs tell their caller where they are; nothing below the CLI prints."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with what is being done, how much is done and how much there is."""


def silent(task: str, done: float, total: float) -> None:
    """The default `Progress`."""


def part_of(progress: Progress, start: float, stop: float, prefix: str = "") -> Progress:
    """Progress for a stage that takes this share of a longer job."""
    return lambda task, done, total: progress(
        prefix + task, start + (stop - start) * done / total, 1
    )
