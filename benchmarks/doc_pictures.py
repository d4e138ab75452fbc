"""Draw docs/pictures: what the inspector's tutorial shows, from the simulated scans of `demo`.

python benchmarks/doc_pictures.py

It needs `chromium` on the PATH. `demo` simulates its scans from fixed seeds.
"""

import io
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pypdfium2
from common import RUNS
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from station import PASSWORD, Server, settle

import weldlens

PICTURES = RUNS.parents[1] / "docs/pictures"
RULES = ["asme-viii-1-appendix-12", "illustrative-rt", "illustrative-tofd"]
REPORT_SCALE = 1.25
"""In pixels to a point. The report's smallest text can still be read."""
JPEG_QUALITY = 75
"""It keeps each picture under 150 KB."""


def save_with_palette(picture: Image.Image, name: str) -> None:
    """A palette of 256 colours keeps text sharp and the file small."""
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(
        PICTURES / name, optimize=True
    )


def draw_results() -> None:
    """The overlay and the report's first page for the pulse-echo example."""
    result = weldlens.inspect(
        "demo/examples/pulse-echo.nde", rules=RULES[0], report=True, out="first"
    )
    overlay = Image.open(Path("first", result["scans"][0]["overlay"]))
    overlay.save(PICTURES / "overlay.jpg", quality=JPEG_QUALITY)
    with pypdfium2.PdfDocument("first/report.pdf") as report:
        save_with_palette(report[0].render(scale=REPORT_SCALE).to_pil(), "report.png")


def draw_workstation() -> None:
    """The queue, and the page of the radiograph with its first indication chosen."""
    weldlens.add("line-7", "demo/examples", job="Line 7", thickness=20, rules=RULES)
    with Server("line-7") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--disable-background-networking"],
        )
        page = browser.new_page(viewport={"width": 1100, "height": 330})
        page.goto(server.link)
        for name, value in {"name": "Demo", "level": "Level II", "password": PASSWORD}.items():
            page.fill(f"[name={name}]", value)
        page.keyboard.press("Enter")
        weld = page.get_by_role("link", name="film", exact=True)
        weld.wait_for()
        save_with_palette(Image.open(io.BytesIO(page.screenshot())), "queue.png")

        page.set_viewport_size({"width": 1400, "height": 780})
        weld.click()
        viewer = page.get_by_label("Scan", exact=True)
        expect(viewer).to_have_attribute("data-whole", "true", timeout=60_000)
        page.keyboard.press("n")
        page.get_by_role("button", name="Confirm").wait_for()
        page.keyboard.press("f")
        page.wait_for_load_state("networkidle")
        expect(viewer).to_have_attribute("data-whole", "true", timeout=60_000)
        page.screenshot(path=PICTURES / "weld.jpg", quality=JPEG_QUALITY)

        draw_views(page, "sectorial", "echo", "a", "views.jpg")
        draw_views(page, "tofd", "diffraction", "b", "tofd.jpg")


def draw_views(page, weld: str, class_name: str, key: str, name: str) -> None:
    """The page of an ultrasonic weld, with its first indication of this class chosen."""
    page.get_by_role("link", name="Queue").click()
    page.get_by_role("link", name=weld, exact=True).click()
    with page.expect_response("**/peak?*"):
        page.locator(".calls tbody tr", has_text=class_name).first.click()
    page.wait_for_load_state("networkidle")
    settle(page)
    page.keyboard.press(key)
    settle(page)
    page.screenshot(path=PICTURES / name, quality=JPEG_QUALITY)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        weldlens.demo("demo")
        draw_results()
        draw_workstation()
