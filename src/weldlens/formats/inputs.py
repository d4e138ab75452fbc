"""The files that a command's paths stand for."""

import os
from collections.abc import Iterable
from pathlib import Path

from weldlens.core.errors import WeldlensError
from weldlens.core.files import RESULTS_FOLDER, list_folder
from weldlens.formats.scans import is_scan_file

OVERLAY_SUFFIX = ".overlay.jpg"
EXPLANATION_SUFFIX = ".explanation.png"
VIEWS_SUFFIX = ".views.jpg"
_MASK_FOLDERS = ("masks", "segmentationclass", "segmentationobject")

Paths = str | Path | Iterable[str | Path]


def output_stem(path: Path, sha256: str) -> str:
    """The hash keeps inputs of one name apart, in an archive of millions. A name is at most 255 bytes."""
    return f"{path.stem.encode(errors='replace')[:120].decode(errors='ignore')}-{sha256[:16]}"


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def list_inputs(paths: Paths, *, none_ok: bool = False) -> tuple[list[Path], list[Path]]:
    """Paths to read, each once, and the files and folders that were passed over.

    A file given by name, a broken link and an unreadable folder are always tried, so that the user
    hears why they cannot be read.
    """
    given = as_paths(paths)
    scans: dict[str, Path] = {}
    skipped: list[Path] = []
    for path in given:
        tried = [path]
        if os.path.isdir(path):  # noqa: PTH112 (it never raises)
            listing = list_folder(path)
            skipped += listing.passed_over
            tried = listing.unreadable
            for file in listing.files:
                (tried if _is_worth_trying(file, path) else skipped).append(file)
            tried.sort()
        for file in tried:
            # Unlike `Path.resolve`, this does not raise on a link that leads to itself.
            if scans.setdefault(os.path.realpath(file), file) != file:
                skipped.append(file)
    files = list(scans.values())
    skipped = sorted(set(skipped).difference(files))
    if not (files or none_ok):
        raise no_scans_error(given, skipped)
    return files, skipped


def _is_worth_trying(file: Path, root: Path) -> bool:
    folders = {part.lower() for part in file.parts[len(root.parts) : -1]}
    is_drawn = file.name.endswith((OVERLAY_SUFFIX, EXPLANATION_SUFFIX, VIEWS_SUFFIX))
    if is_drawn or folders & {*_MASK_FOLDERS, RESULTS_FOLDER}:
        return False
    return is_scan_file(file) or not file.exists()


def no_scans_error(given: list[Path], skipped: list[Path]) -> WeldlensError:
    message = f"No scans found in {', '.join(map(str, given)) or 'no paths'}."
    if skipped:
        names = ", ".join(path.name for path in skipped[:3])
        message += f" Passed over: {len(skipped)} (such as {names})."
    return WeldlensError(message)
