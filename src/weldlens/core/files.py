"""Hashing, listing and safely replacing files."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from weldlens.core.errors import WeldlensError

WORKSPACE_FILE = "workspace.json"
QUALIFICATION_FILE = "qualification.json"
RESULTS_FOLDER = "weldlens-results"
OWN_PREFIX = ".weldlens-"
_LITTER = {"thumbs.db", "desktop.ini", "__macosx", ".ds_store"}
_LITTER_PREFIXES = ("._", ".partial-", OWN_PREFIX)


def file_hash(path: Path) -> str:
    import hashlib  # Here, since it loads OpenSSL, and `--help` imports this module.

    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_stamp(path: Path) -> tuple[int, ...]:
    """A copy can keep its source's size and time of writing, but not its inode or time of change."""
    try:
        facts = path.stat()
    except OSError:
        return ()
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino


@dataclass
class Listing:
    """All that lies below a folder, less the litter that operating systems leave."""

    files: list[Path] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    """Hidden files, and folders that are hidden, empty, met before, or workspaces."""
    unreadable: list[Path] = field(default_factory=list)
    """Folders."""


def list_folder(root: Path) -> Listing:
    """Links to folders are followed, unless they lead above `root` or to a folder met before."""
    listing, met, folders = Listing(), set(root.resolve().parents), deque([root])
    while folders:
        folder = folders.popleft()
        try:
            with os.scandir(folder) as found:
                entries = [entry for entry in found if not _is_litter(entry.name)]
        except OSError:
            listing.unreadable.append(folder)
            continue
        entries.sort(key=lambda entry: entry.name)
        # A workspace is opened by name, never searched: it holds copies of scans that lie elsewhere.
        is_workspace = any(entry.name == WORKSPACE_FILE for entry in entries)
        real = folder.resolve()
        if folder != root and (is_workspace or real in met or not entries):
            listing.passed_over.append(folder)
            continue
        met.add(real)
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith("."):
                listing.passed_over.append(path)
            elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112 (it never raises)
                folders.append(path)  # Last, so that a folder goes by its own name if it can.
            elif entry.is_dir(follow_symlinks=False):
                folders.appendleft(path)
            else:
                listing.files.append(path)
    return listing


def files_under(folder: Path) -> list[Path]:
    """Every file below `folder` that is not hidden, sorted."""
    return sorted(list_folder(folder).files)


def _is_litter(name: str) -> bool:
    return name.lower() in _LITTER or name.startswith(_LITTER_PREFIXES)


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
