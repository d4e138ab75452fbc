import json

import numpy as np
import pytest
from helpers import save_picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from weldlens import WeldlensError
from weldlens.formats.dataset import read_dataset
from weldlens.formats.labels.coco import _decode_runs
from weldlens.formats.labels.shapes import polygon_label

SHAPE = (100, 200)


def yolo(root, x0, y0, x1, y1):
    (root / "classes.txt").write_text("pore\ncrack\n")
    (root / "labels").mkdir()
    numbers = (x0 + x1) / 400, (y0 + y1) / 200, (x1 - x0) / 200, (y1 - y0) / 100
    (root / "labels/a.txt").write_text(f"1 {' '.join(map(str, numbers))}\n")


def voc(root, x0, y0, x1, y1):
    edges = f"<xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin><xmax>{x1}</xmax><ymax>{y1}</ymax>"
    item = f"<object><name>crack</name><bndbox>{edges}</bndbox></object>"
    (root / "a.xml").write_text(f"<annotation><filename>old.png</filename>{item}</annotation>")


def coco(root, x0, y0, x1, y1, **annotation):
    annotation |= {"image_id": 9, "category_id": 40, "bbox": [x0, y0, x1 - x0, y1 - y0]}
    document = {
        "images": [{"id": 9, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 3, "name": "pore"}, {"id": 40, "name": "crack"}],
        "annotations": [annotation],
    }
    (root / "instances.json").write_text(json.dumps(document))


def labelme(root, x0, y0, x1, y1, width=200):
    dragged_backwards = {
        "label": "crack",
        "shape_type": "rectangle",
        "points": [[x1, y0], [x0, y1]],
    }
    document = {"shapes": [dragged_backwards], "imagePath": "..\\images\\A.PNG", "imageData": None}
    document |= {"imageWidth": width, "imageHeight": 100}
    (root / "renamed.json").write_text(json.dumps(document))


def masks(root, x0, y0, x1, y1):
    (root / "classes.txt").write_text("\ufeffpore\r\ncrack\r\n", encoding="utf-8")
    values = np.zeros(SHAPE, np.uint8)
    values[y0:y1, x0:x1] = 2
    image = Image.fromarray(values).convert("P")
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    (root / "masks").mkdir()
    image.save(root / "masks/a.png")


@pytest.fixture
def root(tmp_path):
    save_picture(tmp_path / "images/a.png")
    return tmp_path


@given(st.integers(0, 198), st.integers(0, 98), st.integers(1, 200), st.integers(1, 100))
def test_every_format_gives_the_same_box(tmp_path_factory, x, y, width, height):
    box = x, y, min(x + width, 200), min(y + height, 100)
    for write in (yolo, voc, coco, labelme, masks):
        root = tmp_path_factory.mktemp("labels")
        save_picture(root / "images/a.png")
        write(root, *box)
        ((label,),) = [sample.labels for sample in read_dataset(root).samples]
        assert (label.name, label.box) == ("crack", pytest.approx(box)), write.__name__


@given(st.integers(0, 150), st.integers(0, 60), st.integers(1, 50), st.integers(1, 40))
def test_a_rectangular_polygon_fills_exactly_its_pixels(x, y, width, height):
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float) + np.array([x, y])
    label = polygon_label("a", [corners], SHAPE)
    assert (label.box, label.mask.sum()) == ((x, y, x + width, y + height), width * height)


def test_coco_run_lengths_go_down_the_columns(root):
    coco(root, 0, 0, 1, 1, segmentation={"size": SHAPE, "counts": [305, 10, 90, 10, 19585]})
    assert read_dataset(root).samples[0].labels[0].box == (3, 5, 5, 15)
    assert _decode_runs("a9:j2Kgnb0") == [305, 10, 90, 5, 19505]


def test_a_scan_without_a_label_file_is_not_taken_as_sound(root):
    yolo(root, 10, 10, 20, 20)
    save_picture(root / "images/sound.png")
    save_picture(root / "images/forgotten.png")
    (root / "labels/sound.txt").write_text("")
    (root / "images/._a.png").write_text("resource fork")
    dataset = read_dataset(root)
    assert {sample.path.name: len(sample.labels) for sample in dataset.samples} == {
        "a.png": 1,
        "sound.png": 0,
    }
    assert [path.name for path in dataset.unlabelled] == ["forgotten.png"]


@pytest.mark.parametrize(
    "line", ["1 0,5 0,5 0,1 0,2", "1,0.5,0.5,0.1,0.2", "1;0,5;0,5;0,1;0,2\r\n\r\n"]
)
def test_yolo_as_a_spreadsheet_saves_it(root, line):
    yolo(root, 0, 0, 1, 1)
    (root / "labels/a.txt").write_text(line)
    assert read_dataset(root).samples[0].labels[0].box == pytest.approx((90, 40, 110, 60))


@pytest.mark.parametrize(
    ("line", "message"),
    [("1 100 50 20 20", "outside the image"), ("5 .5 .5 .1 .1", "class 5"), ("1 .5 .5", "line 1")],
)
def test_a_bad_yolo_line_is_named(root, line, message):
    yolo(root, 0, 0, 1, 1)
    (root / "labels/a.txt").write_text(line)
    with pytest.raises(WeldlensError, match=rf"a\.txt: .*{message}"):
        read_dataset(root)


def test_an_image_resized_after_labelling_is_an_error(root):
    labelme(root, 1, 1, 9, 9, width=400)
    with pytest.raises(WeldlensError, match="resized"):
        read_dataset(root)


def test_a_label_cannot_name_an_image_outside_its_folder(tmp_path):
    save_picture(tmp_path / "images/a.png")
    (tmp_path / "data").mkdir()
    labelme(tmp_path / "data", 1, 1, 9, 9)
    with pytest.raises(WeldlensError, match="has a scan"):
        read_dataset(tmp_path / "data")


def test_a_folder_per_class_with_a_sound_one(tmp_path):
    for name in ("Crack/1.png", "No defect/1.png", "pore/2.png"):
        save_picture(
            tmp_path / name, np.random.default_rng(len(name)).integers(9, size=SHAPE, dtype="u1")
        )
    names = [[label.name for label in sample.labels] for sample in read_dataset(tmp_path).samples]
    assert names == [["Crack"], [], ["pore"]]


def test_voc_and_yolo_agree_on_the_public_frames(public, tmp_path):
    frames = read_dataset(public / "pipe/train").samples[::40]
    for sample in frames:
        (tmp_path / sample.path.name).write_bytes(sample.path.read_bytes())
        xml = public / "pipe/voc" / f"{sample.path.stem}.xml"
        (tmp_path / xml.name).write_bytes(xml.read_bytes())
    for ours, theirs in zip(read_dataset(tmp_path).samples, frames, strict=True):
        assert [label.name for label in ours.labels] == [label.name for label in theirs.labels]
        np.testing.assert_allclose(
            [label.box for label in ours.labels], [label.box for label in theirs.labels], atol=1.6
        )


def test_mlndt_labels(public):
    assert sum(bool(sample.labels) for sample in read_dataset(public / "ml-ndt").samples) == 7
