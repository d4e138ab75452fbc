import csv
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from helpers import pdf_text, save_picture

import weldlens
from weldlens import WeldlensError
from weldlens.cli.console import claimed_results_folder
from weldlens.reporting import batch, watching


@pytest.fixture(autouse=True)
def _in_a_folder_with_one_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watching, "QUIET_S", 0.01)
    save_picture(Path("in/a.bmp"))
    save_picture(Path("other.bmp"))


def run(paths="in", **options):
    return weldlens.inspect(paths, **{"modality": "rt", "out": "out"} | options)


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def written():
    return sorted(path.name for path in Path("out").rglob("[!.]*") if path.is_file())


def totals():
    return json.loads(Path("out/results.json").read_text())


def test_a_new_run_leaves_nothing_of_the_last():
    run(report=True)
    shutil.copy("other.bmp", "in/a.bmp")
    assert run() == totals()
    stem = f"a-{sha256('other.bmp')[:16]}"
    assert written() == [f"{stem}-1.overlay.jpg", f"{stem}.json", "indications.csv", "results.json"]


def test_a_run_that_reads_nothing_says_so_in_every_file():
    run(report=True)
    Path("in/a.bmp").write_bytes(b"BM")
    run(report=True)
    assert not totals()["scans"] and totals()["errors"]
    assert "NOT READ" in pdf_text("out/report.pdf")
    assert not [name for name in written() if name.startswith("a-")]


def test_a_run_that_finds_no_scan_withdraws_the_totals_but_keeps_the_work():
    run()
    Path("in/a.bmp").rename("in/a.opd")
    with pytest.raises(WeldlensError, match=r"No scans found.*a\.opd"):
        run()
    assert (totals()["scans"], totals()["skipped"]) == ([], [str(Path("in/a.opd"))])
    assert len(list(Path("out/scans").iterdir())) == 1


def test_an_interrupted_run_leaves_no_old_totals():
    def interrupt(*_):
        raise KeyboardInterrupt

    run(report=True)
    with pytest.raises(KeyboardInterrupt):
        run(thickness=9, progress=interrupt)
    assert all(name.startswith("a-") for name in written())
    assert run()["scans"]


def test_the_users_files_are_never_deleted_or_overwritten():
    (scan,) = run(report=True)["scans"]
    (kept,) = Path("out/scans").iterdir()
    own = {
        Path("out/report.pdf"): Path("out/report.pdf").read_bytes() + b"% signed",
        Path("out", f"copy of {scan['overlay']}"): b"picture",
        kept.with_name(f"copy of {kept.name}"): kept.read_bytes(),
        Path("out/scans/mine-0123456789abcdef.json"): b"{}",
    }
    for path, content in own.items():
        path.write_bytes(content)
    (note,) = run("other.bmp")["notes"]
    assert "report.pdf" in note and not Path("out/report.html").exists()
    assert all(path.read_bytes() == content for path, content in own.items())
    Path("out/results.json").write_text("mine")
    run(report=True)
    assert Path("out/report (earlier 1).pdf").read_bytes().endswith(b"% signed")
    assert Path("out/results (earlier 1).json").read_text() == "mine"


def test_a_report_that_was_never_recorded_is_known_by_its_content():
    run(report=True)
    Path("out/.weldlens-report.json").unlink()
    assert not run()["notes"]
    assert not [name for name in written() if name.endswith(("pdf", "html", "xlsx"))]


def test_a_second_run_is_refused_while_the_first_writes():
    refusals = []

    def start_another(*_):
        with pytest.raises(WeldlensError, match="another run") as refusal:
            run(thickness=9)
        refusals.append(refusal)

    assert run(thickness=12, progress=start_another)["scans"][0]["thickness_mm"] == 12
    assert refusals


def test_lazy_results_are_never_those_of_a_later_run():
    first = run(thickness=12, lazy=True)
    run(thickness=9)
    with pytest.raises(WeldlensError, match="later run"):
        list(first["scans"])


def test_runs_that_start_together_get_folders_of_their_own():
    with claimed_results_folder() as one, claimed_results_folder() as other:
        assert one != other
    assert not one.parent.exists()


def test_a_file_that_changes_while_it_is_read_gets_no_verdict(monkeypatch):
    examine = batch.examine_file

    def replace_first(*given, **more):
        shutil.copy("other.bmp", "in/a.bmp")
        return examine(*given, **more)

    monkeypatch.setattr(batch, "examine_file", replace_first)
    assert "changed while" in run()["errors"][0]["message"]
    assert written() == ["indications.csv", "results.json"]


def test_a_run_does_not_list_its_own_files_among_the_inputs():
    assert run(out="in/out", report=True) == run(out="in/out", report=True)


def test_everything_that_is_met_is_listed(monkeypatch):
    for name in ("day2/b.png", "in/.hidden/c.png", "in/locked/d.png", "in/ws/e.png"):
        save_picture(Path(name))
    for name in ("in/weld.opd", "in/ws/workspace.json"):
        Path(name).write_text("{}")
    Path("in/empty").mkdir()
    links = {"day2": "../day2", "up": "..", "here": ".", "twin.bmp": "a.bmp"}
    for name, target in (links | {"self.png": "self.png", "day3": "../unmounted"}).items():
        Path("in", name).symlink_to(target)
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = run(report=True)
    assert [Path(scan["file"]).name for scan in result["scans"]] == ["a.bmp", "b.png"]
    failed = [Path(error["file"]).name for error in result["errors"]]
    assert failed == ["day3", "locked", "self.png"]
    skipped = [Path(name).name for name in result["skipped"]]
    assert skipped == [".hidden", "empty", "here", "twin.bmp", "up", "weld.opd", "ws"]
    with Path("out/indications.csv").open(encoding="utf-8-sig") as stream:
        rows = [row["file"] for row in csv.DictReader(stream) if row["class"] == "skipped"]
    assert rows == result["skipped"] and "weld.opd" in pdf_text("out/report.pdf")


def watch(*steps):
    """Each step is called at every turn until it returns true."""
    left, turns = list(steps), iter(range(2000))

    def progress(task, *_):
        assert next(turns, None) is not None
        if task == "Watching" and Path("out/results.json").exists() and left[0]():
            left.pop(0)
        if not left:
            raise KeyboardInterrupt

    return run(watch=True, progress=progress)


def overwrite_keeping_size_and_time():
    before = Path("in/a.bmp").stat()
    Path("in/a.bmp").write_bytes(Path("other.bmp").read_bytes())
    os.utime("in/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    return True


@pytest.mark.parametrize("stamp_tells", [True, False])
def test_watching_sees_a_replacement_of_the_same_size_and_time(monkeypatch, stamp_tells):
    if not stamp_tells:
        monkeypatch.setattr(watching, "file_stamp", lambda path: (1,))
    result = watch(
        overwrite_keeping_size_and_time,
        lambda: [scan["sha256"] for scan in totals()["scans"]] == [sha256("other.bmp")],
    )
    assert result == totals() and len(written()) == 4


def test_a_replacement_at_the_last_moment_withdraws_the_verdict():
    result = watch(overwrite_keeping_size_and_time)
    assert not result["scans"] and "not been inspected" in result["errors"][0]["message"]


def test_watching_lists_what_it_cannot_read_and_reuses_earlier_work(monkeypatch):
    run()
    monkeypatch.setattr(batch, "examine_file", None)
    Path("in/self.png").symlink_to("self.png")
    result = watch(lambda: Path("in/weld.opd").write_text("x"), lambda: totals()["skipped"])
    assert (len(result["scans"]), len(result["errors"]), len(result["skipped"])) == (1, 1, 1)
