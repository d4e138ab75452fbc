import pytest
from helpers import save_picture

import weldlens
from weldlens.workspace.rows import Shot, Signature, Weld
from weldlens.workspace.store import Workspace


@pytest.fixture
def add(tmp_path):
    path = save_picture(tmp_path / "a.png")
    weldlens.add(tmp_path / "ws", path, modality="rt", pixel_size=0.004, thickness=12, welder="W7")
    return lambda **options: weldlens.add(tmp_path / "ws", path, **options)


def stored(tmp_path):
    with Workspace(tmp_path / "ws") as store, store.read() as reader:
        ((weld,), (shot,)) = reader.where(Weld), reader.where(Shot)
    return weld, shot


def test_corrected_options_are_applied_and_the_others_are_kept(add, tmp_path):
    result = add(pixel_size=0.04, welder="W8")
    weld, shot = stored(tmp_path)
    assert (shot.scans[0].axes.columns.step, shot.scans[0].thickness_mm) == (0.04, 12)
    assert weld.welder == "W8" and weldlens.verify(tmp_path / "ws")["ok"]
    (file,) = result["scans"]
    assert (file["new"], file["changed"]) == (False, ["pixel_size", "welder"])
    assert "keep the thickness" in result["notes"][1]


def test_a_shot_that_waits_for_new_rules_shows_no_old_outcome(add, tmp_path):
    (file,) = add(rules="illustrative-rt", later=True)["scans"]
    assert (file["state"], file["summary"]) == ("waiting", None)
    assert add()["scans"][0]["summary"]["proposal"] == "cannot be assessed"


def test_another_modality_starts_from_fresh_settings(add, tmp_path):
    add(modality="pulse-echo")
    (scan,) = stored(tmp_path)[1].scans
    assert (scan.modality, scan.scale_source) == ("pulse-echo", None)


def test_a_signed_weld_never_changes_and_new_options_are_an_error(add, tmp_path):
    weld, _ = stored(tmp_path)
    with Workspace(tmp_path / "ws") as store, store.change("ada", "sign") as change:
        change.set(weld, signature=Signature("ada", "Ada", "2", change.at, change.number, ""))
    before = stored(tmp_path)
    assert not add(modality="rt", pixel_size=0.004)["errors"]
    for options in ({"pixel_size": 0.04}, {"welder": "W8"}):
        (error,) = add(**options)["errors"]
        assert "is signed" in error["message"] and next(iter(options)) in error["message"]
    assert stored(tmp_path) == before
