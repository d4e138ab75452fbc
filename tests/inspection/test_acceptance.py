from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from weldlens import WeldlensError
from weldlens.core.indication import Indication
from weldlens.core.results import Axes, Evidence, EvidenceName, Uninspected, ValidityFigures
from weldlens.core.scan import Axis, Scan
from weldlens.detect.built_in import BuiltInDetector
from weldlens.inspection.acceptance.proposals import with_proposals
from weldlens.inspection.acceptance.rules import example_names, load_rules
from weldlens.inspection.acceptance.verdicts import REJECT, UNDECIDED, WITHIN
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.inspection.results import indication_result

ASME = load_rules("asme-viii-1-appendix-12")


def flaw(name="slag", at=0.0, length=2.0, **sizes):
    along = None if length is None else (at, at + length)
    return indication_result(
        Indication(name, 1, 0, 0, np.ones((1, 1), bool), along_mm=along, length_mm=length, **sizes),
        1,
    )


def scan_of(*flaws, wall=20.0, **changes):
    scan = Scan("image", np.zeros((1, 1)), "pulse-echo", columns=Axis(1, 0), thickness_mm=wall)
    (blank,) = examine([scan], Examination(BuiltInDetector()))
    usable = {"reasons": [], "uninspected": [], "validity": ValidityFigures(1, 1000)}
    has_scale = "axes" not in changes
    usable["evidence"] = [
        Evidence(name, has_scale or name != "scale", "") for name in get_args(EvidenceName)
    ]
    return structs.replace(blank.result, indications=list(flaws), **usable | changes)


def judged(rules, *flaws, **scan):
    (result,) = with_proposals([scan_of(*flaws, **scan)], rules)
    return result


def verdicts(rules, *flaws, **scan):
    return [found.proposal.disposition for found in judged(rules, *flaws, **scan).indications]


@pytest.fixture
def rule(tmp_path):
    def write(text):
        head = 'title = "t"\nmodality = "RT"\n[classes]\ncrack = []\nslag = ["Slag inclusion"]\n[[rule]]\nid = "A"\n'
        (tmp_path / "r.toml").write_text(head + text)
        return load_rules(tmp_path / "r.toml")

    return write


@pytest.mark.parametrize(
    ("wall", "limit"), [(8, 6), (19, 6), (19.5, 6.5), (30, 10), (57, 19), (57.1, 19), (90, 19)]
)
def test_asme_length_against_thickness(wall, limit):
    on, over = (flaw(length=length, amplitude_db=0.1) for length in (limit, limit + 0.01))
    assert verdicts(ASME, on, over, wall=wall) == [WITHIN, REJECT]
    assert judged(ASME, over, wall=wall).indications[0].proposal.rule == "12-3(b)"


def test_asme_amplitude_against_reference():
    assert verdicts(
        ASME, *(flaw(length=30, amplitude_db=amplitude) for amplitude in (0, 0.1, None))
    ) == [
        WITHIN,
        REJECT,
        UNDECIDED,
    ]
    assert verdicts(ASME, flaw(length=30, amplitude_db=-2, saturated=True)) == [UNDECIDED]


def test_asme_classes():
    names = ("crack", "Lack of Fusion", "incomplete_penetration", "slag", "echo")
    assert verdicts(ASME, *(flaw(name, length=1, amplitude_db=-20) for name in names)) == [
        REJECT
    ] * 3 + [
        WITHIN,
        UNDECIDED,
    ]
    assert verdicts(ASME, flaw("echo", length=30, amplitude_db=3)) == [REJECT]


@pytest.mark.parametrize("unknown", [{"wall": None}, {"axes": Axes(None, None)}])
@pytest.mark.parametrize("flaws", [0, 1])
def test_a_missing_thickness_or_scale_is_never_a_pass(unknown, flaws):
    scan = judged(ASME, *[flaw(length=1, amplitude_db=-20)] * flaws, **unknown)
    assert {own.proposal.disposition for own in [scan, *scan.indications]} == {UNDECIDED}


def test_a_weld_that_was_not_wholly_seen_is_never_a_pass():
    gap = Uninspected((0, 0, 2, 1), 0, 2, "no data", dead_zone=False, depth_mm=None)
    scans = [
        judged(ASME),
        judged(ASME, uninspected=[structs.replace(gap, dead_zone=True)]),
        judged(ASME, uninspected=[gap]),
        judged(ASME, reasons=["Blank."]),
    ]
    assert [scan.proposal.disposition for scan in scans] == [WITHIN, WITHIN, UNDECIDED, UNDECIDED]


