"""The linked views in Chromium. What each one paints is read back, and held against the arrays."""

import re
import shutil
from dataclasses import fields

import numpy as np
import pytest
import sweeps
from helpers import pdf_text
from msgspec import structs
from playwright.sync_api import expect
from station import Server, look, screen_point, settle, sign_in
from sweeps import ANGLES, ECHOES, PERCENT_PER_COUNT, WALL_MM, place_mm

import weldlens
from weldlens.formats.scans import read_scans
from weldlens.reporting.report.render import as_html
from weldlens.reporting.views.palette import Palette
from weldlens.review.findings import marks_of
from weldlens.review.pictures import picture_facts
from weldlens.review.weld_report import weld_report
from weldlens.workspace.beams import keep_beam, kept_beam
from weldlens.workspace.rows import Mark, Shot, Weld
from weldlens.workspace.store import Workspace

FAN, TOFD = sweeps.fan(), sweeps.tofd()
PERCENT = np.stack([scan.data for scan in FAN]) * PERCENT_PER_COUNT
ON_LEG_2, ON_LEG_1 = ECHOES


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    """The weld "both" is one file of a fan and of TOFD, and "bare" is an array with no scale."""
    folder = tmp_path_factory.mktemp("views")
    sweeps.write_groups([FAN, [TOFD]], folder / "both.nde")
    np.save(folder / "bare.npy", FAN[2].data[:, 200:400])
    weldlens.add(folder / "ws", folder / "both.nde", workers=1)
    weldlens.add(folder / "ws", folder / "bare.npy", modality="pulse-echo", workers=1)
    # As a workspace of an earlier version, it has nothing kept for the views.
    shutil.rmtree(folder / "ws/cache")
    with Server(folder / "ws") as server:
        server.folder, server.ada = folder, server.admin()
        server.welds = {weld["name"]: weld["id"] for weld in server.ada.read("queue")["welds"]}
        server.shot = server.ada.read(f"welds/{server.welds['both']}")["shots"][0]["id"]
        yield server
    assert "Traceback" not in server.said()


