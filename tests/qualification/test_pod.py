import numpy as np
import openpyxl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import weldlens
from weldlens.core.serialising import to_plain
from weldlens.qualification.pod.hitmiss import false_call_rate, hit_miss
from weldlens.qualification.pod.response import signal_response

CENSORED = {"size": "size", "threshold": 200, "floor": 50}
REPEATS = ["Test A", "Test B", "Test C", "Test D"]
HANDBOOK = [
    (1, CENSORED | {"response": "Test B", "ceiling": 1375}, (8.8, 12.69, 13.68)),
    (2, CENSORED | {"response": REPEATS, "ceiling": 1300}, (9.112, 12.69, 13.6)),
    (3, {"size": "length.inch", "hit": "hit.miss", "scale": "linear"}, (0.1156, 0.1709, 0.1974)),
    (5, {"size": "crack lgth", "hit": "verified"}, (0.06016, 0.1888, 0.2621)),
    (6, {"size": "size.mils", "hit": "hit.miss"}, (13.95, 60.3, 132.4)),
]


@pytest.mark.parametrize(("example", "options", "expected"), HANDBOOK)
def test_the_handbooks_examples(public, example, options, expected):
    result = weldlens.pod(next((public / "pod").glob(f"EXAMPLE {example}*")), **options)
    assert (result["a50"], result["a90"], result["a90_95"]) == pytest.approx(expected, rel=0.002)


def trials(seed, count=120):
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(-1.5, 2, count))
    return sizes, np.log(sizes) + rng.logistic(0, 0.35, count) > 0


@pytest.mark.parametrize("link", ["Logit", "Probit", "CLogLog", "LogLog"])
@given(st.integers(0, 30))
def test_fits_agree_with_statsmodels(link, seed):
    sizes, hits = trials(seed)
    family = sm.families.Binomial(getattr(sm.families.links, link)())
    level, slope = sm.GLM(hits * 1.0, sm.add_constant(np.log(sizes)), family).fit().params
    curve = hit_miss(sizes, hits, link=link.lower()).curve
    assert (curve.mu, curve.sigma) == pytest.approx((-level / slope, 1 / slope), abs=2e-3)


@given(st.integers(0, 99), st.sampled_from([1e-3, 25.4]), st.booleans())
def test_units_do_not_matter(seed, factor, log):
    sizes, hits = trials(seed)
    first, second = (
        hit_miss(scaled, hits, log=log).summary() for scaled in (sizes, factor * sizes)
    )
    assert first.a50 < first.a90 < first.a90_95 == pytest.approx(second.a90_95 / factor, rel=1e-4)


def test_repeating_every_inspection_proves_nothing_more():
    sizes, hits = trials(0)
    again = hit_miss(np.tile(sizes, 3), np.tile(hits, 3), flaws=np.tile(np.arange(120), 3))
    assert again.summary().a90_95 == pytest.approx(hit_miss(sizes, hits).summary().a90_95)


def test_copies_of_a_few_flaws_give_a_wider_bound_and_are_indicative():
    rng = np.random.default_rng(0)
    flaws, sizes = np.repeat(np.arange(8), 60), np.exp(rng.uniform(-1.5, 2.5, 480))
    hits = np.log(sizes) + rng.normal(0, 0.6, 8)[flaws] + rng.logistic(0, 0.1, 480) > 0
    copies = hit_miss(sizes, hits, flaws=flaws, copies=True).summary()
    assert copies.a90_95 > 1.1 * hit_miss(sizes, hits).summary().a90_95
    assert (copies.flaws, copies.indicative) == (8, True)


def test_separated_data_give_no_a90_95_but_what_is_defensible():
    sizes = np.arange(1.0, 61)
    result = to_plain(hit_miss(sizes, sizes > 20).summary())
    assert (result["a90"], result["a90_95"], result["binomial_29_of_29"]) == (None, None, 49)
    assert "do not overlap" in result["withheld"]
    assert 19.5 < result["firth"]["a50"] < 21.5


@pytest.mark.parametrize(
    ("hits", "reason"),
    [
        ([1] * 60, "Every flaw"),
        ([0] * 60, "No flaw"),
        ([1] * 30 + [0, 1, 0] * 10, "not found more often"),
        ([0, 0, 0, 1] * 8 + [0, 1] * 14, "does not reach 90"),
    ],
)
def test_no_bound_is_invented(hits, reason):
    result = to_plain(hit_miss(np.arange(1.0, 61), np.array(hits)).summary())
    assert result["a90_95"] is None
    assert reason in result["withheld"]


def test_the_small_sample_bound_is_the_exact_tolerance_limit_without_censoring():
    rng = np.random.default_rng(0)
    sizes = rng.uniform(1, 5, 40)
    responses = 2 * sizes + rng.normal(0, 1, 40)
    result = to_plain(signal_response(sizes, responses, 4, log=False).summary())
    bound = result["a90_95_small_sample"]
    fit = sm.OLS(responses, sm.add_constant(sizes)).fit()
    root = np.sqrt(np.array([1, bound]) @ fit.normalized_cov_params @ [1, bound])
    factor = root * stats.nct.ppf(0.95, 38, stats.norm.ppf(0.9) / root)
    assert fit.params @ [1, bound] - factor * np.sqrt(fit.scale) == pytest.approx(4, abs=1e-4)
    assert bound > result["a90_95"]


def test_false_call_bound():
    assert false_call_rate(0, 150).upper_95 == pytest.approx(0.0198, abs=5e-5)


def test_a_workbook_and_a_european_csv_give_the_same_curve_per_inspector(tmp_path):
    rows = [
        (who, round(size, 3), hit) for who in (1, 2) for size, hit in zip(*trials(who), strict=True)
    ]
    rows += [(1, 0, index == 0) for index in range(50)]
    lines = [
        f"P{who};{str(size).replace('.', ',')};{'Yes' if hit else 'no'}" for who, size, hit in rows
    ]
    (tmp_path / "a.csv").write_text("Trial 7\n\nInspector;Size;Found\n" + "\n".join(lines))
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in [
        ("inspector", "size", "found"),
        *((f"P{who}", float(size), int(hit)) for who, size, hit in rows),
    ]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    options = {"size": "size", "hit": "found", "by": "inspector", "out": tmp_path}
    first, second = (weldlens.pod(tmp_path / name, **options) for name in ("a.csv", "a.xlsx"))
    assert first["curves"] == second["curves"]
    assert (list(first["curves"]), first["a90_95"]) == (["P1", "P2"], None)
    assert first["curves"]["P1"]["false_calls"]["rate"] == 0.02
    assert (tmp_path / "pod.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,hit\n"1,250",1\n900,0', "could be decimal"),
        ("a,hit\n1,maybe", "line 2"),
        ("a,hit\n2,1\n1,", "line 3 has a size but no result"),
        ("b,hit\n1,1", "columns a, hit"),
    ],
)
def test_an_ambiguous_or_bad_table_is_explained(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(weldlens.WeldlensError, match=message):
        weldlens.pod(tmp_path / "t.csv", size="a", hit="hit")
