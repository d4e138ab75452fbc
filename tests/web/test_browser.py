"""An inspector's day in Chromium. With WELDLENS_SCREENS set to a folder, each screen is saved there."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import pdf_text
from playwright.sync_api import expect
from station import PASSWORD, Client, Server, look, settle

HOSTILE = "<img src=x onerror=alert(1)>"
ROOT = Path(__file__).parents[2]
STATIC = ROOT / "src/weldlens/web/static"


def submit(page, verb, **fields):
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        field = dialog.locator(f"[name={name}]")
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        elif name == "files":
            field.set_input_files(value)
        else:
            field.fill(value)
    dialog.get_by_role("button", name=verb, exact=True).click()
    expect(dialog).to_have_count(0)


def first_account(page, server):
    page.goto(server.link)
    for name, value in {"name": "Ada", "level": "RT Level III", "password": PASSWORD}.items():
        page.fill(f"[name={name}]", value)
    look(page, "sign-in")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()


def main_view(page):
    """A radiograph's one view, or the B-scan of ultrasound."""
    return page.get_by_label(re.compile("^(Scan|B-scan)$"))


def drag(page, *shares):
    """From one place to another, each as shares of the viewer's width and height."""
    box = main_view(page).bounding_box()
    start, stop = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=3)
    page.mouse.up()


def open_weld(page, name):
    page.get_by_role("link", name="Queue").click()
    page.get_by_role("link", name=name, exact=True).click()
    settle(page)


def replies_by_type(client):
    """Yields what the server now replies, each with the name of its type in replies.js."""
    lists = {
        "accounts": "Account",
        "welders": "RepairRate",
        "models": "Model",
        "documents": "StoredDocument",
        "audits": "ListedAudit",
    }
    for path, type_name in lists.items():
        for item in client.read(path):
            yield type_name, item
    yield "OwnAccount", client.read("me")
    yield "TrainingStatus", client.read("training")
    for audit in client.read("audits"):
        yield "Sitting", client.read(f"audits/{audit['id']}")
        yield "AuditResults", client.read(f"audits/{audit['id']}/results")
    queue = client.read("queue", status="all")
    yield "QueuePage", queue
    for weld in queue["welds"]:
        record = client.read(f"welds/{weld['id']}")
        yield "WeldRecord", record
        for shot in record["shots"]:
            opened = client.read(f"shots/{shot['id']}")
            yield "OpenedShot", opened
            facts = client.read(f"shots/{shot['id']}/scans/0")
            yield {"film": "PictureFacts", "sweep": "SweepFacts"}[facts["kind"]], facts
            if facts.get("section"):
                for reflector in client.read(f"shots/{shot['id']}/scans/0/reflectors"):
                    yield "Reflector", reflector
            if opened["marks"] and not weld["signature"]:
                unchanged = opened["marks"][0]["edit"] | {"version": client.version(weld["id"])}
                yield "SavedMark", client.write(f"shots/{shot['id']}/marks", **unchanged)


