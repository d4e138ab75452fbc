from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from weldlens.core.dataset import Label, Sample
from weldlens.core.indication import Indication
from weldlens.qualification.matching import ANY_OVERLAP, Outcome
from weldlens.qualification.metrics import figures, intervals, tally
from weldlens.qualification.trials import false_calls


def outcome(labels, calls, group="g"):
    """Ten-pixel squares at these x; calls are (x, score) or (x, score, class)."""
    sample = Sample(Path(), tuple(Label("a", (x, 0, x + 10, 10)) for x in labels), group=group)
    square = np.ones((10, 10), bool)
    found = [Indication((*name, "a")[0], score, x, 0, square) for x, score, *name in calls]
    return Outcome.of(sample, (10, 500), found)


def test_figures_of_a_worked_case():
    case = outcome([0, 50, 100], [(0, 0.9), (1, 0.8), (50, 0.7), (100, 0.2), (200, 1, "geometry")])
    result = figures(tally([case], iou=0.5, threshold=0.5), 0.5)
    assert (result.tp, result.fp, result.fn) == (2, 1, 1)
    assert (result.f1, result.accuracy) == pytest.approx((2 / 3, 0.5))
    assert result.ap == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)
    assert result.dice == pytest.approx(2 * 200 / (210 + 300))


def test_the_top_level_ignores_class_and_a_class_does_not():
    cases = [outcome([0], [(0, 0.9, "b")])]
    assert figures(tally(cases, iou=0.5), 0.5).tp == 1
    assert figures(tally(cases, iou=0.5, name="a"), 0.5).tp == 0


@given(st.lists(st.booleans(), min_size=1, max_size=20).filter(any))
def test_ap_agrees_with_scikit_learn(hits):
    scores = np.random.default_rng(len(hits)).random(len(hits))
    cases = [
        outcome([0] if hit else [], [(0, score)]) for hit, score in zip(hits, scores, strict=True)
    ]
    assert figures(tally(cases, iou=0.5), 0.5).ap == pytest.approx(
        average_precision_score(hits, scores)
    )


def test_intervals_resample_groups_so_near_copies_do_not_narrow_them():
    def width(group_of):
        cases = [
            outcome([0], [(0, 0.9)] if index < 100 else [], group_of(index)) for index in range(200)
        ]
        return np.ptp(intervals(tally(cases, iou=0.5), 0.5).recall)

    assert width(str) < 0.2
    assert width(lambda index: str(index // 50)) > 0.7


def test_a_call_in_a_region_to_ignore_is_neither_a_hit_nor_false():
    # On the flaw within the region; twice more in it; with a third of itself in it; clear of it.
    case = outcome([100], [(100, 0.9), (120, 0.8), (144, 0.8), (147, 0.7), (300, 0.6)])
    case = replace(case, sample=replace(case.sample, ignored=(Label("a", (90, 0, 150, 10)),)))
    result = figures(tally([case], iou=0.5, threshold=0.5), 0.5)
    assert (result.tp, result.fp, result.fn) == (1, 2, 0)
    assert result.dice == pytest.approx(2 * 100 / (100 + 100 + 70 + 100))
    assert false_calls([case], 0.5, tolerance_px=3).calls == 2
    assert figures(tally([case], iou=ANY_OVERLAP), 0.5).fp == 1
