"""What a report says, as blocks that both templates lay out. Every string in it is text, never markup."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from PIL import Image

Fact = tuple[str, str | None]
"""A title and its value. One with no value is left out."""
_TO_SIGN = ("Disposition", "Inspector and level", "Date", "Signature")


class Heading(Struct, tag_field="kind", tag="heading"):
    text: str
    level: int


class Notice(Struct, tag_field="kind", tag="notice"):
    text: str


class Facts(Struct, tag_field="kind", tag="facts"):
    rows: list[tuple[str, str]]


class SignatureBox(Facts, tag="signature"):
    pass


class GridRow(Struct):
    cells: list[str]
    remark: str


class GridTable(Struct, tag_field="kind", tag="table"):
    header: list[str]
    rows: list[GridRow]


class CaptionedPicture(Struct):
    file: str
    caption: str


class Pictures(Struct, tag_field="kind", tag="figures"):
    items: list[CaptionedPicture]
    across: int


@dataclass
class Report:
    title: str
    footer: str
    draft: bool = True
    blocks: list[Heading | Notice | Facts | GridTable | Pictures] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)

    def heading(self, text: str, level: int = 1) -> None:
        self.blocks.append(Heading(text, level))

    def notice(self, text: str) -> None:
        self.blocks.append(Notice(text))

    def facts(self, facts: Iterable[Fact]) -> None:
        if shown := [(title, value) for title, value in facts if value]:
            self.blocks.append(Facts(shown))

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str | None]],
        remarks: Sequence[str] = (),
    ) -> None:
        """Columns that are empty throughout are dropped. A remark runs under its row."""
        kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
        body = [
            GridRow([row[column] or "–" for column in kept], remark)
            for row, remark in zip(rows, remarks or [""] * len(rows), strict=True)
        ]
        if body:
            self.blocks.append(GridTable([header[column] for column in kept], body))

    def figures(self, items: Iterable[tuple[Image.Image | str, str]], across: int = 1) -> None:
        """Pictures, or SVG drawings, with their captions."""
        shown = []
        for picture, caption in items:
            name = f"{len(self.pictures)}.{'svg' if isinstance(picture, str) else 'jpg'}"
            self.pictures[name] = picture.encode() if isinstance(picture, str) else _jpeg(picture)
            shown.append(CaptionedPicture(name, caption))
        if shown:
            self.blocks.append(Pictures(shown, across))

    def signature(self, facts: Iterable[Fact] = ()) -> None:
        """With no facts, lines to sign on."""
        rows = [(title, value) for title, value in facts if value]
        self.blocks.append(SignatureBox(rows or [(title, "") for title in _TO_SIGN]))


def _jpeg(picture: Image.Image) -> bytes:
    picture.save(stream := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return stream.getvalue()