def assert_replies_match_their_types(client, folder):
    """Has the type checker read real replies. They may hold more than the pages' types name."""
    lines = ['import type * as Reply from "./replies.js";']
    for number, (type_name, reply) in enumerate(replies_by_type(client)):
        lines.append(f"declare function check{number}<const T extends Reply.{type_name}>(_: T): T;")
        lines.append(f"check{number}({json.dumps(reply, indent=1)});")
    (folder / "check.ts").write_text("\n".join(lines), encoding="utf-8")
    shutil.copy(STATIC / "server/replies.js", folder)
    tsc = ROOT / "node_modules/typescript/bin/tsc"
    assert tsc.exists(), "Run `npm ci` first."
    command = ["node", tsc, "--strict", "--allowJs", "--noEmit", "check.ts"]
    checked = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_from_upload_through_review_to_a_signed_pdf(page, tmp_path, examples):
    with Server(tmp_path / "ws") as server:
        first_account(page, server)
        page.locator("input[type=file]").set_input_files(list(examples.values()))
        rules = page.get_by_role("dialog").locator("[name=rules] option")
        expect(rules).to_have_count(3)
        look(page, "upload")
        submit(
            page,
            "Add",
            job="Line 7",
            welder="W-12",
            thickness="20",
            rules=rules.evaluate_all("options => options.map(option => option.value)"),
        )
        expect(page.get_by_text("to review", exact=True)).to_have_count(4)
        look(page, "queue")

        open_weld(page, "film")
        rows, press = page.locator(".calls tbody tr"), page.keyboard.press
        count = rows.count()
        for key in "n4n5nxzc" + "c" * (count - 3):
            press(key)
            expect(page.locator("#toasts .error")).to_have_count(0)
            page.wait_for_timeout(120)
        expect(page.get_by_text("✓")).to_have_count(count)
        press("1")
        expect(page.get_by_text("reject by rule R1").first).to_be_visible()
        look(page, "film-close")
        press("f")
        press("d")
        drag(page, (0.6, 0.56), (0.66, 0.58))
        expect(rows).to_have_count(count + 1)
        drawn = rows.last.inner_text()
        press("r")
        drag(page, (0.6, 0.56), (0.7, 0.58))
        expect(rows.last).not_to_have_text(drawn, use_inner_text=True)
        press("z")
        expect(rows.last).to_have_text(drawn, use_inner_text=True)
        press("z")
        expect(rows).to_have_count(count)
        press("m")
        drag(page, (0.3, 0.4), (0.5, 0.4))
        press("k")
        submit(page, "Save", mm="30")
        expect(page.get_by_text(re.compile("pixel 0.04[0-9]+ mm|pixel 0.0[35]"))).to_be_visible()
        press("Escape")
        # The model has read the film again at its new scale, and may have made other calls.
        expect(page.get_by_text("inspecting", exact=False)).to_have_count(0)
        undecided = rows.filter(has_not_text="✓")
        for left in reversed(range(undecided.count())):
            undecided.first.click()
            press("c")
            expect(undecided).to_have_count(left)
        page.get_by_role("button", name="IQI wire…").click()
        submit(page, "Save", iqi_wire="W13")
        page.get_by_role("button", name="Edit").click()
        submit(page, "Save", length_mm="300")
        page.get_by_role("button", name="Place…").click()
        submit(page, "Save", name0="0", mm0="0", name1="14", mm1="140")
        expect(page.get_by_text("Gaps:")).to_contain_text("140–300")
        look(page, "film")
        press("s")
        look(page, "sign")
        submit(page, "Sign", disposition="reject", password=PASSWORD, comment=HOSTILE)
        expect(page.get_by_text(HOSTILE)).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="PDF").click()
        text = pdf_text(download.value.path())
        for phrase in ("REJECTED", "Ada, RT Level III", "W13", "Chain head", "NOT APPROVED"):
            assert phrase in text
        assert "DRAFT" not in text
        if folder := os.environ.get("WELDLENS_SCREENS"):
            download.value.save_as(Path(folder, "signed.pdf"))

        open_weld(page, "tofd")
        press("n")
        expect(page.get_by_alt_text("Cross-section")).to_be_visible()
        press("t")
        drag(page, (0.5, 0.3), (0.5, 0.4))
        expect(page.get_by_text("Tips placed by the reviewer.")).to_be_visible()
        look(page, "tofd")
        open_weld(page, "sectorial")
        page.locator(".calls tbody tr", has_text="echo").last.click()
        beam = page.get_by_label("Beam", exact=True).input_value()
        page.mouse.move(640, 400)
        look(page, "sectorial")
        page.get_by_role("button", name="Top, side and end views").click()
        expect(page.get_by_role("dialog").locator("img")).not_to_have_js_property("naturalWidth", 0)
        look(page, "views")
        press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        press("[")
        expect(page.get_by_label("Beam", exact=True)).to_have_value(str(int(beam) - 1))
        page.get_by_role("link", name="Welders").click()
        expect(page.get_by_text("100 %: 1 of 1 welds")).to_be_visible()
        look(page, "welders")
        assert_replies_match_their_types(Client(server.address, "Ada"), tmp_path)


