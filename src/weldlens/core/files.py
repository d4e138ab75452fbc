"""Hashing, listing and safely replacing files."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weldlens.core.errors import WeldlensError

WORKSPACE_FILE = "workspace.json"
QUALIFICATION_FILE = "qualification.json"
RESULTS_FOLDER = "weldlens-results"
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def files_under(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, less the litter that operating systems leave."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        # A workspace is opened by name, never searched: it holds copies of scans that lie elsewhere.
        folders[:] = (
            name
            for name in folders
            if _is_users(name) and not Path(parent, name, WORKSPACE_FILE).exists()
        )
        found += [Path(parent, name) for name in filter(_is_users, names)]
    return sorted(found)


def _is_users(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILES


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` once written, so a kill never leaves half a file."""
    make_folder(path.parent)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WeldlensError(f"{folder}: cannot be made a folder ({error.strerror}).") from error
    return folder
