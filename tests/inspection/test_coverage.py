import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

from weldlens.inspection.coverage import joined, shown_by, without
from weldlens.qualification.agreement import fleiss_kappa

spans = st.lists(st.tuples(st.integers(-20, 120), st.integers(-20, 120)), max_size=6)


@given(spans)
def test_what_is_shown_and_the_gaps_make_up_the_weld(given_spans):
    gaps = without((0, 100), given_spans)
    for place in np.arange(100) + 0.5:
        assert any(start < place < stop for start, stop in gaps) != any(
            start < place < stop for start, stop in joined(given_spans)
        )


def test_a_shot_may_run_backwards_and_across_a_girth_welds_zero():
    assert shown_by((320, 280), (0, 400), [(300, 350)], 300) == [(0, 20), (280, 285), (290, 300)]


@given(st.integers(0, 99), st.integers(2, 5))
def test_kappa_is_statsmodels(seed, experts):
    ratings = np.random.default_rng(seed).integers(3, size=(12, experts))
    assert fleiss_kappa(ratings.tolist()).kappa == pytest.approx(
        inter_rater.fleiss_kappa(inter_rater.aggregate_raters(ratings)[0])
    )
