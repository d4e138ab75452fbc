"""Labels as each tool exports them, on a picture of 200 × 100."""

import json

import numpy as np
import pytest
from helpers import save_picture
from hypothesis import given
from hypothesis import strategies as st

import weldlens
from weldlens import WeldlensError
from weldlens.core.dataset import Label
from weldlens.core.masks import covered, pixel_box
from weldlens.formats.dataset import read_dataset
from weldlens.formats.labels.shapes import polygon_label
from weldlens.formats.labels.writers import WRITERS, LabelledImage

SHAPE, WHOLE = (100, 200), (0, 0, 200, 100)
STROKE = list(bytes.fromhex("00013880391bff1fb700ddfffc08bc0377fffffff00e296e00"))
"""Rows 10 and 11 of columns 30 to 89, as Label Studio's own encoder packs them."""


@pytest.fixture
def root(tmp_path):
    save_picture(tmp_path / "data/images/a.png")
    return tmp_path / "data"


def only(root, **options):
    (sample,) = read_dataset(root, **options).samples
    return sample


def places(labels):
    return [(label.name, pixel_box(label)) for label in labels]


def cvat(root, shapes, more=""):
    image = f'<image id="0" name="a.png" width="200" height="100">{shapes}</image>'
    (root / "annotations.xml").write_text(f"<annotations><meta/>{image}{more}</annotations>")


