import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from station import Server

import weldlens
from weldlens.formats.procedure import Procedure
from weldlens.formats.toml import parse_toml
from weldlens.inspection.acceptance.rules import RuleSet

DOCS = Path(__file__).parents[1] / "docs"


def blocks(name, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (DOCS / name).read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.mark.parametrize("name", ["tutorial-inspector.md", "tutorial-engineer.md"])
def test_the_tutorials_commands_run(name, tmp_path):
    for line in "".join(blocks(name, "sh")).splitlines():
        _, command, *words = shlex.split(line)
        if command == "serve":
            with Server(tmp_path / words[0]) as server:
                assert server.admin().read("queue")["total"] == 4
        else:
            done = subprocess.run(
                [sys.executable, "-m", "weldlens", command, *words],
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{line}\n{done.stderr}"


def test_the_documented_procedure_and_rules_parse():
    procedure, rules = blocks("assessing.md", "toml")
    assert (
        parse_toml(procedure, Procedure, "p").weld.thickness_mm == 20
        and len(parse_toml(rules, RuleSet, "r").rule) == 2
    )


def test_every_command_is_listed_and_every_link_leads_somewhere():
    listed = (DOCS / "commands.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in listed for name in weldlens.__all__)
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for file, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            titles = (
                re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                if anchor
                else []
            )
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ], (page.name, anchor)
