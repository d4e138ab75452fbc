"""The files of a data set, and how its label files refer to them."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from weldlens.core.errors import WeldlensError
from weldlens.core.files import files_under
from weldlens.formats.scans import is_scan_file
from weldlens.formats.tables import tidy

# Folders that mirror one another: images/a/1.png is labelled by masks/a/1.png.
_MIRRORS = {"images", "jpegimages", "masks", "labels", "annotations"}


class Folder:
    """References are looked up among the files listed here, so none can lead outside."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = files_under(root)
        self.scans = [
            path for path in self.files if not self.is_in(path, "masks") and is_scan_file(path)
        ]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.files:
            self._by_name[path.name.lower()].append(path)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.scans:
            self._by_stem[_fold(path.stem)].append(path)

    def is_in(self, path: Path, folder: str) -> bool:
        return folder in map(_fold, path.parts[len(self.root.parts) : -1])

    def with_suffix(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def all_named(self, *names: str) -> list[Path]:
        return [path for name in names for path in self._by_name.get(name, [])]

    def named(self, *names: str, near: Path | None = None) -> Path | None:
        """The file with one of these names in the nearest folder above `near`, or the shallowest."""
        found = sorted(self.all_named(*names), key=lambda path: len(path.parts))
        above = [path for path in found if near and path.parent in near.parents]
        return above[-1] if above else next(iter(found), None)

    def scan_for(self, label_file: Path) -> Path | None:
        """The scan that shares a label file's name."""
        return self.find(label_file.relative_to(self.root).as_posix())

    def find(self, reference: str, *, near: Path | None = None) -> Path | None:
        """The scan that `reference` names, whatever its slashes, letter case or extension."""
        wanted = PurePosixPath(_fold(reference).replace("\\", "/"))
        candidates = self._by_stem.get(wanted.stem) or self._by_stem.get(wanted.name)
        if not candidates:
            return None
        folders = set(wanted.parts[:-1]) - _MIRRORS
        beside = set() if near is None else self._folders(near)

        def likeness(path: Path) -> tuple[int, int, bool]:
            own = self._folders(path)
            same_suffix = _fold(path.suffix) == wanted.suffix and not wanted.match("masks/*")
            return len(own & folders), -len(own ^ (beside | folders)), same_suffix

        best, *others = sorted(candidates, key=likeness, reverse=True)
        if others and likeness(others[0]) == likeness(best):
            raise WeldlensError(
                f'"{reference}" could be {best.relative_to(self.root)} or '
                f"{others[0].relative_to(self.root)}. Give the scans different names."
            )
        return best

    def _folders(self, path: Path) -> set[str]:
        return set(map(_fold, path.parts[len(self.root.parts) : -1])) - _MIRRORS


def _fold(name: str) -> str:
    return tidy(unicodedata.normalize("NFC", name)).casefold()
