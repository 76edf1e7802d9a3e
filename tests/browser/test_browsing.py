import re

from playwright.sync_api import expect

from tests.browser.accessibility import PHONE


def test_a_visitor_hears_a_call_on_the_front_page(site, open_page):
    page = open_page(site, "/", **PHONE)
    call = page.locator(".featured .playable")
    call.tap()
    expect(call).to_have_attribute("style", re.compile(r"--played: 0\.\d*[1-9]"))
    assert call.locator("img").evaluate("(picture) => picture.decode().then(() => picture.naturalWidth)") == 960


def test_on_a_phone_the_menu_fits_and_results_come_before_filters(site, open_page):
    page = open_page(site, "/presence/", **PHONE)
    menu = page.get_by_role("navigation", name="Site").get_by_role("link")
    expect(menu).to_have_text(["Whales", "Calls", "Recordings", "Game"])
    for shown in (menu.last, page.locator("#hours")):
        expect(shown).to_be_in_viewport(ratio=1)
    # The sample is left out unless it is asked for, once another test has added a collection that counts as real.
    calls = "/calls/?collection=" + site.python("print(Sample.objects.get().collection_id)")
    for path, result in (("/encounters/", ".encounters li"), ("/recordings/", ".tape"), (calls, ".card")):
        page.goto(path)
        expect(page.locator(result).first).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("search", name="Filters")).to_be_hidden()
    page.get_by_text("Filters").tap()
    expect(page.get_by_label("Pod")).to_be_visible()


def test_a_volunteer_narrows_the_recordings_and_is_given_a_tape(site, open_page):
    page = open_page(site, "/recordings/", "annotator")
    page.get_by_role("link", name=re.compile("^2020")).click()
    page.get_by_role("link", name=re.compile("^1 July 2020")).click()
    page.get_by_label("Search").fill("simulated-2")
    page.get_by_label("Search").press("Enter")
    expect(page).to_have_url("/recordings/?q=simulated-2&year=2020&month=7&day=1")
    expect(page.locator(".tape")).to_have_count(1)
    assert page.locator(".tape img").evaluate("(picture) => picture.decode().then(() => picture.naturalWidth)") == 600

    page.get_by_label("Status").dispatch_event("pointerdown")
    page.get_by_label("Status").select_option("damaged")
    expect(page.get_by_text("No recording matches")).to_be_visible()
    page.get_by_role("link", name="Clear").click()
    page.get_by_role("link", name="Give me a tape that nobody has done").click()
    expect(page).to_have_url(re.compile(r"/recordings/\d+/"))
