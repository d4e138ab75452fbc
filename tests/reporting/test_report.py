import openpyxl
import pytest
from helpers import pdf_text

import weldlens
from weldlens import WeldlensError

HOSTILE = '=cmd|<script>#panic("x") $a$ \\u0007 焊缝'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, weldlens.demo(folder)


def test_the_demo_writes_a_whole_draft(demo):
    folder, result = demo
    text, page = (
        pdf_text(folder / "report.pdf"),
        (folder / "report.html").read_text(encoding="utf-8"),
    )
    wanted = (
        "DRAFT",
        "Demonstration",
        "Calibration",
        "Cross-section",
        "Close-ups",
        "by rule 12-3(b)",
        "dead zone",
        "Signature",
    )
    for words in (*wanted, result["scans"][0]["sha256"], "your own edition"):
        assert words in text and words in page
    assert 'src="data:' in page and "http" not in page.replace("http-equiv", "").split("base64")[0]


def test_names_stay_text_in_every_format(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1.nde").write_bytes((demo[0] / "examples/tofd.nde").read_bytes())
    (tmp_path / "p.toml").write_text(
        f"[job]\nweld = '{HOSTILE}'\njob = \"a\\u0007b\"", encoding="utf-8"
    )
    weldlens.inspect("=1+1.nde", procedure="p.toml", report=True, out="out")
    text = pdf_text(tmp_path / "out/report.pdf")
    assert HOSTILE[:-2] in text and ("焊缝" in text or "[U+710A][U+7F1D]" in text)
    assert "<script>" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    cell = openpyxl.load_workbook(tmp_path / "out/indications.xlsx")["Indications"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1.nde", "s")


def test_rules_for_another_modality_are_refused(demo):
    result = weldlens.inspect(demo[0] / "examples/tofd.nde", rules="illustrative-rt")
    assert not result["scans"] and "the rules are for rt" in result["errors"][0]["message"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[weld]\nthickness = 12", '"weld.thickness" is not a known setting'),
        ("", "has no settings"),
    ],
)
def test_a_misspelt_or_empty_procedure_is_refused(demo, tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(WeldlensError, match=f"p.toml: {message}"):
        weldlens.inspect(demo[0] / "examples/tofd.nde", procedure=tmp_path / "p.toml")
