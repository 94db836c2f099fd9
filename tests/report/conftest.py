import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test if it fetches anything or logs an error."""
    context, trouble, file = browser.new_context(), [], tmp_path / "page.html"

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert not trouble
