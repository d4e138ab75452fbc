import json

import numpy as np
import pytest
from helpers import save_picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from weldlens import WeldlensError
from weldlens.formats.dataset import read_dataset

BOX, OTHER = (20, 10, 60, 30), (100, 50, 110, 70)
BLACK, WHITE, RED, BLUE = (0, 0, 0), (255, 255, 255), (250, 50, 83), (0, 0, 200)


def painted(background, *boxes_and_values, dtype=np.uint8):
    pixels = np.full((100, 200, *np.shape(background)), background, dtype)
    for (x0, y0, x1, y1), value in boxes_and_values:
        pixels[y0:y1, x0:x1] = value
    return pixels


def save_palette(path, indices, palette):
    path.parent.mkdir(exist_ok=True)
    image = Image.fromarray(indices).convert("P")
    image.putpalette(np.ravel(palette).tolist())
    image.save(path)


@pytest.fixture
def root(tmp_path):
    save_picture(tmp_path / "JPEGImages/a.jpg")
    return tmp_path


def flaws(root):
    dataset = read_dataset(root)
    assert not dataset.unlabelled
    return sorted((label.name, label.box) for label in dataset.samples[0].labels)


@given(st.permutations(range(3)), st.sampled_from([BLACK, WHITE, (0, 128, 0)]), st.booleans())
def test_a_legends_colours_hold_in_any_order(tmp_path_factory, order, background, has_palette):
    root, colours = tmp_path_factory.mktemp("colours"), [background, RED, BLUE]
    save_picture(root / "JPEGImages/a.jpg")
    lines = [
        f"{('background', 'crack', 'pore')[index]}:{','.join(map(str, colours[index]))}::"
        for index in order
    ]
    (root / "labelmap.txt").write_text("# label:color_rgb:parts:actions\n" + "\n".join(lines))
    path = root / "SegmentationClass/a.png"
    if has_palette:
        indices = painted(order.index(0), (BOX, order.index(1)), (OTHER, order.index(2)))
        save_palette(path, indices, [colours[index] for index in order])
    else:
        save_picture(path, painted(background, (BOX, RED), (OTHER, BLUE)))
    assert flaws(root) == [("crack", BOX), ("pore", OTHER)]


@pytest.mark.parametrize(
    ("palette", "background", "flaw"),
    [
        ([WHITE, BLACK], 1, 0),
        ([BLACK, WHITE], 0, 1),
        ([BLACK, RED], 0, 1),
        ([(1, 1, 1), BLACK], 1, 0),
    ],
)
def test_a_palette_of_two_in_either_order(root, palette, background, flaw):
    save_palette(root / "masks/a.png", painted(background, (BOX, flaw)), palette)
    assert flaws(root) == [("flaw", BOX)]


@pytest.mark.parametrize(
    "pixels",
    [
        painted(0, (BOX, 65535), dtype=np.uint16),
        painted(False, (BOX, True), dtype=bool),
        painted(BLACK, (BOX, WHITE)),
        painted((0, 0, 0, 0), (BOX, (0, 0, 0, 255))),
        painted((255, 255, 255, 0), (BOX, (255, 255, 255, 200))),
    ],
)
def test_a_mask_of_one_class_in_any_mode(root, pixels):
    save_picture(root / "masks/a.png", pixels)
    assert flaws(root) == [("flaw", BOX)]


@pytest.mark.parametrize("classes", ["crack", "crack\npore", "__ignore__\n_background_\ncrack"])
def test_255_beside_class_numbers_is_ignored_throughout_the_set(root, classes):
    (root / "classes.txt").write_text(classes)
    save_picture(root / "masks/a.png", painted(0, ((18, 8, 62, 32), 255), (BOX, 1)))
    save_picture(root / "JPEGImages/b.jpg")
    save_picture(root / "masks/b.png", painted(0, (OTHER, 255)))
    bordered, other = read_dataset(root).samples
    assert flaws(root) == [("crack", BOX)] and bordered.ignored[0].mask.sum() == 44 * 24 - 800
    assert (other.labels, other.ignored[0].box) == ((), OTHER)


