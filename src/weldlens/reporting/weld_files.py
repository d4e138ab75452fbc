"""Which files of a run show the same weld."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path

from weldlens.core.errors import WeldlensError
from weldlens.inspection.settings import Settings


@dataclass(frozen=True)
class WeldFiles:
    is_one_weld: bool = False
    """The procedure names a weld, so every file is of that one."""
    groups: dict[Path, tuple[Path, str]] = field(default_factory=dict)
    """Each file's folder among the inputs, and its group in that folder's `groups.csv`."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, given: list[Path], skipped: list[Path], settings: Settings) -> "WeldFiles":
        """`skipped` are the files under the `given` paths that are not scans."""
        tables = [path for path in skipped if path.name.lower() == "groups.csv"]
        groups: dict[Path, tuple[Path, str]] = {}
        notes = []
        for root in given:
            if any(root in table.parents for table in tables):
                from weldlens.formats.folder import Folder
                from weldlens.formats.groups import named_groups

                try:
                    named = named_groups(Folder(root))
                except WeldlensError as error:
                    notes.append(f"{error} Until then, its files' coverage is not combined.")
                else:
                    groups |= {path: (root, name) for path, name in named.items()}
        is_named = bool(settings.procedure and settings.procedure.job.weld)
        return cls(is_named and not tables, groups, notes)

    def weld_of(self, file: str) -> Hashable:
        """A key that the files of one weld share. A table of groups overrules the procedure."""
        return "" if self.is_one_weld else self.groups.get(Path(file), file)
