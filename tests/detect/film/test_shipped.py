import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from films import as_film, bead, calls, grid, inspected

import weldlens
from weldlens.core.scan import Scan
from weldlens.detect.film import weld_maps
from weldlens.detect.film.model import FilmModel
from weldlens.detect.film.shipped import shipped_model
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.qualification.matching import box_iou
from weldlens.synth.films.blemishes import add_borders
from weldlens.synth.films.markers import add_markers, add_wires
from weldlens.synth.radiograph import simulate_radiograph

Y, X = grid()
BEAD = bead(Y - 200)


def line(row, first, last, half_width=1.5, y=Y, x=X):
    return (np.abs(y - row) < half_width) & (x > first) & (x < last)


def bubble(column, row, radius):
    return np.sqrt(np.clip(1 - (np.hypot(X - column, Y - row) / radius) ** 2, 0, None))


def test_the_shipped_model_is_small_and_has_seen_no_real_film():
    card = shipped_model("cpu").card
    assert sum(path.stat().st_size for path in SHIPPED_FOLDERS["rt"].iterdir()) < 5_000_000
    assert not card.lineage.file_hashes and "Simulated" in card.training.learnt_from


def test_a_film_is_read_by_the_shipped_model_and_says_so():
    record = inspected(as_film(BEAD))
    assert record["model"] == shipped_model("cpu").name
    assert record["assessed"] and record["indications"] == [] and record["uninspected"] == []
    (weld,) = record["weld_axes"]
    assert weld["along_mm"] == pytest.approx([0, 80], abs=0.3)
    assert weld["width_px"] == pytest.approx(120, rel=0.15)
    assert weld["inspected_width_px"] >= weld["width_px"] + 2 * 5 / 0.08


def test_it_reaches_a_worker_as_its_path():
    assert len(pickle.dumps(shipped_model("cpu"))) < 10_000


@pytest.mark.parametrize("seed", range(100, 104))
def test_lettering_wires_and_edges_raise_no_calls(seed):
    rng = np.random.default_rng(seed)
    y, _ = grid(600, 1500)
    metal, centreline = (
        bead(y - 300, half_width=90),
        np.c_[np.linspace(0, 1500, 33), np.full(33, 300)],
    )
    add_wires(rng, metal, centreline, zoom=1, bead_width=180, contrast=20)
    add_markers(rng, metal, np.abs(y - 300) < 95, count=6, size_px=100, contrast=40, may_hide=False)
    add_borders(rng, metal, count=4, widest=0.03, contrast=40)
    assert calls(as_film(metal)) == []


@pytest.mark.parametrize(
    ("kind", "number"),
    [
        ("crack", "100"),
        ("pore", "2011"),
        ("metallic-inclusion", "304"),
        ("lack-of-fusion", "401"),
        ("undercut", "501"),
        ("burn-through", "510"),
        ("root-concavity", "515"),
    ],
)
def test_plain_flaws_of_each_kind_are_mostly_found_and_named(kind, number):
    named = 0
    for seed in range(8):
        scan, (label,) = simulate_radiograph(
            np.random.default_rng(seed), [kind], shape=(700, 1600), lettering=False, contrast=(6, 9)
        )
        found = [call for call in calls(scan) if box_iou([label.box], [call["box"]])[0, 0] > 0.3]
        named += any(
            call["iso_6520"] == number and call["class_probability"] > 0.4 for call in found
        )
    assert named >= 4


@pytest.mark.parametrize("view", ["transposed", "negative", "16 bits", "rescaled floats"])
def test_how_a_film_is_stored_changes_no_finding(view):
    scan = as_film(BEAD - 14 * line(180, 200, 420) - 20 * bubble(700, 215, 9))
    data = {
        "transposed": scan.data.T.copy(),
        "negative": ~scan.data,
        "16 bits": scan.data * np.uint16(257),
        "rescaled floats": scan.data * np.float32(0.37) - 1000,
    }[view]
    original, other = inspected(scan), inspected(replace(scan, data=data))
    assert len(original["indications"]) == len(other["indications"]) == 2
    assert original["assessed"] and other["assessed"]
    for one, same in zip(
        *(
            sorted(record["indications"], key=lambda call: call["along_mm"])
            for record in (original, other)
        ),
        strict=True,
    ):
        assert same["class"] == one["class"]
        assert same["along_mm"] == pytest.approx(one["along_mm"], abs=0.1)
        assert same["score"] == pytest.approx(one["score"], abs=0.005)