def coco(root, *annotations, categories=({"id": 1, "name": "crack"},)):
    document = {
        "images": [{"id": 0, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": categories,
        "annotations": [{"image_id": 0, "category_id": 1} | item for item in annotations],
    }
    (root / "instances.json").write_text(json.dumps(document))


def voc(root, content, head=""):
    size = "<size><width>200</width><height>100</height></size>"
    (root / "a.xml").write_text(f"<annotation>{head}{size}{content}</annotation>")


def voc_box(x0, y0, x1, y1, more=""):
    edges = f"<xmin>{x0}</xmin><ymin>{y0}</ymin><xmax>{x1}</xmax><ymax>{y1}</ymax>"
    return f"<object><name>crack</name><bndbox>{edges}</bndbox>{more}</object>"


def labelme(root, *shapes, flags=None, name="a"):
    document = {"shapes": shapes, "flags": flags, "imageHeight": 100, "imageWidth": 200}
    (root / f"{name}.json").write_text(json.dumps(document))


def rectangle(name, x0, y0, x1, y1, **more):
    return {"label": name, "shape_type": "rectangle", "points": [[x0, y0], [x1, y1]], **more}


def region(kind, identity="r", **value):
    size = {"original_width": 200, "original_height": 100}
    return {"id": identity, "type": kind, "value": value, **size}


def label_studio(root, *results, picture="/data/upload/3/0f3a77c1-a.png", annotations=None):
    task = {
        "id": 7,
        "data": {"image": picture},
        "annotations": annotations or [{"result": results}],
    }
    unopened = {"data": {"image": "b.png"}, "annotations": [], "predictions": [{"result": []}]}
    (root / "project.json").write_text(json.dumps([task, unopened]))


def yolo(root, text, classes="crack\n"):
    (root / "labels").mkdir(exist_ok=True)
    (root / "labels/a.txt").write_text(text)
    if classes:
        (root / "classes.txt").write_text(classes)


CVAT_SOURCE = "<source><database>Unknown</database><annotation>Unknown</annotation></source>"


@given(st.integers(20, 180), st.integers(10, 90), st.integers(20, 90), st.floats(1, 359))
def test_every_tool_turns_a_box_the_same_way(tmp_path_factory, x, y, length, degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    across = np.array([-along[1], along[0]])
    ways = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    corners = np.array(
        [(x, y) + end * along * length / 2 + side * across * 6 for end, side in ways]
    )
    x0, y0, x1, y1 = x - length / 2, y - 6, x + length / 2, y + 6
    rotation = f"<attribute><name>rotation</name><value>{degrees}</value></attribute>"
    turned = f"<cx>{x}</cx><cy>{y}</cy><w>{length}</w><h>12</h><angle>{np.radians(degrees)}</angle>"
    percent = {"x": corners[0, 0] / 2, "y": corners[0, 1], "width": length / 2, "height": 12}
    tools = {
        "CVAT": lambda root: cvat(
            root,
            f'<box label="crack" xtl="{x0}" ytl="{y0}" xbr="{x1}" ybr="{y1}" rotation="{degrees}"/>',
        ),
        "CVAT's COCO": lambda root: coco(
            root,
            {"bbox": [x0, y0, length, 12], "segmentation": [], "attributes": {"rotation": degrees}},
        ),
        "CVAT's VOC": lambda root: voc(
            root, voc_box(x0, y0, x1, y1, f"<attributes>{rotation}</attributes>"), CVAT_SOURCE
        ),
        "roLabelImg": lambda root: voc(
            root, f"<object><name>crack</name><robndbox>{turned}</robndbox></object>"
        ),
        "Label Studio": lambda root: label_studio(
            root, region("rectanglelabels", rectanglelabels=["crack"], rotation=degrees, **percent)
        ),
        "X-AnyLabeling": lambda root: labelme(
            root,
            {
                "label": "crack",
                "shape_type": "rotation",
                "points": corners.tolist(),
                "direction": 1,
            },
        ),
        "YOLO": lambda root: yolo(root, "0 " + " ".join(map(str, (corners / (200, 100)).ravel()))),
    }
    offsets = np.stack(np.meshgrid(np.arange(200) - x, np.arange(100) - y), axis=-1) + 0.5
    outside_px = np.maximum(abs(offsets @ along) - length / 2, abs(offsets @ across) - 6)
    for tool, write in tools.items():
        root = tmp_path_factory.mktemp("turned")
        save_picture(root / "images/a.png")
        write(root)
        pixels = covered(only(root).labels, WHOLE)
        assert pixels[outside_px < -1.5].all() and not pixels[outside_px > 1.5].any(), tool


@given(st.lists(st.tuples(st.integers(-60, 260), st.integers(-60, 160)), min_size=2, max_size=5))
def test_an_overhanging_outline_is_the_part_of_it_on_the_picture(points):
    outline = np.array([(100, 50), *points], float)
    cut = polygon_label("a", [outline], SHAPE, may_overhang=True)
    whole = polygon_label("a", [outline + 100], (300, 400))
    near = covered([whole], (100, 100, 300, 200))
    assert (covered([cut], WHOLE) != near).sum() <= 0.5 * np.abs(np.diff(outline, axis=0)).sum()
    assert min(cut.box) >= 0 and cut.box[2] <= 200 and cut.box[3] <= 100


def test_an_overhang_is_refused_where_the_picture_may_have_been_resized(root):
    voc(root, voc_box(151, 11, 230, 30))
    assert places(only(root).labels) == [("crack", (150, 10, 200, 30))]
    (root / "a.xml").write_text(f"<annotation>{voc_box(151, 11, 230, 30)}</annotation>")
    with pytest.raises(WeldlensError, match="resized"):
        read_dataset(root)


def test_cvats_shapes_groups_and_attributes(root):
    cvat(
        root,
        '<ellipse label="pore" cx="50" cy="50" rx="20" ry="5" rotation="90"/>'
        '<mask label="slag" rle="1, 2, 3" left="10" top="20" width="3" height="2"/>'
        '<polygon label="crack" points="100,10;120,10;120,20" group_id="4"/>'
        '<polyline label="crack" points="130,10;150,30" group_id="4"/>'
        '<box label="pore" xtl="1" ytl="2" xbr="9" ybr="8" group_id="0" occluded="1"/>'
        '<box label="pore" xtl="60" ytl="2" xbr="69" ybr="8" group_id="0">'
        '<attribute name="difficult">true</attribute></box><tag label="night shift"/>',
    )
    sample = only(root)
    assert places(sample.labels) == [
        ("pore", (45, 30, 55, 70)),
        ("slag", (11, 20, 13, 21)),
        ("crack", (100, 10, 150, 30)),
        ("pore", (1, 2, 9, 8)),
    ]
    assert places(sample.ignored) == [("pore", (60, 2, 69, 8))]


def test_a_box_grouped_with_its_own_outline_does_not_fill_it(root):
    cvat(
        root,
        '<box label="crack" xtl="10" ytl="10" xbr="50" ybr="50" group_id="1"/>'
        '<polygon label="crack" points="10,10;50,10;50,50" group_id="1"/>',
    )
    (label,) = only(root).labels
    assert label.mask.mean() == pytest.approx(0.5, abs=0.03)


def test_a_crowd_is_ignored_but_cvats_brush_is_a_flaw(root):
    mask = {"size": SHAPE, "counts": [305, 10, 90, 10, 19585]}
    coco(
        root,
        {"segmentation": mask, "iscrowd": 1},
        {"segmentation": mask, "iscrowd": 1, "attributes": {"occluded": False}},
        {"bbox": [50, 50, 9, 9], "iscrowd": 0, "ignore": 1},
    )
    sample = only(root)
    assert places(sample.labels) == [("crack", (3, 5, 5, 15))]
    assert places(sample.ignored) == [("crack", (3, 5, 5, 15)), ("crack", (50, 50, 59, 59))]


def test_roboflows_name_for_the_project_is_no_class(root):
    categories = [{"id": 0, "name": "welds", "supercategory": "none"}, {"id": 1, "name": "crack"}]
    coco(root, {"bbox": [1, 1, 9, 9]}, categories=categories)
    assert read_dataset(root).classes == ("crack",)


def test_vocs_difficult_objects_outlines_and_origins(root):
    polygon = "<polygon><x1>5</x1><y1>5</y1><x2>45</x2><y2>5</y2><x3>45</x3><y3>25</y3></polygon>"
    voc(root, voc_box(61, 11, 70, 20, "<difficult>1</difficult>") + voc_box(6, 6, 45, 25, polygon))
    sample = only(root)
    assert places(sample.ignored) == [("crack", (60, 10, 70, 20))]
    assert sample.labels[0].mask.mean() == pytest.approx(0.5, abs=0.05)
    for head in (CVAT_SOURCE, "<owner><name>Label Studio</name></owner>"):
        voc(root, voc_box(60, 10, 70, 20), head)
        assert places(only(root).labels) == [("crack", (60, 10, 70, 20))]


def test_labelmes_groups_and_regions_to_ignore(root):
    labelme(
        root,
        rectangle("crack", 10, 10, 20, 20, group_id=0),
        rectangle("pore", 30, 10, 40, 20, group_id=0),
        rectangle("Crack", 50, 10, 60, 20, group_id=0),
        rectangle("__ignore__", 0, 50, 10, 60),
        rectangle("slag", 20, 50, 30, 60, difficult=True, flags=None),
        rectangle("slag", 40, 50, 50, 60, flags={"ignore": True}),
        rectangle("slag", 60, 50, 70, 60, difficult=False, flags={"ignore": False, "deep": True}),
        rectangle("_background_", 0, 80, 200, 100),
    )
    sample = only(root)
    assert [box for _, box in places(sample.labels)] == [
        (10, 10, 60, 20),
        (30, 10, 40, 20),
        (60, 50, 70, 60),
    ]
    assert sample.labels[0].mask.sum() == 200
    assert sorted(region.box[0] for region in sample.ignored) == [0, 20, 40]


def test_a_class_for_the_whole_scan_never_leaves_it_sound(root):
    save_picture(root / "images/b.png")
    labelme(root, flags={"crack": True, "good": False})
    labelme(root, flags={"crack": False, "good": True}, name="b")
    assert [sample.labels for sample in read_dataset(root).samples] == [(Label("crack"),), ()]
    labelme(root, rectangle("pore", 1, 1, 9, 9), name="b")
    with pytest.raises(WeldlensError, match=r'a\.png: is marked "crack", but no such flaw'):
        read_dataset(root)
    labelme(root, flags={"__ignore__": True})
    assert only(root).path.name == "b.png"


def test_label_studios_regions(root):
    box = {"x": 50, "y": 10, "width": 10, "height": 20}
    label_studio(
        root,
        region("ellipselabels", "1", ellipselabels=["pore"], x=25, y=50, radiusX=5, radiusY=4),
        region("polygonlabels", "2", polygonlabels=["slag"], points=[[5, 5], [10, 5], [10, 30]]),
        region("rectangle", "3", **box),
        region("labels", "3", labels=["crack"], **box),
        region("textarea", "3", text=["deep"], **box),
        region("brushlabels", "4", brushlabels=["crack"], format="rle", rle=STROKE),
        region("rectanglelabels", "5", rectanglelabels=["pore"], **box),
        region("choices", "5", choices=["Difficult"], **box),
        {"type": "relation", "from_id": "1", "to_id": "2"},
    )
    save_picture(root / "images/b.png")
    dataset = read_dataset(root)
    assert places(dataset.samples[0].labels) == [
        ("pore", (40, 46, 60, 54)),
        ("slag", (10, 5, 20, 30)),
        ("crack", (100, 10, 120, 30)),
        ("crack", (30, 10, 90, 12)),
    ]
    assert places(dataset.samples[0].ignored) == [("pore", (100, 10, 120, 30))]
    assert [path.name for path in dataset.unlabelled] == ["b.png"]


@pytest.mark.parametrize(
    "picture", ["/data/local-files/?d=my%20films/a.png", "s3://films/a.png?expires=1", "a.png"]
)
def test_label_studio_takes_the_ground_truth_and_no_skipped_annotation(root, picture):
    drawn = [region("rectanglelabels", rectanglelabels=["crack"], x=5, y=5, width=5, height=5)]
    for others in ({"was_cancelled": True, "ground_truth": True}, {}):
        annotations = [{"result": [], **others}, {"result": drawn, "ground_truth": True}]
        label_studio(root, picture=picture, annotations=annotations)
        assert places(only(root).labels) == [("crack", (10, 5, 20, 10))]


@pytest.mark.parametrize(
    "more",
    [
        "0.87",
        "12",
        "0.87 12",
        "0.4 0.4 2 0.6 0.6 1",
        "0.0 0.0 0 0.0 0.0 0",
        "0.4 0.4 2 0.6 0.6 1 7",
    ],
)
def test_yolos_further_columns_leave_the_box_as_it_is(root, more):
    yolo(root, f"0 0.5 0.5 0.2 0.2 0.1 0.1 2 0.1 0.1 2\n0 0.5 0.5 0.2 0.2 {more}")
    label = only(root).labels[1]
    assert (pixel_box(label), label.mask) == ((80, 40, 120, 60), None)


def test_yolos_data_file_of_any_name_gives_names_and_key_points(root):
    yolo(root, "3 0.5 0.5 0.2 0.2 0.4 0.4 0.6 0.6", classes=None)
    (root / "args.yaml").write_text("epochs: 3\n")
    assert "go by number" in read_dataset(root).notes[-1]
    (root / "welds.yml").write_text("kpt_shape: [2, 2]\nnames:\n  0: no\n  3: crack\n")
    assert places(only(root).labels) == [("crack", (80, 40, 120, 60))]
    assert read_dataset(root).classes == ("no", "crack")
    (root / "classes.txt").write_text("crack\n")
    with pytest.raises(WeldlensError, match="list different classes"):
        read_dataset(root)


def test_label_studios_yolo_numbers_and_file_names(root):
    yolo(root, "0 0.5 0.5 0.2 0.2", classes="good\ncrack\n")
    (root / "labels/a.txt").rename(root / "labels/0f3a77c1-a.txt")
    categories = [{"id": 1, "name": "good"}, {"id": 0, "name": "crack"}]
    (root / "notes.json").write_text(json.dumps({"categories": categories}))
    assert places(only(root).labels) == [("crack", (80, 40, 120, 60))]


KEY_POINT = region("keypointlabels", keypointlabels=["pore"], x=5, y=5, width=1)
REFUSED = {
    "video tracks": lambda root: cvat(root, "", '<track label="crack"/>'),
    "drawn as <points>": lambda root: cvat(root, '<points label="pore" points="5,5"/>'),
    "no bbox or segmentation": lambda root: coco(root, {"segments_info": []}),
    "flaws are in a mask": lambda root: voc(root, "<segmented>1</segmented>"),
    "has no <bndbox>": lambda root: voc(
        root, "<object><name>a</name><polygon><pt/></polygon></object>"
    ),
    "in no <object>": lambda root: voc(root, voc_box(1, 1, 9, 9).replace("object", "Object")),
    "is a point": lambda root: labelme(
        root, {"label": "a", "shape_type": "point", "points": [[1, 1]]}
    ),
    "not a rectangle": lambda root: label_studio(root, KEY_POINT),
    "task 7 has 2 annotations": lambda root: label_studio(root, annotations=[{"result": []}] * 2),
    "JSON-MIN": lambda root: (root / "a.json").write_text('[{"annotator": 1, "annotation_id": 1}]'),
    "neither a confidence nor a track": lambda root: yolo(root, "0 .5 .5 .2 .2 -0.7"),
    "could be a triangle": lambda root: yolo(root, "0 .5 .5 .2 .2 .9 1"),
    "fractions of its sides": lambda root: yolo(root, "0 .5 .5 40 20"),
    "seems to hold masks": lambda root: [
        save_picture(root / name / "b.png") for name in ("img", "gt")
    ],
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_understood_is_refused(root, message):
    REFUSED[message](root)
    with pytest.raises(WeldlensError, match=message):
        read_dataset(root)


@pytest.mark.parametrize(
    ("name", "is_sound"),
    [
        (name, True)
        for name in ("Good Weld", "good_welding", "weld-OK", "No defects", "non-defective")
    ]
    + [
        (name, False)
        for name in ("Bad Weld", "not good", "no good", "NOK", "void", "weld", "defect")
    ],
)
def test_the_usual_names_for_sound_metal(root, name, is_sound):
    yolo(root, "0 .5 .5 .2 .2", classes=name)
    assert len(only(root).labels) == (0 if is_sound else 1)


def test_a_user_can_say_that_a_class_is_sound(root, tmp_path):
    yolo(root, "0 .5 .5 .9 .4\n1 .5 .5 .2 .2", classes="Weld Bead\ncrack\n")
    result = weldlens.export(root, out=tmp_path / "1", sound_class=["weld_bead"])
    assert (result["labels"], result["classes"]) == (1, ["crack"])
    result = weldlens.export(root, out=tmp_path / "2", sound_class="beed")
    assert result["labels"] == 2 and '"beed" is none of its classes' in result["notes"][-1]


boxes = st.tuples(st.integers(0, 20), st.integers(0, 70), st.integers(1, 20), st.integers(1, 30))


@given(boxes, boxes, st.integers(0, 99))
def test_a_flaw_in_pieces_and_a_region_to_ignore_survive_an_export(
    tmp_path_factory, one, two, seed
):
    pixels = np.zeros(SHAPE, bool)
    for start, (x, y, width, height) in ((0, one), (50, two)):
        pixels[y : y + height, start + x : start + x + width] = True
    speckle = np.random.default_rng(seed).random(SHAPE) < 0.5
    flaw, ignored = Label.of_mask("crack", pixels), Label.of_mask("pore", speckle)
    for name in ("coco", "labelme"):
        root = tmp_path_factory.mktemp("export")
        save_picture(root / "images/a.png")
        WRITERS[name]([LabelledImage("a.png", SHAPE, (flaw,), (ignored,))], ["crack"], root)
        sample = only(root)
        assert places(sample.labels) == places([flaw])
        assert not covered(sample.labels, WHOLE)[:, 42:48].any()
        assert (covered(sample.ignored, WHOLE) == speckle).all()


def test_a_yolo_export_says_that_it_loses_regions_and_calls_no_such_scan_sound(root, tmp_path):
    save_picture(root / "images/b.png")
    labelme(root, rectangle("crack", 1, 1, 9, 9, difficult=True))
    labelme(root, rectangle("crack", 1, 1, 9, 9), name="b")
    result = weldlens.export(root, out=tmp_path / "out", format="yolo")
    assert "cannot mark regions to ignore" in result["notes"][-1]
    assert len(only(tmp_path / "out").labels) == 1


def test_a_scan_with_a_region_to_ignore_is_no_specimen(root, tmp_path):
    labelme(root, rectangle("crack", 1, 1, 9, 9), rectangle("__ignore__", 20, 20, 40, 40))
    with pytest.raises(WeldlensError, match="region to ignore"):
        weldlens.add(tmp_path / "workspace", root, modality="rt", specimens=True)
