import shutil

import pytest

# Each engine's programs, and the settings that keep it off the network.
ENGINES = {
    "chromium": (
        ["chromium", "chromium-browser", "google-chrome"],
        {"args": ["--disable-gpu", "--disable-quic", "--disable-background-networking"]},
    ),
    "firefox": (
        ["firefox-esr", "firefox"],
        {"channel": "moz-firefox", "firefox_user_prefs": {"network.dns.disabled": True}},
    ),
}


@pytest.fixture(scope="module", params=ENGINES)
def browser(request):
    api = pytest.importorskip("playwright.sync_api")
    programs, settings = ENGINES[request.param]
    path = next(filter(None, map(shutil.which, programs)), None)
    if path is None:
        pytest.skip(f"{request.param} is not on PATH")
    with api.sync_playwright() as playwright:
        launched = getattr(playwright, request.param).launch(executable_path=path, **settings)
        try:
            launched.new_context().close()
        except api.Error as error:
            pytest.skip(f"this Playwright cannot drive this {request.param}: {error.message}")
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Open a file, and afterwards check that it asked for nothing else and logged nothing."""
    contexts, requested, logged = [], [], []

    def open_file(path, width=1280, **settings):
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=size, **settings))
        page = contexts[-1].new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: logged.append(message.text))
        page.on("pageerror", lambda error: logged.append(str(error)))
        page.goto(path.as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert [url for url in requested if not url.endswith(".html") and url != "data:,"] == []
    assert logged == []