class Views:
    def __init__(self, page, client, place):
        self.page = page
        sign_in(page, client)
        page.goto(str(client.base_url.join(f"/#/{place}")))
        settle(page)

    @classmethod
    def of_weld(cls, page, station, weld="both"):
        return cls(page, station.ada, f"weld/{station.welds[weld]}")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        settle(self.page)

    def click(self, view, *point):
        self.page.mouse.click(*screen_point(self.page, view, point))
        settle(self.page)

    def drag(self, view, start, end):
        self.page.mouse.move(*screen_point(self.page, view, start))
        self.page.mouse.down()
        self.page.mouse.move(*screen_point(self.page, view, end), steps=2)
        self.page.mouse.up()
        settle(self.page)

    def reading(self, pattern):
        return float(re.search(pattern, self.page.get_by_label("Readings").inner_text())[1])

    def cursor(self):
        """The beam, the column and the row of the fan that the readings name."""
        row = round(self.reading(r"path (\S+) mm") / sweeps.MM_PER_ROW)
        return ANGLES.index(self.reading(r"(\d+)°")), int(self.reading(r"position (\S+)")), row

    def pixels(self, view, point, reach=2):
        """Round a point of the view, so that a line which crosses it does not matter."""
        canvas = self.page.get_by_label(view, exact=True)
        (x, y), box = screen_point(self.page, view, point), canvas.bounding_box()
        patch = [int(x - box["x"]) - reach, int(y - box["y"]) - reach, 2 * reach + 1, 2 * reach + 1]
        read = "(canvas, patch) => [...canvas.getContext('2d').getImageData(...patch).data]"
        return np.reshape(canvas.evaluate(read, patch), (-1, 4))[:, :3]

    def shown(self, view, *point):
        """The highest share of the palette there, in per cent."""
        apart = np.abs(self.pixels(view, point)[:, None] - Palette.of(FAN[0]).colours).sum(axis=2)
        return apart.argmin(axis=1)[apart.min(axis=1) < 30].max() / 2.55

    def has_trace_at(self, row, percent):
        red, green, _ = self.pixels("A-scan", (row + 0.5, -percent / 100)).T
        return bool((green - red > 40).any())

    def assert_all_show(self, number, column, row, peak):
        """The cursor is on this echo, and every view has it where the geometry puts it."""
        beam, own_column, own_row = self.cursor()
        assert beam == number and abs(own_column - column) <= 2 and abs(own_row - row) <= 2
        assert self.reading(r"(\S+) %") == pytest.approx(
            PERCENT[beam, own_row, own_column], abs=0.06
        )
        offset, unfolded = place_mm(beam, own_row)
        assert self.reading(r"offset (\S+)") == pytest.approx(offset, abs=0.06)
        depth = min(unfolded, 2 * WALL_MM - unfolded)
        assert self.reading(r"depth (\S+)") == pytest.approx(depth, abs=0.06)
        assert self.reading(r"leg (\d)") == 1 + (unfolded > WALL_MM)
        expect(self.page.get_by_label("Beam", exact=True)).to_have_value(str(number))
        offset, unfolded = place_mm(number, row)
        assert self.shown("B-scan", column + 0.5, row + 0.5) == pytest.approx(peak, abs=2)
        assert self.shown("C-scan", column + 0.5, offset) == pytest.approx(peak, abs=2)
        assert self.shown("S-scan", offset, unfolded) == pytest.approx(peak, rel=0.15)
        assert self.has_trace_at(row, PERCENT[number, row, own_column])
        other, _, other_row, other_peak = ECHOES[number == ECHOES[0][0]]
        assert self.shown("S-scan", *place_mm(other, other_row)) < 5
        assert not self.has_trace_at(other_row, other_peak)


def test_the_cursor_of_each_view_moves_the_others(page, station):
    views = Views.of_weld(page, station)
    views.press("o")
    for number, column, row, peak in ECHOES:
        views.click("C-scan", column + 0.5, place_mm(number, row)[0])
        views.assert_all_show(number, column, row, peak)

    number, column, row, _ = ON_LEG_2
    views.click("S-scan", *place_mm(number, row))
    assert views.cursor()[0] == number and views.reading(r"(\S+) %") < 5
    views.click("B-scan", column + 0.5, row + 0.5)
    views.assert_all_show(*ON_LEG_2)

    number, column, row, _ = ON_LEG_1
    views.click("B-scan", column + 0.5, 50)
    assert views.shown("B-scan", column + 0.5, row + 0.5) < 5
    views.click("S-scan", *place_mm(number, row))
    views.assert_all_show(*ON_LEG_1)

    views.click("A-scan", 300.5, -0.9)
    assert views.cursor()[2] == pytest.approx(300, abs=1)
    views.click("A-scan", row + 0.5, -0.9)
    views.assert_all_show(*ON_LEG_1)

    number, column, row = views.cursor()
    views.press("Shift+ArrowRight", "ArrowLeft", "ArrowDown", "ArrowDown", "ArrowUp", "[")
    assert views.cursor() == (number - 1, column + 9, row + 1)
    assert views.reading(r"(\S+) %") == pytest.approx(
        PERCENT[number - 1, row + 1, column + 9], abs=0.06
    )


