"""The files that name the numbered classes of YOLO labels and of masks."""

from collections.abc import Iterable
from pathlib import Path

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.flaw_kinds import plain_name
from weldlens.formats.folder import Folder, nearest
from weldlens.formats.tables import parse_json, read_text

TEXT_LISTS = ("classes.txt", "class_names.txt", "obj.names", "classes.names", "_darknet.labels")


class ClassLists:
    """All the lists in a folder. A label file goes by the nearest."""

    def __init__(self, folder: Folder) -> None:
        self._lists = {path: _from_text(path) for path in folder.all_named(*TEXT_LISTS)}
        self.keypoint_columns: set[int] = set()
        """How many numbers follow each box, in the sets whose data file declares key points."""
        for path in folder.with_suffix(".yaml") + folder.with_suffix(".yml"):
            with reading(path, "a YOLO data file"):
                self._add_yaml(path)
        for path in folder.all_named("notes.json"):
            with reading(path, "Label Studio's notes"):
                self._add_notes(path)

    def _add_yaml(self, path: Path) -> None:
        import yaml

        # This loader makes only text, lists and maps, so a class called "no" keeps its name.
        document = yaml.load(read_text(path), yaml.BaseLoader)
        if not (isinstance(document, dict) and isinstance(document.get("names"), list | dict)):
            return
        names = document["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        self._lists[path] = {int(number): name.strip() for number, name in pairs}
        if "kpt_shape" in document:
            points, columns = map(int, document["kpt_shape"])
            self.keypoint_columns.add(points * columns)

    def _add_notes(self, path: Path) -> None:
        """Label Studio's classes.txt is not in the order of its numbers if the project set any."""
        document = parse_json(read_text(path))
        if isinstance(document, dict) and "categories" in document:
            numbered = {int(item["id"]): item["name"].strip() for item in document["categories"]}
            beside = path.with_name("classes.txt")
            # A classes.txt that someone has since edited is the later word.
            if set(self._lists.get(beside, numbered).values()) == set(numbered.values()):
                self._lists[beside] = numbered

    def near(self, label_file: Path) -> dict[int, str]:
        """Names by their numbers, which count from 0. Empty if there is no list."""
        if not self._lists:
            return {}
        first, *others = nearest(self._lists, label_file)
        for other in others:
            if _plain(self._lists[other].items()) != _plain(self._lists[first].items()):
                raise WeldlensError(
                    f"{first.name} and {other.name} list different classes for {label_file.name}. "
                    "Keep the one that it was made with."
                )
        return self._lists[first]


def _from_text(path: Path) -> dict[int, str]:
    return dict(enumerate(line.strip() for line in read_text(path).splitlines() if line.strip()))


def _plain(names: Iterable[tuple[int, str]]) -> dict[int, str]:
    return {number: plain_name(name) for number, name in names}
