import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weldlens.core.card import ModelCard, Tiling
from weldlens.core.scan import Scan
from weldlens.detect.preprocess import Normalised
from weldlens.detect.regions import outline
from weldlens.detect.segmenter import Segmenter
from weldlens.detect.tiling import spans


@given(
    st.integers(1, 9000),
    st.sampled_from([(64, 32), (256, 32), (1536, 128), (96, 0)]),
    st.booleans(),
)
def test_weights_sum_to_one_along_the_whole_scan(length, tiling, fixed):
    size, overlap = tiling
    total = np.zeros(length + size)
    for span in spans(length, size=size, overlap=overlap, fixed=fixed):
        assert span.start < length
        assert span.start % 32 == span.size % 32 == 0
        assert span.size == size if fixed else span.size <= size
        total[span.start : span.start + span.size] += span.weights
    np.testing.assert_allclose(total[:length], 1, atol=1e-6)


FILM = np.random.default_rng(0).normal(100, 3, (300, 420)) + np.linspace(0, 80, 420)
FILM = FILM.astype(np.uint8)


@given(st.integers(-30, 290), st.integers(-30, 410), st.integers(1, 120), st.integers(1, 120))
def test_a_window_is_the_same_as_that_part_of_the_whole(y, x, height, width):
    source = Normalised(Scan("", FILM, "rt"))
    whole = np.pad(source.window(0, 0, 300, 420), 150)
    expected = whole[y + 150 : y + 150 + height, x + 150 : x + 150 + width]
    np.testing.assert_allclose(source.window(y, x, height, width), expected, atol=1e-4)


def test_bit_depth_gain_and_offset_make_no_difference():
    deep = FILM.astype(np.uint16) * 200 + 900
    windows = [Normalised(Scan("", pixels, "rt")).window(0, 0, 300, 420) for pixels in (FILM, deep)]
    np.testing.assert_allclose(*windows, atol=1e-3)


def dark_pixels(tiles):
    return (tiles[None] < -2).astype(np.float32), 0 * tiles[None, :, ::8, ::8]


def test_a_two_pixel_crack_across_many_seams_is_one_indication_of_its_own_size():
    film = np.random.default_rng(0).normal(1000, 5, (200, 900)).astype(np.uint16)
    film[101:103, 37:863] -= 400
    tiling = Tiling(rows=128, columns=128, overlap=32)
    card = ModelCard(arch="test", modality="rt", classes=["crack"], tiling=tiling)
    (found,) = Segmenter(dark_pixels, card, "").find(Scan("", film, "rt")).indications
    assert found.box == (37, 101, 863, 103)
    assert found.score > 0.99


@given(st.integers(0, 999))
def test_an_outline_runs_along_the_pixel_edges_of_its_box(seed):
    blobs = cv2.blur(np.random.default_rng(seed).random((20, 30)), (5, 5)) > 0.5
    x, y, width, height = cv2.boundingRect(blobs.view(np.uint8))
    points = outline(blobs, 100, 50)
    assert [*points.min(axis=0), *points.max(axis=0)] == [
        100 + x,
        50 + y,
        100 + x + width,
        50 + y + height,
    ]