def test_geometry_is_not_judged():
    scan = judged(ASME, flaw("geometry", length=150, amplitude_db=9))
    assert scan.proposal.disposition == WITHIN and scan.indications[0].proposal is None


@pytest.mark.parametrize(("wall", "limit"), [(5, 1), (20, 2), (50, 3)])
def test_height_against_thickness_within_bounds(rule, wall, limit):
    rules = rule("height_mm = { t = 0.1, at_least = 1, at_most = 3 }")
    flaws = [flaw(top_mm=1, height_mm=height) for height in (limit, limit + 0.01, None)]
    assert verdicts(rules, *flaws, wall=wall) == [WITHIN, REJECT, UNDECIDED]


def test_a_rule_covers_only_its_shape_depth_and_classes(rule):
    assert verdicts(rule("width_mm = 2"), flaw(width_mm=2), flaw(width_mm=2.01)) == [WITHIN, REJECT]
    shapes = (flaw(shape=shape) for shape in ("rounded", "elongated", None))
    assert verdicts(rule('shape = "elongated"\nalways = true'), *shapes) == [
        UNDECIDED,
        REJECT,
        UNDECIDED,
    ]
    depths = (flaw(top_mm=top, height_mm=2) for top in (1, 1.01, 16.99, 17))
    assert verdicts(rule("at_surface = true\nalways = true"), *depths) == [
        REJECT,
        UNDECIDED,
        UNDECIDED,
        REJECT,
    ]
    assert verdicts(
        rule('except_classes = ["slag"]\nalways = true'), flaw("slag_inclusion"), flaw("crack")
    ) == [UNDECIDED, REJECT]


@pytest.mark.parametrize(
    ("near", "gap"), [("gap_mm = 3", 3), ("gap_mm = { t = 0.25 }", 5), ("gap_lengths = 1", 6)]
)
def test_neighbours_interact_when_nearer_than_the_gap(rule, near, gap):
    rules = rule(f"length_mm = 10\nneighbours = {{ {near} }}")
    assert verdicts(rules, flaw(length=6), flaw(at=6 + gap, length=4)) == [WITHIN] * 2
    assert verdicts(rules, flaw(length=6), flaw(at=5.99 + gap, length=4), flaw(at=90)) == [
        REJECT,
        REJECT,
        WITHIN,
    ]


def test_neighbours_interact_in_depth(rule):
    rules = rule("height_mm = 3\nneighbours = { gap_mm = 5, depth_gap_mm = 2 }")
    for top, expected in ((9, WITHIN), (8.99, REJECT)):
        assert (
            verdicts(rules, flaw(top_mm=5, height_mm=2), flaw(top_mm=top, height_mm=2))
            == [expected] * 2
        )


def test_summed_length_in_a_length_of_weld(rule):
    rules = rule("summed_length_mm = { t = 1 }\nper_mm = { t = 12 }")
    assert verdicts(rules, flaw(length=12), flaw(at=232, length=12)) == [WITHIN] * 2
    assert verdicts(rules, flaw(length=12), flaw(at=231.9, length=12), flaw(at=700)) == [
        REJECT,
        REJECT,
        WITHIN,
    ]


def test_porosity_in_a_length_of_weld(rule):
    def pores(last, area):
        return [flaw(at=position, area_mm2=area) for position in (0, 50, last)]

    by_area, by_count = rule("summed_area_mm2 = 6\nper_mm = 150"), rule("count = 2\nper_mm = 150")
    assert [verdicts(by_area, *pores(150, area))[0] for area in (2, 2.01)] == [WITHIN, REJECT]
    assert [verdicts(by_count, *pores(last, 1))[0] for last in (150.1, 150)] == [WITHIN, REJECT]
    short = rule("summed_area_mm2 = 6\nper_mm = 150\nprorate = true")
    assert [
        verdicts(short, *pores(70, area), validity=ValidityFigures(usable_length_mm=75))[0]
        for area in (1, 1.01)
    ] == [WITHIN, REJECT]


