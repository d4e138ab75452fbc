import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import weldlens
from weldlens.cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_command_is_a_function_of_the_same_name():
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert commands == set(weldlens.__all__) - {"WeldlensError"}


def test_help_imports_nothing_heavy():
    script = (
        "import sys, weldlens.cli.main; print({'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_exit_codes_and_json_alone_on_stdout(tmp_path):
    assert "inspector gives the disposition" in run("demo", "--out", "demo").stdout
    (tmp_path / "bad.png").write_text("?")
    done, mixed, failed = (
        run("inspect", *paths, "--json") for paths in (["demo"], ["demo", "bad.png"], ["bad.png"])
    )
    assert (done.exit_code, mixed.exit_code, failed.exit_code) == (0, 1, 2)
    scans = json.loads(mixed.stdout)["scans"]
    assert {scan["modality"] for scan in scans} == {"rt", "tofd", "pulse-echo"}
    assert len({scan["file"] for scan in scans if scan["indications"]}) == 4
    assert len(list((tmp_path / "weldlens-results").iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect a.png --modality xray", "Choose from rt, tofd, pulse-echo"),
        ("inspect a.png --pixel-size -1", "above 0"),
        ("inspect a.png --model nowhere", "model.json"),
        ("evaluate .", "no labels found"),
        ("train . --out m --arch vgg", "Choose from auto, film, tofd, compact"),
        ("train . --out m --tuning lora", "for SAM"),
        ("pod t.csv --size a", "either --hit or --response"),
    ],
)
def test_mistakes_get_one_line_and_exit_2(arguments, message):
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_tables_of_a_whole_study(tofd_sets, tofd_model):
    assert (
        "separate flaws" in run("implant", tofd_sets / "test", "--out", "v", "--count", 24).stdout
    )
    assert "any class" in run("evaluate", tofd_sets / "test", "--model", tofd_model).stdout
    assert "False calls" in run("qualify", "v", "--model", tofd_model, "--out", "q").stdout
    assert "a90/95" in run("pod", "q/hits.csv", "--size", "size", "--hit", "hit").stdout
