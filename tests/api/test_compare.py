import pytest

import weldlens
from weldlens.detect.bundle import read_card
from weldlens.formats.dataset import read_dataset
from weldlens.learn import comparing
from weldlens.learn.flaw_sets import select


def test_compare_keeps_its_test_groups_unseen_and_resumes(tofd_sets, tmp_path, monkeypatch):
    options = {"out": tmp_path, "folds": 2, "steps": 12, "batch_size": 4, "share": [0.5, 1.0]}
    result = weldlens.compare(tofd_sets / "train", **options)
    assert [row["name"] for row in result["table"]] == ["compact share=0.5", "compact share=1.0"]
    assert all(len(row["f1_folds"]) == 2 and row["parameters"] > 1e5 for row in result["table"])
    assert not read_card(tmp_path / result["model"]).lineage.groups & set(result["test_groups"])
    assert (tmp_path / "comparison.png").exists() and (tmp_path / "comparison.csv").exists()
    monkeypatch.setattr(comparing, "train_on", None)
    assert weldlens.compare(tofd_sets / "train", **options)["table"] == result["table"]


def test_flaw_sets(tofd_sets):
    dataset = read_dataset(tofd_sets / "train")

    def labels(flaw_set):
        return [
            label
            for sample in select(dataset, flaw_set, 1, 0, read_dataset).samples
            for label in sample.labels
        ]

    assert {label.name for label in labels("class=Root")} == {"root"}
    assert min(label.truth["size_mm"] for label in labels("size=3..")) >= 3
    assert (
        select(dataset, f"data={tofd_sets / 'test'}", 0.5, 0, read_dataset).root
        == tofd_sets / "test"
    )
    with pytest.raises(weldlens.WeldlensError, match="not one of"):
        labels("big")
