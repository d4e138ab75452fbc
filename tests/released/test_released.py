"""What a released weldlens stored must open whole. `make_fixture.py` wrote each archive here."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import pdf_text
from station import Client, Server

import weldlens
from weldlens.core.results import InspectResult
from weldlens.core.serialising import read_json, to_plain

FILM = {"modality": "rt", "pixel_size": 0.04, "thickness": 12, "rules": "illustrative-rt"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_a_model_keeps_its_hash_and_its_calls(stored):
    before = expected(stored)["with_model"]
    (now,) = weldlens.inspect(stored / "scans/other.png", model=stored / "model", **FILM)["scans"]
    assert now["model"] == before["model"] and set(before) <= set(now)
    assert before["indications"]
    for old, new in zip(before["indications"], now["indications"], strict=True):
        assert set(old) <= set(new)
        assert (new["class"], new["box"]) == (old["class"], old["box"])
        assert new["length_mm"] == pytest.approx(old["length_mm"], abs=0.02)


def test_unversioned_results_read_whole(stored):
    before = json.loads((stored / "results/results.json").read_text())
    now = to_plain(read_json(stored / "results/results.json", InspectResult))
    assert now["format_version"] == 0 and holds(now, before)


def holds(now, before):
    """Whether every value is still there. There may be new keys."""
    if isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


def test_a_results_folder_takes_a_new_run_and_a_report(stored):
    result = weldlens.inspect(
        stored / "scans/film.png", out=stored / "results", report=True, **FILM
    )
    (written,) = json.loads((stored / "results/results.json").read_text())["scans"]
    assert written["model"] == result["scans"][0]["model"] != "threshold"
    assert "film.png" in pdf_text(stored / "results/report.pdf")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_signed_workspace_opens_verifies_and_reports(stored, database, request):
    root, known = stored / database, expected(stored)
    shutil.copytree(stored / "model", root / "models" / known["with_model"]["model"])
    if database == "postgresql":
        import psycopg

        url = request.getfixturevalue("new_database")(f"released_{abs(hash(stored))}")
        with psycopg.connect(url) as link:
            link.execute((stored / "postgresql.sql").read_text())
        settings = json.loads((root / "workspace.json").read_text())
        (root / "workspace.json").write_text(json.dumps(settings | {"database": url}))

    weldlens.add(root, stored / "scans/film.png", weld="New", **FILM)
    with Server(root) as server:
        ada = Client(server.address, "Ada")
        welds = ada.read("queue", status="signed")["welds"]
        assert len(welds) == 3
        for weld in welds:
            (shot,) = ada.read(f"welds/{weld['id']}")["shots"]
            assert ada.read(f"shots/{shot['id']}")["marks"]
    assert weldlens.verify(root, head=known["heads"][database])["ok"]
    weldlens.report(root, out=stored / "reports")
    texts = [pdf_text(path) for path in (stored / "reports").rglob("*.pdf")]
    assert sum("Signed for the fixture" in text for text in texts) == 3