@pytest.mark.parametrize("length_mm", [4, 10, 40])
def test_a_line_is_one_indication_of_its_own_length(length_mm):
    (found,) = calls(as_film(BEAD - 14 * line(200, 250, 250 + length_mm / 0.08, 2)))
    assert found["length_mm"] == pytest.approx(length_mm, abs=0.5)
    assert found["position_mm"] == pytest.approx(20, abs=0.5) and found["shape"] == "elongated"


def test_a_broken_line_is_joined_and_two_distant_lines_are_not():
    broken = line(200, 100, 250) | line(200, 290, 400) | line(200, 430, 520) | line(200, 850, 950)
    first, second = calls(as_film(BEAD - 14 * broken))
    assert first["along_mm"] == pytest.approx([8, 41.6], abs=0.6)
    assert second["along_mm"] == pytest.approx([68, 76], abs=0.6)


@pytest.mark.parametrize("diameter_mm", [1, 2, 2.8])
def test_a_pore_is_measured_on_the_films_own_pixels(diameter_mm):
    (found,) = calls(as_film(BEAD - 25 * bubble(500, 205, diameter_mm / 0.16)))
    assert found["class"] == "pore" and found["length_mm"] == pytest.approx(diameter_mm, abs=0.2)


def test_close_pores_are_one_cluster_and_a_distant_one_stays_apart():
    places = [
        (400 + 19 * column, 185 + 19 * row + 4 * column) for column in range(3) for row in range(2)
    ]
    pores = sum(bubble(*place, 4.5) for place in [*places, (800, 200)])
    cluster, pore = calls(as_film(BEAD - 16 * pores))
    assert (cluster["iso_6520"], pore["iso_6520"]) == ("2013", "2011")
    assert cluster["area_mm2"] == pytest.approx(6 * pore["area_mm2"], rel=0.35)


@pytest.mark.parametrize("diameter_mm", [0.5, 4])
def test_tungsten_is_an_inclusion_and_not_a_marker(diameter_mm):
    record = inspected(as_film(BEAD + 90 * (bubble(500, 200, diameter_mm / 0.16) > 0)))
    (found,) = record["indications"]
    assert found["class"] == "metallic-inclusion" and record["uninspected"] == []
    assert found["length_mm"] == pytest.approx(diameter_mm, abs=0.3)


@pytest.mark.parametrize("row", [254, 258, 264, 268, 282, 310])
@pytest.mark.parametrize("depth", [12, 30, 60])
def test_a_crack_in_the_heat_affected_zone_is_called(row, depth):
    (found,) = calls(as_film(BEAD - depth * line(row, 300, 600)))
    assert found["length_mm"] == pytest.approx(24, abs=1.5)


@pytest.mark.parametrize("depth", [30, 70])
def test_a_black_line_as_straight_as_a_rule_along_the_bead_is_called(depth):
    found = calls(as_film(BEAD - depth * line(185, 200, 700)))
    assert [call["length_mm"] for call in found] == [pytest.approx(40, abs=2)]


def test_a_step_in_density_near_the_end_is_not_taken_for_the_films_border():
    record = inspected(as_film(BEAD + 40 * (X < 65) - 30 * line(200, 3, 58)))
    assert record["weld_axes"][0]["along_mm"][0] < 1
    assert [call["length_mm"] for call in record["indications"]] == pytest.approx([4.4], abs=0.6)


