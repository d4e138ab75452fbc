"""The folder that `inspect --out` names. It holds one run's results, and is used by one run at a time.

The user may keep other files there, so a file is deleted only on evidence that weldlens wrote it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from weldlens.core.errors import WeldlensError
from weldlens.core.files import OWN_PREFIX, file_hash, make_folder
from weldlens.core.serialising import read_json, write_json

KEPT_FOLDER = "scans"
RESULTS_FILE = "results.json"
TABLE_FILE = "indications.csv"
REPORT_FILES = ("report.pdf", "report.html", "indications.xlsx")
_LOCK_FILE = f"{OWN_PREFIX}lock"
_REPORT_RECORD = f"{OWN_PREFIX}report.json"
_OPENINGS = {RESULTS_FILE: b'"scans": [', TABLE_FILE: b"file,scan,modality,number,class"}
"""What weldlens writes at the start of each."""
_REPORT_MARKS = {
    "report.html": b"<footer>weldlens ",
    "report.pdf": b"Weld inspection report",
    "indications.xlsx": b"xl/worksheets/sheet2.xml",
}
_KEPT_NAME = re.compile(r"(.*)-[0-9a-f]{16}\.json", re.DOTALL)
_PICTURE_NAME = re.compile(r"(.*-[0-9a-f]{16})-\d+\.[a-z]+\.(jpg|svg)", re.DOTALL)


class _ReportRecord(Struct):
    hashes: dict[str, str]
    """By file name. A report that someone has edited or signed since is theirs."""


class _NamedPictures(Struct):
    overlay: str
    cross_section: str | None = None
    projections: str | None = None


class _KeptPictures(Struct):
    """As much of a file's kept results as every version has written."""

    key: str
    scans: list[_NamedPictures]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock if the process is killed."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(make_folder(folder) / _LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise WeldlensError(
            f"--out {folder}: another run is writing there. Wait for it, or choose another folder."
        ) from None
    with held:
        yield


def clear_totals(folder: Path, *, report: bool) -> list[str]:
    """Delete the last run's totals and report, and return a note on each namesake that is not ours.

    Such a file is left where it is, or renamed if this run needs its name.
    """
    notes, own = [], _own_report(folder) + _own_totals(folder)
    for name in (*REPORT_FILES, *_OPENINGS):
        path = folder / name
        try:
            if name in own:
                path.unlink()
            elif path.exists():
                fate = "was left, and is not of this run"
                if report or name in _OPENINGS:
                    fate = f"is now {path.rename(_free_name(path)).name}"
                notes.append(f"{path} is not as weldlens wrote it. It {fate}.")
        except PermissionError as error:
            raise WeldlensError(
                f"{path}: cannot be replaced ({error.strerror}). Close any program that has it open."
            ) from error
    return notes


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} (earlier {number})") for number in count(1))
    return next(name for name in names if not name.exists())


def _own_totals(folder: Path) -> list[str]:
    own = []
    for name, opening in _OPENINGS.items():
        with suppress(OSError), (folder / name).open("rb") as stream:
            if opening in stream.read(64):
                own.append(name)
    return own


def _own_report(folder: Path) -> list[str]:
    present = [name for name in REPORT_FILES if (folder / name).is_file()]
    try:
        hashes = read_json(folder / _REPORT_RECORD, _ReportRecord).hashes
    except (FileNotFoundError, ValueError):
        # Version 0.2 kept no record. It wrote the three together, and signed the page.
        marked = [name for name in present if _REPORT_MARKS[name] in (folder / name).read_bytes()]
        return marked if "report.html" in marked else []
    return [name for name in present if file_hash(folder / name) == hashes.get(name)]


@contextmanager
def recording_report(folder: Path) -> Iterator[None]:
    """Record the report files that are written meanwhile, so that the next run may delete them."""
    try:
        yield
    finally:
        written = [name for name in REPORT_FILES if (folder / name).is_file()]
        hashes = {name: file_hash(folder / name) for name in written}
        write_json(_ReportRecord(hashes), folder / _REPORT_RECORD)


def remove_kept(path: Path) -> None:
    """Delete one file's kept results and the pictures that they name, if that is what `path` holds."""
    try:
        scans = read_json(path, _KeptPictures).scans
    except (OSError, ValueError):
        return
    named = [name for own in scans for name in (own.overlay, own.cross_section, own.projections)]
    pictures = [name for name in named if name]
    matches = [_PICTURE_NAME.fullmatch(name) for name in pictures]
    # A copy that the user has made names the pictures of its original.
    if matches and all(match and folded(match[1]) == folded(path.stem) for match in matches):
        for name in pictures:
            (path.parent.parent / name).unlink(missing_ok=True)
        path.unlink(missing_ok=True)


def prune_kept(folder: Path, is_wanted: Callable[[str], bool]) -> None:
    """Delete the kept results whose `folded` stem is not wanted."""
    for path in (folder / KEPT_FOLDER).glob("*.json"):
        if _KEPT_NAME.fullmatch(path.name) and not is_wanted(folded(path.stem)):
            remove_kept(path)


def folded(name: str) -> str:
    """Windows and macOS take names that differ only in case, or in how an accent is coded, for one."""
    return unicodedata.normalize("NFC", name).casefold()


def is_output(path: Path, folder: Path) -> bool:
    """Whether `path` is where a run writes in `folder`, which may lie among the inputs."""
    if path.name == folder.name and path.is_dir():
        return path.resolve() == folder.resolve()
    if path.name in (*_OPENINGS, *REPORT_FILES) or _PICTURE_NAME.fullmatch(path.name):
        return path.parent.resolve() == folder.resolve()
    is_kept = _KEPT_NAME.fullmatch(path.name) is not None
    return is_kept and path.parent.resolve() == (folder / KEPT_FOLDER).resolve()
