"""What the values and colours in a mask stand for, from whichever file its tool wrote."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.flaw_kinds import plain_name
from weldlens.formats.folder import Folder, nearest
from weldlens.formats.labels.class_lists import ClassLists
from weldlens.formats.labels.meaning import is_ignore_name, is_sound_name
from weldlens.formats.tables import parse_json, read_table, read_text

Colour = tuple[int, ...]
_LABELMAP_LINE = re.compile(r"(?P<name>.+?):\s*(?P<colour>\d+,\s*\d+,\s*\d+)?\s*:[^:]*:[^:]*")
"""The last two fields are body parts and actions, which welds do not have."""


@dataclass(frozen=True)
class Legend:
    """A value that it does not name is an error, but for 0, which is sound metal."""

    names: dict[int, str]
    colours: dict[Colour, int] = field(default_factory=dict)
    """The value that each colour stands for."""
    may_count_from_zero: bool = False
    """Whether it is a plain list that starts with no flaw, so that line 1 could mean 0."""

    def __post_init__(self) -> None:
        if not _is_no_flaw(self.names.get(0, "background")):
            raise WeldlensError(
                f'calls the value 0 "{self.names[0]}", and it must be sound metal. '
                'If it is, call it "background".'
            )

    @property
    def classes(self) -> dict[int, str]:
        """The names, less the one for the background."""
        return {
            value: name
            for value, name in self.names.items()
            if value and plain_name(name) != "background"
        }


class Legends:
    """All the legends in a folder. A mask goes by the nearest, or else by a list of classes."""

    def __init__(self, folder: Folder) -> None:
        self._lists, self._legends = ClassLists(folder), {}
        for name, read in _READERS.items():
            for path in folder.all_named(name):
                with reading(path, "a list of mask classes"):
                    self._legends[path] = read(path)

    def near(self, mask: Path) -> Legend:
        if paths := nearest(self._legends, mask):
            return self._legends[paths[0]]
        names = list(self._lists.near(mask).values()) or ["flaw"]
        # LabelMe's lists start with __ignore__, which is -1, and then _background_.
        for start, name in enumerate(names[:2]):
            if plain_name(name) == "background" and all(map(is_ignore_name, names[:start])):
                return Legend(dict(enumerate(names[start:])))
        return Legend(dict(enumerate(names, start=1)), may_count_from_zero=_is_no_flaw(names[0]))


def _is_no_flaw(name: str) -> bool:
    return is_sound_name(name) or is_ignore_name(name)


def _of_cvat(path: Path) -> Legend:
    """Its classes count from 1 in their order. The background is 0, listed or not."""
    names, colours = {0: "background"}, []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        if not line or line.startswith("#"):
            continue
        entry = _LABELMAP_LINE.fullmatch(line)
        if entry is None:
            raise WeldlensError(
                f'line {number} is "{line[:60]}"; expected "name:red,green,blue::".'
            )
        value = 0 if plain_name(entry["name"]) == "background" else len(names)
        names[value] = entry["name"].strip()
        if entry["colour"]:
            colours.append((value, tuple(map(int, entry["colour"].split(",")))))
    return _coloured(names, colours)


def _of_roboflow(path: Path) -> Legend:
    table = read_table(path, ("Pixel Value", "Class"))
    values = map(int, table.numbers("Pixel Value"))
    return Legend(dict(zip(values, table.cells("Class"), strict=True)))


def _of_x_anylabeling(path: Path) -> Legend:
    document = parse_json(read_text(path))
    if document["type"] == "grayscale":
        return Legend({int(value): name for name, value in document["colors"].items()})
    colours = list(enumerate(map(tuple, document["colors"].values()), start=1))
    return _coloured(dict(enumerate(document["colors"], start=1)), colours)


def _coloured(names: dict[int, str], colours: list[tuple[int, Colour]]) -> Legend:
    by_colour: dict[Colour, int] = {}
    for value, colour in colours:
        if (first := by_colour.setdefault(colour, value)) != value:
            raise WeldlensError(
                f'gives "{names[first]}" and "{names[value]}" the same colour, so their masks '
                "cannot be told apart. Change one, and export the masks again."
            )
    return Legend(names, {(0, 0, 0): 0} | by_colour if by_colour else {})


_READERS = {
    "labelmap.txt": _of_cvat,
    "_classes.csv": _of_roboflow,
    "mask_color_map.json": _of_x_anylabeling,
    "mask_grayscale_map.json": _of_x_anylabeling,
}