def test_objects_part_flaws_that_touch_and_join_pieces(root):
    beside = (60, 10, 80, 30)
    (root / "labelmap.txt").write_text("background:0,0,0::\ncrack:250,50,83::\n")
    save_picture(
        root / "SegmentationClass/a.png", painted(BLACK, (BOX, RED), (beside, RED), (OTHER, RED))
    )
    save_picture(
        root / "SegmentationObject/a.png", painted(BLACK, (BOX, RED), (beside, BLUE), (OTHER, BLUE))
    )
    assert flaws(root) == [("crack", BOX), ("crack", (60, 10, 110, 70))]


def test_voc_boxes_join_the_masks_and_no_flaw_counts_twice(root):
    (root / "class_names.txt").write_text("_background_\ncrack\n")
    save_picture(root / "SegmentationClass/a.png", painted(0, (BOX, 1)))
    objects = "".join(
        f"<object><name>crack</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
        for x0, y0, x1, y1 in ((19, 9, 61, 30), OTHER)
    )
    (root / "a.xml").write_text(f"<annotation><segmented>1</segmented>{objects}</annotation>")
    assert flaws(root) == [("crack", BOX), ("crack", OTHER)]


def test_roboflows_masks_lie_beside_their_scans(tmp_path):
    save_picture(tmp_path / "valid/a_png.rf.9c.jpg")
    save_picture(tmp_path / "valid/a_png.rf.9c_mask.png", painted(0, (BOX, 4), (OTHER, 1)))
    (tmp_path / "valid/_classes.csv").write_text(
        "Pixel Value, Class\n0, background\n1, good\n4, slag"
    )
    assert flaws(tmp_path) == [("slag", BOX)]


def test_x_anylabelings_map_of_greys(root):
    save_picture(root / "masks/a.png", painted(0, (BOX, 255), (OTHER, 100)))
    legend = {"type": "grayscale", "colors": {"crack": 255, "pore": 100}}
    (root / "mask_grayscale_map.json").write_text(json.dumps(legend))
    assert flaws(root) == [("crack", BOX), ("pore", OTHER)]


@pytest.mark.parametrize(
    ("pixels", "legend", "message"),
    [
        (painted(BLACK, (BOX, BLUE)), "crack:250,50,83::", "colour 0,0,200"),
        (painted(BLACK), "background:0,0,0::\ncrack:0,0,0::", "same colour"),
        (painted(255, (BOX, 0)), "crack", "black flaws on white"),
        (painted(0, (BOX, 255)), "crack\npore", "value 255"),
        (painted(0, (BOX, 128)), "crack", "value 128"),
        (painted(0, (BOX, 1)), "good\ncrack", 'could be "good"'),
    ],
)
def test_a_mask_that_could_be_misread_is_refused(root, pixels, legend, message):
    save_picture(root / "masks/a.png", pixels)
    (root / ("labelmap.txt" if ":" in legend else "classes.txt")).write_text(legend)
    with pytest.raises(WeldlensError, match=message):
        read_dataset(root)


def test_a_background_under_another_name_does_not_become_one_huge_flaw(root):
    save_picture(root / "masks/a.png", painted(0, (BOX, 1)))
    (root / "_classes.csv").write_text("Pixel Value, Class\n0, Hintergrund\n1, Riss")
    with pytest.raises(WeldlensError, match='value 0 "Hintergrund"'):
        read_dataset(root)


def test_probabilities_are_not_rounded_down_to_sound_metal(root):
    (root / "masks").mkdir()
    np.save(root / "masks/a.npy", painted(0, (BOX, 0.9), dtype=np.float32))
    with pytest.raises(WeldlensError, match="whole class number"):
        read_dataset(root)
