"""An inspector's day in Chromium. With WELDLENS_SCREENS set to a folder, each screen is saved there."""

import os
import re
from pathlib import Path

import pytest
from helpers import pdf_text
from playwright.sync_api import expect, sync_playwright
from station import PASSWORD, Client, Server

HOSTILE = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-background-networking"]
        )
        page, problems = browser.new_page(viewport={"width": 1500, "height": 900}), []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on(
            "console", lambda line: problems.extend([line.text] * ("Content Security" in line.text))
        )
        yield page
        look(page, "last")
        assert not problems


def look(page, name):
    if folder := os.environ.get("WELDLENS_SCREENS"):
        page.wait_for_timeout(400)
        page.screenshot(path=Path(folder, f"{name}.png"))


def submit(page, verb, **fields):
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        field = dialog.locator(f"[name={name}]")
        is_list = field.evaluate("field => field.tagName") == "SELECT"
        (
            field.select_option
            if is_list
            else field.set_input_files
            if name == "files"
            else field.fill
        )(value)
    dialog.get_by_role("button", name=verb, exact=True).click()
    expect(dialog).to_have_count(0)


def first_account(page, server):
    page.goto(server.link)
    for name, value in {"name": "Ada", "level": "RT Level III", "password": PASSWORD}.items():
        page.fill(f"[name={name}]", value)
    look(page, "sign-in")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()


def drag(page, *shares):
    """From one place to another, each as shares of the viewer's width and height."""
    box = page.get_by_label("Scan", exact=True).bounding_box()
    start, stop = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=3)
    page.mouse.up()


def open_weld(page, name):
    page.get_by_role("link", name="Queue").click()
    page.get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_label("Scan", exact=True)).to_have_attribute("data-whole", "true")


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
            rules=rules.evaluate_all("all => all.map(k => k.value)"),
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
        assert (
            all(
                k in text
                for k in ("REJECTED", "Ada, RT Level III", "W13", "Chain head", "NOT APPROVED")
            )
            and "DRAFT" not in text
        )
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
        beam = page.get_by_label("Beam").input_value()
        page.mouse.move(640, 400)
        look(page, "sectorial")
        page.get_by_role("button", name="Top, side and end views").click()
        expect(page.get_by_role("dialog").locator("img")).not_to_have_js_property("naturalWidth", 0)
        look(page, "views")
        press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        press("]")
        expect(page.get_by_label("Beam")).to_have_value(str(int(beam) + 1))
        page.get_by_role("link", name="Welders").click()
        expect(page.get_by_text("100 %: 1 of 1 welds")).to_be_visible()
        look(page, "welders")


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
        expect(page.get_by_label("Scan", exact=True)).to_have_attribute("data-whole", "true")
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
        expect(page.get_by_label("Scan", exact=True)).to_have_attribute("data-whole", "true")
        page.keyboard.press("d")
        drag(page, (0.3, 0.3), (0.4, 0.4))
        look(page, "trial")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Close").click()
        submit(page, "Close it")
        expect(page.get_by_text("(the model)")).to_be_visible()
        look(page, "trial-results")
