from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import save_picture
from hypothesis import given
from hypothesis import strategies as st

import weldlens
from weldlens import WeldlensError
from weldlens.core.dataset import Label, Sample
from weldlens.formats.dataset import read_dataset
from weldlens.formats.groups import split_by_group, stratified_folds
from weldlens.formats.tables import read_table

pairs = st.lists(st.tuples(st.sampled_from("abcdefghij"), st.sampled_from("xyz")), min_size=1)


def samples_of(pairs):
    return [
        Sample(Path(str(index)), (Label(name),), group=group)
        for index, (group, name) in enumerate(pairs)
    ]


@given(pairs, st.integers(0, 9))
def test_a_split_parts_no_group_and_leaves_every_class_in_training(pairs, seed):
    train, validation = split_by_group(samples_of(pairs), seed=seed)
    assert len(train) + len(validation) == len(pairs)
    assert not {sample.group for sample in train} & {sample.group for sample in validation}
    assert {sample.labels[0].name for sample in train} == {name for _, name in pairs}


@given(pairs, st.integers(2, 5))
def test_each_group_is_in_exactly_one_fold(pairs, count):
    folds = stratified_folds(samples_of(pairs), count, seed=0)
    assert Counter(group for fold in folds for group in fold) == Counter(
        {group for group, _ in pairs}
    )


def test_folds_spread_each_class():
    samples = samples_of(zip("abcdef", "xxxyyy", strict=True))
    for fold in stratified_folds(samples, 3, seed=3):
        assert {sample.labels[0].name for sample in samples if sample.group in fold} == {"x", "y"}


@pytest.fixture
def root(tmp_path):
    for name in "abc":
        save_picture(tmp_path / f"{name}.png")
        (tmp_path / f"{name}.txt").write_text("0 .5 .5 .1 .1")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "file,group\na.png,w1\nb.png,w1\nc.png,w2\n",
        "\ufeffWeld list\r\n\r\nGroup ; File\r\nw1;A.PNG\r\n;\r\nW1;images\\b.png\r\nw2;c\r\n",
        'sep=\t\nfile\tgroup\n"a.png"\tw1\nb.png\tw1\nfile\tgroup\nc.png\tw2',
    ],
)
def test_groups_as_people_save_them(root, text):
    (root / "groups.csv").write_text(text, encoding="utf-8")
    assert [sample.group for sample in read_dataset(root).samples] == ["w1", "w1", "w2"]


def test_a_no_break_space_does_not_split_a_group(root):
    (root / "groups.csv").write_text(
        "file,group\na,weld 1\nb,weld\xa01\nc,weld  1", encoding="utf-8"
    )
    assert {sample.group for sample in read_dataset(root).samples} == {"weld 1"}


def test_a_scan_missing_from_the_table_is_named(root):
    (root / "groups.csv").write_text("file,group\na.png,w1\nb.png,w1\n")
    with pytest.raises(WeldlensError, match=r"no group for c\.png"):
        read_dataset(root)


def test_without_a_table_near_duplicates_share_a_group(root):
    pixels = np.random.default_rng(0).integers(200, size=(100, 200), dtype=np.uint8)
    save_picture(root / "a.png", pixels)
    save_picture(root / "c.png", pixels // 2 + 30)
    original, unrelated, near_duplicate = (sample.group for sample in read_dataset(root).samples)
    assert original == near_duplicate != unrelated


def test_true_sizes_go_to_the_nearest_flaw_or_the_whole_group(root):
    (root / "groups.csv").write_text("file,group\na.png,w1\nb.png,w1\nc.png,w2\n")
    (root / "a.txt").write_text("0 .1 .5 .1 .1\n0 .9 .5 .1 .1")
    rows = "a.png;;178;50;2,5\na.png;;20;52;1\n;w2;;;7\n"
    (root / "flaws.csv").write_text("File;Group;x;y;Size (mm)\n" + rows)
    sizes = [
        [label.truth.get("size_mm") for label in sample.labels]
        for sample in read_dataset(root).samples
    ]
    assert sizes == [[1, 2.5], [None], [7]]


def test_roboflows_copies_share_a_group_across_its_folders(tmp_path):
    names = ["train/w1_png.rf.0a", "train/w1_png.rf.1b", "train/w2_png.rf.2c", "valid/w1_png.rf.3d"]
    for name in names:
        save_picture(tmp_path / f"{name}.jpg")
        (tmp_path / f"{name}.txt").write_text("")
    groups = [sample.group for sample in read_dataset(tmp_path).samples]
    assert groups == ["w1_png", "w1_png", "w2_png", "w1_png"]
    (tmp_path / "groups.csv").write_text(
        "file,group\n" + "".join(f"{name}.jpg,{name}\n" for name in names)
    )
    with pytest.raises(WeldlensError, match="copies of one picture"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("groups.csv", "file,group\na,w1\nd.png,w1\nb,w1\nc,w1"),
        ("flaws.csv", "file,size\na,1\nd.png,2"),
        ("flaws.csv", "file,group,size\na,,1\n,d.png,2"),
        ("lineage.csv", "file,kind,source_group,source_sha256\na,real,,\nd.png,real,,"),
    ],
)
def test_a_row_that_matches_no_file_is_refused(root, name, text):
    (root / name).write_text(text)
    with pytest.raises(WeldlensError, match=rf'{name}: line 3 .*"d\.png"'):
        read_dataset(root)


def test_add_takes_nothing_in_while_a_row_matches_no_file(root, tmp_path_factory):
    (root / "groups.csv").write_text("file,group\na.png,W1\nbb.png,W1\n")
    workspace = tmp_path_factory.mktemp("station") / "workspace"
    with pytest.raises(WeldlensError, match=r'line 3 names "bb\.png"'):
        weldlens.add(workspace, root, modality="rt")
    assert not workspace.exists()


@given(
    st.text("aZ19ÄØßéü°µ–€", min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_table_reads_the_same_however_windows_saved_it(tmp_path_factory, name, encoding, newline):
    path = tmp_path_factory.mktemp("text") / "groups.csv"
    path.write_bytes(f"file;group;Prüfer{newline}a;{name}{newline}".encode(encoding))
    assert read_table(path, ["file", "group"]).cells("group") == [name]
