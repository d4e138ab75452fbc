"""A report as PDF/A and as one self-contained HTML file."""

import base64
import json
import re
import tempfile
from pathlib import Path

import typst
from jinja2 import Environment, FileSystemLoader

from weldlens.core.errors import WeldlensError
from weldlens.core.files import replacing
from weldlens.core.serialising import to_plain
from weldlens.reporting.overlay import font
from weldlens.reporting.report.blocks import Report

_TEMPLATES = Path(__file__).parent
_UNPRINTABLE = re.compile(r"[\ud800-\udfff\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_CONTROL = re.compile(r"\\\\|\\u00[01].|\\[bfr]")
_MISSING_GLYPH = re.compile(r'the text `?"(.+?)"`? could not be displayed')


def write_report(report: Report, stem: Path) -> None:
    for suffix, content in ((".pdf", as_pdf(report)), (".html", as_html(report).encode())):
        with replacing(stem.with_name(stem.name + suffix)) as partial:
            partial.write_bytes(content)


def _data(report: Report) -> str:
    """As JSON, without the control codes that could hide or reorder a name."""
    content = {"title": report.title, "footer": report.footer, "draft": report.draft}
    text = json.dumps(content | {"blocks": to_plain(report.blocks)}, ensure_ascii=False)
    # An escaped backslash is matched too, so that what follows it is not taken for an escape.
    text = _CONTROL.sub(lambda found: found[0] if found[0] == "\\\\" else " ", text)
    return _UNPRINTABLE.sub("?", text)


def as_html(report: Report) -> str:
    def embedded(name: str) -> str:
        kind = "svg+xml" if name.endswith("svg") else "jpeg"
        return f"data:image/{kind};base64,{base64.b64encode(report.pictures[name]).decode()}"

    template = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True).get_template(
        "report.html"
    )
    return template.render(json.loads(_data(report)), embedded=embedded)


def as_pdf(report: Report) -> bytes:
    """PDF/A refuses a character that no installed font has. It is then written as its code point."""
    data = _data(report)
    with tempfile.TemporaryDirectory() as name:
        for file, content in (
            report.pictures | {"report.typ": (_TEMPLATES / "report.typ").read_bytes()}
        ).items():
            Path(name, file).write_bytes(content)
        fonts = typst.Fonts(font_paths=[str(Path(font(10).path).parent)])  # type: ignore[arg-type]
        while True:
            try:
                return typst.compile(
                    Path(name, "report.typ"),
                    font_paths=fonts,
                    sys_inputs={"data": data},
                    pdf_standards=["a-2b"],
                )
            except typst.TypstError as error:
                missing = {
                    character
                    for text in _MISSING_GLYPH.findall(f"{error} {error.diagnostic}")
                    for character in text
                    if character > "~"
                }
                spelt = data.translate(
                    {ord(character): f"[U+{ord(character):04X}]" for character in missing}
                )
                if spelt == data:
                    spelt = re.sub(
                        r"[^\x00-\u052f\u2010-\u2027≥]",
                        lambda found: f"[U+{ord(found[0]):04X}]",
                        data,
                    )
                if spelt == data:
                    raise WeldlensError(f"The PDF could not be made: {error}") from error
                data = spelt
