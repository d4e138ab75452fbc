from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weldlens.core.dataset import Label, Sample
from weldlens.core.scan import Scan
from weldlens.synth.cuts import Cutter, share_out

SCAN = Scan("", np.zeros((300, 400), np.uint8), "tofd")
boxes = st.tuples(
    st.integers(0, 250), st.integers(0, 150), st.integers(2, 150), st.integers(2, 150)
).map(lambda xywh: (xywh[0], xywh[1], xywh[0] + xywh[2], xywh[1] + xywh[3]))


def cutter(*labels):
    return Cutter(SCAN, Sample(Path(), labels), (64, 64), np.random.default_rng(0))


@given(boxes, boxes)
def test_a_tile_has_one_size_and_one_class(first, second):
    cuts = cutter(Label("a", first), Label("b", second))
    for window in cuts.of_flaw(0, 3):
        assert SCAN.data[window].shape == (64, 64)
        assert cuts.truth(window, [0]).any() and not cuts.truth(window, [1]).any()
    for window in cuts.of_sound(3):
        assert SCAN.data[window].shape == (64, 64) and not cuts.truth(window, [0, 1]).any()


def test_a_small_flaw_lies_whole_and_anywhere_in_its_tiles():
    cuts = cutter(Label("pore", (200, 150, 208, 158), np.ones((8, 8), bool)))
    truths = np.array([cuts.truth(window, [0]) for window in cuts.of_flaw(0, 600)])
    assert (truths.sum(axis=(1, 2)) == 64).all()
    assert truths.mean(axis=0)[6:-6, 6:-6].min() > 0 and truths.mean(axis=0).max() < 0.06


def test_classes_and_groups_get_even_shares():
    flaw = (0, 0, 5, 5)
    samples = [Sample(Path(), (Label("pore", flaw),), group="long")] * 90
    samples += [Sample(Path(), (Label("pore", flaw),), group="short")] * 5
    samples += [Sample(Path(), (Label("crack", flaw),), group="rare")] * 5
    plan = share_out(samples, ["pore", "crack"], 100, np.random.default_rng(0))
    counts = [
        sum(plan[index].total() for index in part if index in plan)
        for part in (range(90), range(90, 95), range(95, 100))
    ]
    assert counts == [50, 50, 100]
