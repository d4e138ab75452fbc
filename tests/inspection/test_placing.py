"""Where an echo is put, for each part, surface, skew and firing mode that a file can name."""

import math

import numpy as np
import pytest
from helpers import flaws_in, only
from nde_files import PLATE, SINGLE_V, a_scans, pipe, write

import weldlens
from weldlens import WeldlensError
from weldlens.formats.writers import write_nde
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo

LOCAL = a_scans((25, 0.6, 40, 60))
SIDEWAYS_MM = 25 * math.sin(math.radians(45))


@pytest.fixture
def inspected(tmp_path):
    def inspect(values=LOCAL, procedure=None, **file):
        path, options = write(tmp_path / "a.nde", values, **file), {}
        if procedure:
            options["procedure"] = tmp_path / "p.toml"
            options["procedure"].write_text(procedure)
        result = weldlens.inspect(path, rules="asme-viii-1-appendix-12", **options)
        if result["errors"]:
            raise WeldlensError(result["errors"][0]["message"])
        return result["scans"][0]

    return inspect


@pytest.mark.parametrize("skew", [0, 45, 90, 135, 180, 250, 270])
def test_a_skewed_beam_moves_its_reflector_along_the_weld_and_across_it(inspected, skew):
    (found,) = inspected(beam={"skewAngle": skew})["indications"]
    along, across = SIDEWAYS_MM * np.cos(np.radians(skew)), SIDEWAYS_MM * np.sin(np.radians(skew))
    assert found["along_mm"] == pytest.approx([39.5 + along, 59.5 + along], abs=0.2)
    assert (found["offset_mm"], found["depth_mm"]) == pytest.approx((across - 20, 17.68), abs=0.1)


@pytest.mark.parametrize(("weld_angle", "skew"), [(0, 90), (90, 0), (90, 180)])
@pytest.mark.parametrize("surface", [0, 1])
def test_a_beam_that_travels_round_a_pipe_meets_its_far_surface(
    inspected, weld_angle, skew, surface
):
    scanned, far = (64, 84) if surface else (84, 64)
    to_far = abs(scanned * math.sqrt(0.5) - math.sqrt(far**2 - scanned**2 / 2))
    (found,) = inspected(
        a_scans((to_far, 0.6, 40, 60)),
        part=pipe(168, 20),
        weld=SINGLE_V | {"weldAngle": weld_angle},
        beam={"skewAngle": skew},
        mapping={"surfaceId": surface},
    )["indications"]
    assert found["depth_mm"] == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(
    ("diameter", "wall", "angle"),
    [(50, 6, 45), (89, 8, 50), (168, 20, 42), (324, 12, 60), (600, 30, 55)],
)
@pytest.mark.parametrize("share", [0.5, 0.75, 1])
def test_depths_in_simulated_long_seams_agree_with_the_law_of_sines(
    tmp_path, diameter, wall, angle, share
):
    outer, depth = diameter / 2, share * wall
    turn = math.asin(outer * math.sin(math.radians(angle)) / (outer - depth)) - math.radians(angle)
    setup = PulseEchoSetup(
        *(wall, angle, 8, 50),
        index_offset_mm=-outer * turn,
        noise_percent=0.05,
        root_percent=0,
        cap_percent=0,
        legs=1.8,
        diameter_mm=diameter,
        is_long_seam=True,
    )
    flaw = PlanarFlaw(15, 15, 0.1, ligament_mm=max(wall - depth - 0.05, 0))
    write_nde(simulate_pulse_echo(np.random.default_rng(0), [flaw], setup)[0], tmp_path / "a.nde")
    (scan,) = weldlens.inspect(tmp_path / "a.nde")["scans"]
    found = max(flaws_in(scan), key=lambda found: found["amplitude_percent"])
    assert found["depth_mm"] == pytest.approx(depth, abs=0.3)
    assert found["offset_mm"] == pytest.approx(0, abs=0.3)


def test_on_a_long_seam_the_root_bead_is_geometry_and_a_long_crack_is_not(tmp_path):
    setup = PulseEchoSetup(20, 40, length_mm=80, diameter_mm=168, is_long_seam=True)
    for flaws, name in (([], "geometry"), ([PlanarFlaw(-20, 120, 2, offset_mm=-1)], "continuous")):
        write_nde(
            simulate_pulse_echo(np.random.default_rng(0), flaws, setup)[0], tmp_path / "a.nde"
        )
        found = weldlens.inspect(tmp_path / "a.nde")["scans"][0]["indications"]
        assert max(found, key=lambda own: own["amplitude_percent"])["class"] == name


def test_a_weld_scanned_from_its_root_is_turned_over(inspected):
    long_echo = a_scans((30.5, 0.6, 0, 100))
    assert "Root bead" in inspected(long_echo, weld=SINGLE_V)["indications"][0]["note"]
    by_file = inspected(long_echo, weld=SINGLE_V, mapping={"surfaceId": 1})
    by_procedure = inspected(long_echo, '[weld]\nscanned_from = "root"', weld=SINGLE_V)
    for scan in (by_file, by_procedure):
        assert [found["class"] for found in scan["indications"]] == ["continuous"]
        assert scan["section"]["faces"][1] == [[1, 0], [1, 2], [11.39, 20]]
        assert scan["section"]["from_root"] and scan["section"]["cap"][0] == 5


