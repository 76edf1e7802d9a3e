import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.annotator import AnnotatorPage
from tests.browser.shared_tapes import add_shared_tapes
from tests.running import RunningSite, program_called

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    # The shell opens a page with a fraction of the work of the whole browser.
    program = program_called("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=program, args=options)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A running site with the simulated sample, shared by the browser tests, and a person or two of each level."""
    with RunningSite(tmp_path_factory.mktemp("site")).start("--sample") as site:
        site.add_people(player="account", annotator="annotator", colleague="annotator", expert="expert", admin="admin")
        site.wait_until_idle()
        yield site


@pytest.fixture
def open_page(browser):
    """`open_page(site, path, name)` gives a page in a browser of its own. Script errors fail the test."""
    contexts, errors = [], []

    def open_page(site, path, name=None, **options):
        context = browser.new_context(base_url=site.url, **DESKTOP | options)
        contexts.append(context)
        if name:
            context.add_cookies([{"name": k, "value": v, "url": site.url} for k, v in site.cookies(name).items()])
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        if path.startswith("/review/"):
            # The queue is filled a moment after each save.
            site.wait_until_idle("calls.catch_up")
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture(scope="session")
def shared_tapes(site, tmp_path_factory):
    return add_shared_tapes(site, tmp_path_factory.mktemp("together"))


@pytest.fixture
def annotate(site, open_page):
    def annotate(tape, name, box=None, **options):
        query = f"?start=0&end=10&call={box['id']}" if box else ""
        return AnnotatorPage(open_page(site, tape.path + query, name, **options))

    return annotate