def test_the_c_scan_follows_the_gate_and_gain_changes_no_reading(page, station):
    views = Views.of_weld(page, station)
    views.press("n", "o")
    first, second = ((column + 0.5, place_mm(number, row)[0]) for number, column, row, _ in ECHOES)
    views.press("f")
    gate_end = float(page.get_by_label("Gate end").input_value())
    rows_per_mm = 1 / (place_mm(ON_LEG_2[0], 1)[1])
    views.drag("A-scan", (gate_end * rows_per_mm, -0.25), (20 * rows_per_mm, -0.25))
    assert float(page.get_by_label("Gate end").input_value()) == pytest.approx(20, abs=0.3)
    assert views.shown("C-scan", *first) < 5
    assert views.shown("C-scan", *second) == pytest.approx(35, abs=2)
    views.press("PageUp", "PageUp", "PageUp")
    assert views.shown("C-scan", *second) == pytest.approx(70, abs=3)
    assert views.reading(r"(\S+) %") == pytest.approx(60, abs=0.1)
    views.press("a", "g")
    expect(page.get_by_text("+2.5 dB")).to_be_visible()
    page.get_by_label("Gate end").fill("35")
    views.press("Enter")
    assert views.shown("C-scan", *first) == pytest.approx(80, abs=3)
    assert views.shown("C-scan", *second) < 6


def test_an_indication_is_one_object_that_any_view_can_choose_and_change(page, station):
    views, rows = Views.of_weld(page, station), page.locator(".calls tbody tr")
    chosen = page.locator(".calls tr[aria-selected=true] td").first
    assert rows.locator("td:first-child").all_inner_texts() == ["1", "2", "3"]
    with page.expect_response("**/peak?*"):
        views.press("n")
    settle(page)
    assert views.cursor() == ON_LEG_2[:3]
    look(page, "fan")
    views.press("]", "f")
    expect(chosen).to_have_text("1")
    number, column, row, _ = ON_LEG_1
    offset, unfolded = place_mm(number, row)
    views.click("C-scan", column + 0.5, offset)
    expect(chosen).to_have_text("2")
    views.click("S-scan", offset - 10, unfolded)
    expect(chosen).to_have_count(0)
    views.click("S-scan", offset, unfolded)
    expect(chosen).to_have_text("2")

    def saved(key, view, start, end):
        views.press(key)
        with page.expect_response("**/marks") as reply:
            views.drag(view, start, end)
        edit = reply.value.request.post_data_json
        marks = [mark for mark in reply.value.json()["marks"] if mark["edit"]["box"]]
        expect(chosen).to_have_text(str(marks[-1]["found"]["number"]))
        return edit["scan"], edit["box"]

    # The cursor is in another beam, and the box must still be of the indication's own.
    views.press("[")
    scan, (left, top, right, bottom) = saved("r", "C-scan", (750, offset - 3), (850, offset + 3))
    assert (
        scan == number and (left, right) == pytest.approx((750, 850), abs=2) and top < row < bottom
    )
    scan, box = saved("r", "S-scan", place_mm(number, row - 20), place_mm(number, row + 20))
    assert scan == number and box == pytest.approx([750, row - 20, 850, row + 20], abs=3)

    number, column, row, _ = ON_LEG_2
    offset, unfolded = place_mm(number, row)
    for view, start, end in (
        ("C-scan", (column - 19, offset - 4), (column + 19, offset + 4)),
        ("S-scan", (offset - 4, unfolded - 4), (offset + 4, unfolded + 4)),
    ):
        scan, box = saved("d", view, start, end)
        # The echo is 12 dB down at 19 columns and 8 rows from its peak.
        assert scan == number
        assert box == pytest.approx([column - 19, row - 9, column + 19, row + 10], abs=3)
    assert rows.locator("td:first-child").all_inner_texts() == ["1", "2", "3", "4", "5"]
    text = pdf_text(station.ada.get(f"/api/welds/{station.welds['both']}/report.pdf").content)
    assert re.findall(r"(\d) \S+: the (?:cursor|A-scan) is", text) == ["1", "2", "4", "5", "3"]
    assert "at 800.0 mm in array beam 7, 62°" in text