@given(
    st.lists(st.tuples(st.integers(0, 80), st.integers(1, 9)), min_size=1, max_size=8),
    st.integers(1, 25),
)
def test_the_summed_length_is_that_of_the_worst_stretch(spans, limit):
    rules = ASME.model_validate(
        {
            "title": "t",
            "modality": "rt",
            "rule": [{"id": 1, "summed_length_mm": limit, "per_mm": 20}],
        }
    )
    worst = max(
        sum(max(min(start + length, x + 20) - max(start, x), 0) for start, length in spans)
        for x in range(-20, 90)
    )
    assert (
        REJECT in verdicts(rules, *(flaw(at=start, length=length) for start, length in spans))
    ) == (worst > limit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lenght_mm = 3", "lenght_mm.* not a known setting"),
        ("length_mm = 3,5", "decimals take a point"),
        ("length_mm = -1", "length_mm"),
        ('classes = ["slag"]', "either limits or always"),
        ('classes = ["pore"]\nalways = true', "not under \\[classes\\]"),
        ("count = 3", "per_mm"),
    ],
)
def test_a_faulty_rule_is_named(rule, text, message):
    with pytest.raises(WeldlensError, match=message):
        rule(text)


@pytest.mark.parametrize("name", example_names())
def test_each_example_says_that_it_must_be_checked(name):
    assert "your own edition" in load_rules(name).notice


@pytest.fixture
def film_rules(tmp_path):
    def write(text):
        (tmp_path / "r.toml").write_text(f'title = "t"\nmodality = "rt"\n{text}')
        return load_rules(tmp_path / "r.toml")

    return write


def on_film(rules, *flaws):
    return judged(rules, *flaws, modality="rt").proposal


def test_an_indication_that_no_rule_covers_is_never_a_pass(film_rules):
    rules = film_rules('[[rule]]\nid = "1"\nshape = "rounded"\nlength_mm = 3')
    assert on_film(rules, flaw(shape="rounded")).disposition == WITHIN
    uncovered = on_film(rules, flaw(length=72, shape="elongated"))
    assert uncovered.disposition == UNDECIDED and "No rule covers" in uncovered.reason


@pytest.mark.parametrize("name", ["crack", "Lack of Fusion", "incomplete-penetration"])
def test_rules_of_size_alone_pass_no_planar_flaw_on_a_film(film_rules, name):
    rules = film_rules('non_relevant_mm = 3\n[[rule]]\nid = "1"\nlength_mm = 6')
    assert on_film(rules, flaw(name, length=2)).disposition == UNDECIDED
    assert on_film(rules, flaw(name, length=7)).disposition == REJECT
    assert on_film(rules, flaw("slag", length=5)).disposition == WITHIN


def test_a_non_relevant_indication_needs_no_rule_and_counts_in_no_sum(film_rules):
    rules = film_rules(
        'non_relevant_mm = 0.5\n[[rule]]\nid = "1"\nshape = "rounded"\ncount = 1\nper_mm = 100'
    )
    tiny = [
        flaw("pore", at, 0.5, shape=shape) for at, shape in enumerate(["rounded", "elongated"] * 2)
    ]
    assert on_film(rules, *tiny).disposition == WITHIN
    larger = [flaw("pore", at, 0.6, shape="rounded") for at in (0, 5)]
    assert on_film(rules, *larger).disposition == REJECT


@pytest.mark.parametrize(
    "limit",
    [
        "length_mm = BAND",
        "length_mm = 6\nneighbours = { gap_mm = BAND }",
        "length_mm = 6\nneighbours = { gap_lengths = 1, depth_gap_mm = BAND }",
        "summed_length_mm = 6\nper_mm = BAND",
    ],
)
def test_a_limit_with_no_band_for_the_wall_is_never_a_pass(film_rules, limit):
    band = "[{ thickness_up_to_mm = 10, mm = 6 }]"
    rules = film_rules('[[rule]]\nid = "1"\n' + limit.replace("BAND", band))
    assert judged(rules, wall=10).proposal.disposition == WITHIN
    assert judged(rules, wall=12).proposal.reason == "Rule 1 has no limit for a wall of 12 mm."


@pytest.mark.parametrize(
    "classes", ['slag = ["linear"]\ncrack = ["Linear"]', 'slag = ["crack"]\ncrack = []']
)
def test_a_name_under_two_classes_is_refused(film_rules, classes):
    with pytest.raises(WeldlensError, match="is under both slag and crack"):
        film_rules(f'[classes]\n{classes}\n[[rule]]\nid = "1"\nalways = true')


@pytest.mark.parametrize("name", get_args(EvidenceName)[:2] + get_args(EvidenceName)[3:6])
def test_an_item_of_evidence_that_was_never_stated_is_missing(name):
    others = [item for item in scan_of().evidence if item.name != name]
    assert judged(ASME, evidence=others).proposal.disposition == UNDECIDED
