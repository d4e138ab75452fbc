import pytest
from playwright.sync_api import expect, sync_playwright
from station import look

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-background-networking"]
        )


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1500, "height": 900}), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: problems.append(dialog.message))

    def note_policy_violation(line):
        if "Content Security" in line.text:
            problems.append(line.text)

    page.on("console", note_policy_violation)
    yield page
    look(page, "last")
    page.close()
    assert not problems
