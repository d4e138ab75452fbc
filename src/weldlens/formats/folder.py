"""The files of a data set, and how its label files refer to them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from weldlens.core.errors import WeldlensError
from weldlens.core.files import files_under
from weldlens.formats.scans import is_scan_file
from weldlens.formats.tables import tidy

VOC_MASKS = "segmentationclass"
# Folders that mirror one another: images/a/1.png is labelled by masks/a/1.png.
_MIRRORS = {"images", "jpegimages", "masks", "labels", "annotations", VOC_MASKS}
_DERIVED = re.compile(r"masks|segmentation(class|object).*|(annotations)?visualization")
"""The folders in which labelling tools put pictures that are not scans."""
_MASK_ENDING = "_mask"
_UPLOAD_PREFIX = re.compile(r"^((?!(19|20)\d{6})[0-9a-f]{8}(-|__))+")
"""Label Studio puts eight hexadecimal digits before a file's name. A date is not that."""


class Folder:
    """References are looked up among the files listed here, so none can lead outside."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = files_under(root)
        pictures = list(filter(is_scan_file, self.files))
        stems = {_fold(path.stem) for path in pictures}
        self.masks = [path for path in pictures if self._is_mask(path, stems)]
        masks = set(self.masks)
        self.scans = [
            path
            for path in pictures
            if path not in masks and not any(map(_DERIVED.fullmatch, self._parents(path)))
        ]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.files:
            self._by_name[path.name.lower()].append(path)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in self.scans:
            self._by_stem[_fold(path.stem)].append(path)

    def is_in(self, path: Path, folder: str) -> bool:
        return folder in self._parents(path)

    def _parents(self, path: Path) -> list[str]:
        return [_fold(part) for part in path.parts[len(self.root.parts) : -1]]

    def _is_mask(self, path: Path, stems: set[str]) -> bool:
        if self.is_in(path, "masks") or self.is_in(path, VOC_MASKS):
            return True
        stem = _fold(path.stem)
        return stem.endswith(_MASK_ENDING) and stem.removesuffix(_MASK_ENDING) in stems

    def with_suffix(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def all_named(self, *names: str) -> list[Path]:
        return [path for name in names for path in self._by_name.get(name, [])]

    def scan_for(self, label_file: Path) -> Path | None:
        """The scan that shares a label file's name."""
        return self.find(label_file.relative_to(self.root).as_posix())

    def scan_for_mask(self, mask: Path) -> Path | None:
        """The scan that shares a mask's name, with or without Roboflow's `_mask`."""
        plain = re.sub(f"{_MASK_ENDING}$", "", mask.stem, flags=re.IGNORECASE)
        return self.scan_for(mask) or self.scan_for(mask.with_name(plain + mask.suffix))

    def objects_of(self, mask: Path) -> Path | None:
        """The picture in SegmentationObject that goes with one in SegmentationClass."""
        parts = [part.replace(VOC_MASKS, "segmentationobject") for part in self._parents(mask)]
        twins = (path for path in self.all_named(mask.name.lower()) if path != mask)
        return next((path for path in twins if self._parents(path) == parts), None)

    def scan_in_row(self, table: Path, line: int, reference: str) -> Path:
        """The scan that a table's row names. A row that names none is a mistake, and is refused."""
        scan = self.find(reference, near=table)
        if scan is None:
            raise WeldlensError(
                f'line {line} names "{reference}", which is not a scan in {self.root}. '
                "Correct the name, or delete the row."
            )
        return scan

    def find(self, reference: str, *, near: Path | None = None) -> Path | None:
        """The scan that `reference` names, whatever its slashes, letter case or extension."""
        wanted = PurePosixPath(_fold(reference).replace("\\", "/"))
        stems = wanted.stem, wanted.name, _UPLOAD_PREFIX.sub("", wanted.stem)
        candidates = next(filter(None, map(self._by_stem.get, stems)), None)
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
        return set(self._parents(path)) - _MIRRORS


def nearest(files: Iterable[Path], near: Path) -> list[Path]:
    """Those of `files` in the nearest folder above `near`, or else the shallowest ones."""
    ranks = {
        path: len(path.parts) if path.parent in near.parents else -len(path.parts) for path in files
    }
    best = max(ranks.values(), default=0)
    return [path for path, rank in ranks.items() if rank == best]


def _fold(name: str) -> str:
    return tidy(unicodedata.normalize("NFC", name)).casefold()