def test_the_second_of_two_welds_is_inspected_too():
    y, x = grid(700, 700)
    metal = bead(y - 200) + bead(y - 500, height=20) - 30 * line(500, 200, 500, y=y, x=x)
    record = inspected(as_film(metal))
    assert len(record["weld_axes"]) == 2
    assert [round(call["box"][1], -1) for call in record["indications"]] == [500]


def test_both_arcs_of_an_ellipse_are_searched():
    film = np.zeros((1200, 3000), np.float32)
    cv2.ellipse(film, (1500, 600), (1350, 320), 0, 0, 360, 50, 230)
    film = cv2.GaussianBlur(film, (0, 0), 25)
    for centre in ((1400, 280), (1700, 915)):
        cv2.circle(film, centre, 6, 25, cv2.FILLED)
    film += np.random.default_rng(0).normal(80, 3, film.shape)
    found = calls(Scan("", film.astype(np.uint8), "rt"))
    assert [round(call["box"][0], -2) for call in found] == [1400, 1700]


def test_a_long_weld_read_in_pieces_gives_one_line_across_their_joints(monkeypatch):
    scan = as_film(BEAD - 14 * line(190, 100, 900))
    (whole,) = calls(scan)
    monkeypatch.setattr(weld_maps, "_LONGEST_PIECE", 448)
    (pieced,) = calls(scan)
    assert pieced["along_mm"] == pytest.approx(whole["along_mm"], abs=0.2)


@pytest.mark.parametrize(
    ("loss", "name"),
    [
        (70 * (bubble(500, 200, 36) > 0), "burn-through"),
        (65 * line(200, 300, 700, 20), "root-concavity"),
        (42 * line(200, -1, 1001, 8), "lack-of-penetration"),
    ],
)
def test_weld_that_is_thinner_than_the_parent_metal_is_listed_whatever_the_network_says(loss, name):
    shipped = shipped_model("cpu")

    def blind(*inputs):
        flaw, classes, scene = shipped.network(*inputs)
        return 0 * flaw, classes, scene

    model = FilmModel(blind, shipped.card, "blind")
    assert model.find(as_film(BEAD)).indications == []
    (found,) = model.find(as_film(BEAD - loss)).indications
    assert found.name == name and found.score >= model.threshold and "thinner" in found.note


def test_a_ground_weld_is_inspected_whole_says_so_and_is_never_passed_unseen(tmp_path):
    shading = 30 * (X / 1000 - 0.5) ** 2 + 0.02 * Y
    np.save(tmp_path / "cracked.npy", as_film(shading - 14 * line(70, 300, 600)).data)
    np.save(tmp_path / "sound.npy", as_film(shading).data)
    cracked, sound = weldlens.inspect(
        tmp_path, modality="rt", pixel_size=0.08, thickness=12, rules="illustrative-rt", workers=1
    )["scans"]
    assert "whole part" in sound["notes"][0] and sound["indications"] == []
    assert sound["proposal"]["disposition"] == "cannot be assessed"
    assert [call["length_mm"] for call in cracked["indications"]] == pytest.approx([24], abs=1)


@pytest.mark.parametrize("shape", [(8, 8), (9, 3000), (3000, 9), (40, 60), (227, 227)])
@pytest.mark.parametrize("pixel_mm", [None, 0.001, 5])
def test_odd_sizes_and_scales_give_a_result(shape, pixel_mm):
    y, _ = grid(*shape)
    record = inspected(as_film(bead(y - shape[0] / 2, half_width=shape[0] / 5), pixel_mm=pixel_mm))
    assert record["shape"] == list(shape) and record["weld_axes"]


def test_explanations_point_at_the_flaw(tmp_path):
    np.save(tmp_path / "a.npy", as_film(BEAD - 20 * bubble(700, 215, 9)).data.T)
    for method in ("gradcam", "lime"):
        (scan,) = weldlens.explain(tmp_path / "a.npy", method=method, samples=60)["scans"]
        (explanation,) = scan["explanations"]
        assert explanation["peak"] == pytest.approx(
            [215, 700], abs=10 if method == "gradcam" else 25
        )
