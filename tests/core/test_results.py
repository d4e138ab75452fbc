import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

import weldlens
from weldlens.core.results import InspectResult
from weldlens.core.serialising import from_plain, read_json, to_plain
from weldlens.inspection.acceptance.rules import example_names

SCHEMA = Path(__file__).parents[2] / "docs/results.schema.json"


def test_the_published_schema_is_that_of_the_types():
    """After changing them, `make schema` writes it again."""
    assert json.loads(SCHEMA.read_text(encoding="utf-8")) == msgspec.json.schema(InspectResult)


def test_results_of_every_technique_fit_the_schema_and_read_back_whole(examples, tmp_path):
    files = [*examples.values(), tmp_path / "missing.png"]
    returned = weldlens.inspect(files, rules=example_names(), thickness=20, out=tmp_path)
    assert returned == json.loads((tmp_path / "results.json").read_text())
    jsonschema.validate(returned, json.loads(SCHEMA.read_text(encoding="utf-8")))
    assert to_plain(read_json(tmp_path / "results.json", InspectResult)) == returned
    assert {own["format_version"] for own in [returned, *returned["scans"]]} == {1}


def test_results_of_a_later_format_are_refused():
    with pytest.raises(ValueError, match="format_version"):
        from_plain({"format_version": 2, "scans": [], "errors": [], "skipped": []}, InspectResult)
