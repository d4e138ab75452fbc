import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import accuracy_score, f1_score

from weldlens.qualification.classification import (
    best_temperature,
    calibration_error,
    classification_figures,
)


@given(st.integers(0, 1000), st.integers(1, 40))
def test_figures_are_scikit_learns(seed, count):
    rng = np.random.default_rng(seed)
    scores, truth = rng.dirichlet(np.ones(4), count), rng.integers(4, size=count)
    ours, called = classification_figures(scores, truth, "abcd"), scores.argmax(axis=1)
    assert ours.accuracy == pytest.approx(accuracy_score(truth, called))
    assert ours.macro_f1 == pytest.approx(
        f1_score(truth, called, labels=np.unique(truth), average="macro")
    )


def test_a_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 4))
    truth = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert best_temperature(3 * logits, truth) == pytest.approx(3, rel=0.05)
    assert (
        calibration_error(softmax(logits, axis=1), truth)
        < 0.02
        < 0.1
        < calibration_error(softmax(3 * logits, axis=1), truth)
    )