def test_from_audit_through_approval_to_retraining(page, tmp_path, tofd_sets, tofd_model):
    with Server(tmp_path / "ws") as server:
        first_account(page, server)
        page.get_by_role("link", name="Accounts").click()
        page.get_by_role("button", name="New account").click()
        submit(page, "Save", name="Ivo", level="UT Level II", password=PASSWORD)
        expect(page.get_by_text("UT Level II")).to_be_visible()
        look(page, "accounts")
        page.get_by_role("link", name="Models").click()
        page.get_by_role("button", name="Add a model…").click()
        submit(
            page, "Add", name="First", files=[tofd_model / "model.json", tofd_model / "model.onnx"]
        )
        page.get_by_role("button", name="Use for new scans").click()
        expect(page.get_by_text("in use", exact=True)).to_be_visible()
        page.get_by_role("link", name="Queue").click()
        expect(page.get_by_text("Drop scans here")).to_be_visible()
        page.locator("input[type=file]").set_input_files(
            sorted((tofd_sets / "test/images").iterdir())
        )
        submit(page, "Add")
        expect(page.get_by_text("unapproved model")).to_have_count(16)
        page.keyboard.press("Enter")
        settle(page)
        page.keyboard.press("n")
        with page.expect_response(re.compile("explanations/gradcam")) as explained:
            page.keyboard.press("e")
        assert explained.value.ok
        look(page, "explanation")

        page.get_by_role("link", name="Audits").click()
        page.get_by_role("button", name="New audit").click()
        submit(page, "Start", title="First audit", size="2", experts=["ada", "ivo"])
        page.get_by_role("link", name="Answer (2 left)").click()
        for case in (1, 2):
            expect(page.get_by_text(f"Case {case} of 2")).to_be_visible()
            for picture in page.locator(".case img").all():
                expect(picture).not_to_have_js_property("naturalWidth", 0)
            for group in page.get_by_role("group").all():
                radios = group.get_by_role("radio")
                radios.nth(3 if radios.count() == 5 else 0).check()
            look(page, "questionnaire")
            page.get_by_role("button", name="Save and next").click()
        ivo = Client(server.address, "Ivo")
        opinions = {
            name: {"found": name == "gradcam", "visibility": "partial", "confidence": 3}
            for name in ("gradcam", "lime")
        }
        for case in (0, 1):
            ivo.write(
                f"audits/{ivo.read('audits')[0]['id']}/cases/{case}",
                quality="clear",
                flaw="crack",
                explainers=opinions,
            )
        page.get_by_role("button", name="Close").click()
        submit(page, "Close it")
        expect(page.get_by_text("Agreement between experts")).to_be_visible()
        look(page, "dashboard")
        page.get_by_role("link", name="Models").click()
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("dialog")).to_contain_text("gradcam found 100 %")
        look(page, "approval")
        submit(page, "Approve", comment="For trials")
        expect(page.get_by_text("approved by Ada")).to_be_visible()

        for weld in ivo.read("queue")["welds"]:
            ivo.review(weld["id"])
        for minutes, ending in (("5", "cancelled"), ("0.3", "finished")):
            page.get_by_role("button", name="Train…").click()
            submit(page, "Train", modality="tofd", minutes=minutes)
            if ending == "cancelled":
                page.get_by_role("button", name="Cancel").click()
            expect(page.get_by_text(f"Training {ending}")).to_be_visible(timeout=180_000)
        expect(page.get_by_text("that neither learnt from")).to_be_visible()
        look(page, "models")

        page.get_by_role("link", name="Audits").click()
        page.get_by_role("button", name="New blind trial").click()
        submit(
            page,
            "Start",
            title="Trial",
            model=ivo.read("models")[-1]["id"],
            size="1",
            experts=["ada"],
        )
        page.get_by_role("link", name="Answer (1 left)").click()
        settle(page)
        page.keyboard.press("d")
        drag(page, (0.3, 0.3), (0.4, 0.4))
        look(page, "trial")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Close").click()
        submit(page, "Close it")
        expect(page.get_by_text("(the model)")).to_be_visible()
        look(page, "trial-results")
        assert_replies_match_their_types(Client(server.address, "Ada"), tmp_path)


@pytest.fixture(scope="module")
def small_station(tmp_path_factory, examples):
    """A server with two welds to review: "tofd", and the repair "cracked R1", which has no shot."""
    with Server(tmp_path_factory.mktemp("station") / "ws") as server:
        ada = server.admin()
        ada.upload(examples["tofd"], job="Line 7")
        cracked = ada.upload(examples["pulse-echo"], name="cracked.nde")["weld"]
        ada.review(cracked)
        ada.write(f"welds/{cracked}/repair", version=ada.version(cracked))
        yield server


@pytest.fixture
def queue_page(page, small_station):
    page.goto(small_station.address)
    page.fill("[name=name]", "Ada")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(2)
    return page


def test_the_first_view_preloads_every_module_that_it_imports():
    imported, unread = set(), [STATIC / "app.js", STATIC / "pages/queue.js"]
    while unread:
        module = unread.pop().resolve()
        if module not in imported:
            imported.add(module)
            source = module.read_text(encoding="utf-8")
            unread += [module.parent / path for path in re.findall(r'from "(.+)";', source)]
    index = (STATIC / "index.html").read_text(encoding="utf-8")
    assert imported == {(STATIC / path).resolve() for path in re.findall(r'"(\S+\.js)"', index)}