def test_tofd_is_straightened_cleared_and_shown_by_depth(page, station):
    views = Views.of_weld(page, station)
    page.get_by_label("Group or frame").select_option(label="TOFD")
    expect(page.get_by_label("C-scan", exact=True)).to_have_count(0)
    settle(page)
    views.press("o")

    def greys(row, columns=(10, 30)):
        """By default, where the couplant's delay is greatest and least."""
        return [np.median(views.pixels("B-scan", (column + 0.5, row), 1)) for column in columns]

    views.click("B-scan", 70.5, 200.5)
    row = round((views.reading(r"time (\S+)") - 8) / sweeps.TOFD_STEP_US)
    assert row == pytest.approx(200, abs=1)
    assert views.reading(r"(\S+) %") == pytest.approx(
        TOFD.data[row, 70] * PERCENT_PER_COUNT, abs=0.06
    )
    assert max(greys(sweeps.LATERAL_ROW + 0.5)) < 150
    views.press("h")
    assert min(greys(sweeps.LATERAL_ROW + 0.5)) > 195
    views.press("v")
    assert greys(sweeps.LATERAL_ROW + 0.5) == pytest.approx([128, 128], abs=10)

    views.press("b")
    depths = station.ada.read(f"shots/{station.shot}/scans/{len(FAN)}")["tofd"]["depth_mm"]

    def picture_row(depth_mm):
        return depth_mm / depths[-1] * (len(depths) - 1)

    assert max(greys(picture_row(WALL_MM))) < 20 and picture_row(WALL_MM) > 0.8 * len(depths)
    views.click("B-scan", sweeps.TIP_COLUMN + 0.5, picture_row(sweeps.TIP_DEPTH_MM))
    assert views.reading(r"depth (\S+)") == pytest.approx(sweeps.TIP_DEPTH_MM, abs=0.15)
    assert views.reading(r"(\S+) %") == pytest.approx(20, abs=3)
    on_arc = (sweeps.TIP_COLUMN + 12.5, picture_row(np.hypot(sweeps.TIP_DEPTH_MM, 12)))
    red, green, _ = views.pixels("B-scan", on_arc, 4).T
    assert (red - green > 100).any()
    look(page, "tofd-by-depth")

    page.locator(".calls tbody tr").nth(2).click()
    views.press("t")
    with page.expect_response("**/marks") as reply:
        views.drag("B-scan", (50, picture_row(9)), (50, picture_row(14)))
    (tipped,) = [mark for mark in reply.value.json()["marks"] if mark["edit"]["tips"]]
    assert tipped["found"]["depth_range_mm"] == pytest.approx([9, 14], abs=0.15)


def test_a_scan_with_no_scale_is_read_in_pixels(page, station):
    views = Views.of_weld(page, station, "bare")
    with page.expect_response("**/peak?*"):
        views.press("n")
    settle(page)
    expect(page.get_by_label("Readings")).to_have_text(
        re.compile(r"^column 100 +· +row 220 +· +value")
    )
    stage = page.locator(".stage").inner_text()
    assert "depths are not shown" in stage and "mm" not in stage and "S-scan" not in stage


