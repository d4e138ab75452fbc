"""The files that a command's paths stand for."""

from collections.abc import Iterable
from pathlib import Path

from weldlens.core.errors import WeldlensError
from weldlens.core.files import RESULTS_FOLDER, files_under
from weldlens.formats.scans import is_scan_file

OVERLAY_SUFFIX = ".overlay.jpg"
EXPLANATION_SUFFIX = ".explanation.png"
VIEWS_SUFFIX = ".views.jpg"

Paths = str | Path | Iterable[str | Path]


def output_stem(path: Path, sha256: str) -> str:
    """The hash keeps inputs of one name apart, in an archive of millions. A name is at most 255 bytes."""
    return f"{path.stem.encode(errors='replace')[:120].decode(errors='ignore')}-{sha256[:16]}"


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def list_inputs(paths: Paths, *, none_ok: bool = False) -> tuple[list[Path], list[Path]]:
    """Files to read, each once, and those passed over in folders as not being scans.

    A file given by name is always tried, so that the user hears why it cannot be read.
    """
    given = as_paths(paths)
    scans: dict[Path, Path] = {}
    skipped = []
    for path in given:
        if not path.is_dir():
            scans.setdefault(path.resolve(), path)
            continue
        for file in files_under(path):
            folders = {part.lower() for part in file.parts[len(path.parts) : -1]}
            derived = folders & {"masks", RESULTS_FOLDER} or file.name.endswith(
                (OVERLAY_SUFFIX, EXPLANATION_SUFFIX, VIEWS_SUFFIX)
            )
            if not derived and is_scan_file(file):
                scans.setdefault(file.resolve(), file)
            else:
                skipped.append(file)
    if not (scans or none_ok):
        raise WeldlensError(f"No scans found in {', '.join(map(str, given)) or 'no paths'}.")
    return list(scans.values()), skipped