def test_the_detectors_that_need_no_training_are_shown_by_name(queue_page):
    page = queue_page
    open_weld(page, "tofd")
    expect(page.locator("dd", has_text="NOT APPROVED")).to_contain_text("Shipped TOFD model")
    page.get_by_role("button", name="Settings…").click()
    expect(page.locator("option[value=threshold]")).to_have_text("Built-in detector")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("heading", name="Built-in detector")).to_be_visible()


def test_the_viewers_keys_do_nothing_while_there_is_no_scan(queue_page):
    page = queue_page
    page.get_by_role("link", name="cracked R1").click()
    expect(page.get_by_role("heading", name="cracked R1")).to_be_visible()
    for key in ("a", "i", "+", "-", "ArrowRight", "z"):
        page.keyboard.press(key)
    page.get_by_text("Nothing to undo.").wait_for()
    assert page.locator("#toasts p").all_inner_texts() == ["Nothing to undo."]


def test_a_filter_that_gives_the_same_welds_moves_the_highlight_to_the_top(queue_page):
    page = queue_page
    rows = page.locator("tbody tr")
    page.keyboard.press("ArrowDown")
    expect(rows.last).to_have_attribute("aria-selected", "true")
    page.get_by_role("searchbox").fill(" ")
    expect(rows.first).to_have_attribute("aria-selected", "true")


def test_the_queue_turns_back_when_its_last_page_empties(queue_page, small_station):
    page = queue_page
    queue = Client(small_station.address, "Ada").read("queue")
    welds = queue["welds"]

    def reply_with_one_weld_a_page(route):
        number = int(re.search(r"page=(\d+)", route.request.url)[1])
        shown = {"welds": welds[number : number + 1], "total": len(welds), "page_size": 1}
        route.fulfill(json=queue | shown)

    page.route("**/api/queue?*", reply_with_one_weld_a_page)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("2–2 of 2")).to_be_visible()
    welds.pop()
    expect(page.get_by_text("1–1 of 1")).to_be_visible()


def test_a_page_that_is_left_while_it_loads_does_not_go_on_polling(queue_page):
    page = queue_page
    held = []
    page.route("**/api/training", lambda route: held.append(route))
    with page.expect_request("**/api/training"):
        page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Welders").click()
    expect(page.get_by_role("heading", name="Welders")).to_be_visible()
    with page.expect_response("**/api/training"):
        held[0].continue_()
    # The models page asks once a second.
    page.wait_for_timeout(2000)
    assert len(held) == 1


def test_a_file_can_be_chosen_again_after_its_form_was_cancelled(queue_page, examples):
    page = queue_page
    open_weld(page, "tofd")
    picker = page.locator("input[type=file]")
    picker.set_input_files(examples["tofd"])
    page.get_by_role("button", name="Cancel").click()
    # A browser reports no change when the files that an input still holds are chosen again.
    expect(picker).to_have_value("")


def test_a_mark_is_chosen_by_a_click_and_resized_by_its_corner(queue_page):
    page = queue_page
    open_weld(page, "tofd")
    chosen_row = page.locator(".calls tr[aria-selected=true]")
    page.keyboard.press("d")
    drag(page, (0.4, 0.3), (0.5, 0.35))
    expect(chosen_row).to_have_count(1)
    drawn = chosen_row.inner_text()
    canvas = main_view(page)
    size = canvas.bounding_box()
    canvas.click(position={"x": 5, "y": 5})
    expect(chosen_row).to_have_count(0)
    canvas.click(position={"x": 0.45 * size["width"], "y": 0.32 * size["height"]})
    expect(chosen_row).to_have_text(drawn, use_inner_text=True)
    # The frame and its handles stand five pixels clear of the box.
    handle = (0.5 + 5 / size["width"], 0.35 + 5 / size["height"])
    with page.expect_request("**/marks") as saved:
        drag(page, handle, (handle[0] + 0.1, handle[1]))
    resized = saved.value.post_data_json["box"]
    with page.expect_request("**/marks") as undone:
        page.keyboard.press("z")
    left, top, right, bottom = undone.value.post_data_json["box"]
    assert resized == pytest.approx([left, top, right + (right - left), bottom], abs=1)