def test_a_blind_trial_gets_the_pictures_but_nothing_that_was_found(page, station):
    ada, scan = station.ada, f"shots/{station.shot}/scans/2"
    ivo = ada.colleague("Ivo")
    facts = ivo.read(scan)
    assert {own["number"] for own in ivo.read(f"{scan}/reflectors")} >= {1, 2}
    ada.review(station.welds["both"])
    trial = ada.write("audits", kind="blind", title="t", model="threshold", size=9, experts=["ivo"])
    for path in ("reflectors", "views.jpg", "section.svg"):
        assert ivo.get(f"/api/{scan}/{path}").status_code == 403
        assert ada.get(f"/api/{scan}/{path}").status_code == 200
    assert ivo.read(scan) == facts and ivo.get(f"/api/{scan}/s-scans/300").is_success

    # A case is one beam, so its boxes must be drawn in that beam wherever the expert clicks.
    cases = ivo.read(f"audits/{trial['id']}")["cases"]
    first = next(number for number, case in enumerate(cases) if case["scan"] < len(FAN))
    for number in range(first):
        ivo.write(f"audits/{trial['id']}/cases/{number}", boxes=[])
    views, beam = Views(page, ivo, f"sit/{trial['id']}"), cases[first]["scan"]
    views.click("S-scan", *place_mm((beam + 3) % len(FAN), 200))
    views.click("C-scan", 800.5, 0)
    assert views.cursor()[0] == beam
    views.press("d")
    views.drag("B-scan", (200, 100), (400, 200))
    look(page, "blind-fan")
    with page.expect_request("**/cases/*") as answer:
        page.keyboard.press("Enter")
    assert answer.value.post_data_json["boxes"] == [pytest.approx([200, 100, 400, 200], abs=2)]


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        ("0/a-scans/1100", "404.*no such position"),
        ("0/s-scans/-1", "404.*no such position"),
        ("99/s-scans/0", "404.*no such inspected scan"),
        ("0/a-scans/0?straightened=true", "404.*not a TOFD scan"),
        ("8/s-scans/0", "404.*cannot be placed"),
        ("0/peak?left=5&top=0&right=1&bottom=9", "400.*top left corner"),
        ("0/peak?left=nan&top=0&right=1&bottom=9", "400.*left"),
        ("0/b-scan?left=0&top=0&right=9&bottom=9&width=99999&height=9", "400.*width"),
        (
            "0/strongest?left=0&top=900&right=1&bottom=901&first_column=0&last_column=1",
            "400.*No beam",
        ),
    ],
)
def test_a_view_that_cannot_be_made_is_refused_with_the_reason(station, path, refusal):
    reply = station.ada.get(f"/api/shots/{station.shot}/scans/{path}")
    assert re.match(refusal, f"{reply.status_code} {reply.text}")


def test_a_kept_beam_is_the_scan_that_its_file_gives(public, tmp_path):
    for name in ("Plate_Escan", "Weld_Plate_UT-sk90-4.2"):
        scan = next(read_scans(public / f"nde/{name}.nde"))
        keep_beam(scan, tmp_path / name, 0)
        kept = kept_beam(tmp_path / name, 0).read()
        assert np.array_equal(kept.valid_columns, scan.valid_columns)
        for own in {field.name for field in fields(scan)} - {"valid", "worked_out"}:
            before, after = getattr(scan, own), getattr(kept, own)
            if isinstance(before, np.ndarray):
                assert np.array_equal(after, before), own
            else:
                assert after == before, own


def test_marks_that_were_numbered_beam_by_beam_get_numbers_of_their_own(station, tmp_path):
    (added, *_) = weldlens.add(tmp_path / "ws", station.folder / "both.nde", workers=1)["scans"]
    with Workspace(tmp_path / "ws") as store, store.change("test", "as version 0.3") as change:
        for mark in change.where(Mark):
            change.set(mark, number=1)
        marks = marks_of(change, change.get(Shot, added["shot"]))
    assert [(mark.number, mark.scan) for mark in marks] == [(1, 2), (2, 6), (3, 8)]


def test_results_that_were_stored_for_other_scans_are_not_drawn_on_these(station, tmp_path):
    (added,) = weldlens.add(tmp_path / "ws", station.folder / "bare.npy", modality="pulse-echo")[
        "scans"
    ]
    with Workspace(tmp_path / "ws") as store:
        with store.change("test", "as a raster that was read across the weld") as change:
            shot = change.get(Shot, added["shot"])
            change.set(shot, scans=[structs.replace(shot.scans[0], shape=(400, 7))])
        with pytest.raises(weldlens.WeldlensError, match="Inspect it again"):
            picture_facts(store, shot.id, 0)
        with store.read() as reader:
            report, _ = weld_report(store, reader, reader.get(Weld, shot.weld))
    assert not report.pictures and "Inspect it again" in as_html(report)