@pytest.mark.parametrize(
    ("file", "word"),
    [
        ({"process": {"pitchCatch": {"pulserProbeId": 0, "receiverProbeId": 1}}}, "pitch-catch"),
        ({"process": {"tandem": {}}}, "tandem"),
        ({"process": {"pulseEcho": {}, "ascanSynchroMode": "SynchroGateRelative"}}, "gate"),
        ({"process": {"pulseEcho": {}, "lawFile": {"filename": "a.law"}}}, "law file"),
        ({"part": {"barGeometry": {"diameter": 0.05}}}, "bar"),
        ({"part": {"unspecifiedGeometry": {}}}, "shape"),
        ({"part": pipe(168, 20), "weld": SINGLE_V | {"weldAngle": 35}}, "helical"),
        ({"part": {"pipeGeometry": {"thickness": 0.02}}, "weld": SINGLE_V}, "radius"),
        ({"mapping": {"discreteGrid": {"dimensions": [{"axis": "Polar"}]}}}, "turns"),
        ({"mapping": {"allCycle": {}}}, "grid"),
    ],
)
def test_an_echo_that_cannot_be_placed_is_listed_with_no_depth(inspected, file, word):
    scan = inspected(**{"weld": SINGLE_V} | file)
    (found,) = scan["indications"]
    assert {found[key] for key in ("depth_mm", "offset_mm", "path_mm", "height_mm")} == {None}
    assert any("no depth" in note and word in note for note in scan["notes"])
    assert scan["coverage"] is None and scan["proposal"]["disposition"] != "within limits"


def test_a_procedure_gives_the_shape_that_a_file_does_not(inspected):
    given = '[weld]\nthickness_mm = 20\npart = "long seam"\ndiameter_mm = 168'
    scan = inspected(a_scans((35.57, 0.6, 40, 60)), given, part={"unspecifiedGeometry": {}})
    assert scan["indications"][0]["depth_mm"] == pytest.approx(20, abs=0.1)


def raster_axes(lines):
    return [
        {"axis": "VCoordinate", "offset": -0.05, "quantity": 100, "resolution": 1e-3},
        {"axis": "UCoordinate", "offset": 0.5, "quantity": lines, "resolution": 5e-3},
    ]


def test_a_raster_that_travels_along_v_gives_u_and_v(tmp_path):
    values = np.random.default_rng(0).rayleigh(0.006, (100, 12, 700))
    values[:, 6:10] = a_scans((10, 0.6, 70, 80))[:, None]
    process = {"pulseEcho": {}, "beams": [{"refractedAngle": 0}]}
    path = write(tmp_path / "a.nde", values, axes=raster_axes(12), process=process)
    (found,) = [own for scan in weldlens.inspect(path)["scans"] for own in scan["indications"]]
    assert found["along_mm"] == pytest.approx([527.5, 547.5], abs=0.3)
    assert found["offset_range_mm"] == pytest.approx([19.5, 29.5])


def test_one_line_across_a_weld_gives_its_u_and_the_reflectors_v(inspected):
    process = {"pulseEcho": {}, "beams": [{"refractedAngle": 45}]}
    (found,) = inspected(LOCAL[:, None], axes=raster_axes(1), process=process)["indications"]
    assert (found["position_mm"], found["length_mm"]) == (500, None)
    assert found["offset_mm"] == pytest.approx(-0.5 + SIDEWAYS_MM, abs=0.2)


@pytest.mark.parametrize(
    ("bevel", "left", "right"),
    [
        ('bevel = "X"\nroot_groove_mm = 6', (-7.93, -4.46), (7.93, 4.46)),
        ('bevel = "U"\nradius_mm = 5', (-14.28, -1), (14.28, 1)),
        ('bevel = "J"\nradius_mm = 5\nsquare_side = "left"', (-1, -1), (14.28, 1)),
    ],
)
def test_a_procedures_bevel_opens_as_drawn(inspected, bevel, left, right):
    scan = inspected(procedure=f"[weld]\nbevel_angle_deg = 30\nland_mm = 2\n{bevel}")
    for face, ends in zip(scan["section"]["faces"], (left, right), strict=True):
        assert (face[0][0], face[-1][0]) == pytest.approx(ends, abs=0.02)


def test_a_files_u_is_rounded_between_the_ends_of_its_hot_pass(tmp_path):
    weld = SINGLE_V | {"hotPass": {"angle": 50, "height": 0.004}}
    weld["fills"] = [{"angle": 10, "height": 0.014}]
    v, u = (
        only(write(tmp_path / "a.nde", LOCAL, part=PLATE, weld=weld | {"bevelShape": shape})).bevel
        for shape in "VU"
    )
    assert u.face_mm([0, 14, 18], 1, 20) == pytest.approx(v.face_mm([0, 14, 18], 1, 20))
    assert u.face_mm(16, 1, 20) > v.face_mm(16, 1, 20) + 1


@pytest.mark.parametrize(
    ("procedure", "message"),
    [
        ('[weld]\nbevel = "U"\nbevel_angle_deg = 10', "radius_mm"),
        ('[weld]\nbevel = "J"\nbevel_angle_deg = 10\nradius_mm = 5', "square_side"),
        ('[weld]\nbevel = "U"\nbevel_angle_deg = 10\nradius_mm = 50', "does not fit"),
        ('[weld]\npart = "long seam"', "diameter_mm"),
        ('[weld]\npart = "long seam"\ndiameter_mm = 30', "no bore"),
        ("[calibration]\ndac = [[40, 50], [20, 80]]", "must rise"),
        ("[coverage]\ndepth_mm = [20, 10]", "lesser first"),
    ],
)
def test_an_impossible_procedure_is_refused_with_its_remedy(inspected, procedure, message):
    with pytest.raises(WeldlensError, match=message):
        inspected(procedure=procedure)
