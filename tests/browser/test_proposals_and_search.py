"""From the detector's first pass to labelling many calls at once."""

from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import AnnotatorPage
from tests.running import wait_for


def test_proposals_take_one_key_each_and_a_search_labels_many(site, open_page):
    site.add_people(finder="annotator")
    tape = site.api("GET", "/api/recordings/?name=simulated-1").json()["results"][0]["id"]
    wait_for(lambda: site.api("GET", f"/api/recordings/{tape}/scan/").json()["stage"] == "done", 180)

    def proposals(state):
        return site.api("GET", f"/api/recordings/{tape}/proposals/?state={state}").json()["results"]

    def labelled():
        return site.api("GET", "/api/annotations/?author=finder&unlabelled=false").json()["results"]

    page = open_page(site, f"/recordings/{tape}/?start=20&end=40", "finder")
    annotator = AnnotatorPage(page)
    expect(page.get_by_role("button", name="Next M")).to_be_enabled()
    annotator.press("m", "q")
    [dismissed] = wait_for(lambda: proposals("dismissed"))
    annotator.press("y")
    [accepted] = wait_for(labelled)
    assert 20 <= dismissed["start_s"] < accepted["start_s"]
    [covered] = [proposal for proposal in proposals("accepted") if proposal["start_s"] == accepted["start_s"]]
    assert covered["suggested_type"] == accepted["label"]

    with page.context.expect_page() as opened:
        annotator.press("/")
    search = opened.value
    search.get_by_label("Status").select_option("proposed")
    expect(search.locator("#results")).to_have_attribute("aria-busy", "false")
    for place in (0, 1):
        search.get_by_role("checkbox").nth(place).check()
    search.get_by_role("button", name="Label 2 ticked").click()
    expect(search.locator("#labelled")).to_have_text("2 labelled.")
    expect(search.locator("#save-status")).to_have_text("All saved")
    assert [call["label"] for call in labelled()] == [accepted["label"]] * 3
    assert_accessible(search)
    search.get_by_role("button", name="Undo").click()
    expect(search.locator("#labelled")).to_have_text("2 taken back.")

    page.bring_to_front()
    annotator.press("Control+z", "Control+z")
    wait_for(lambda: not labelled() and not proposals("dismissed"))

    phone = open_page(site, search.url, **PHONE)
    expect(phone.locator("#results .card").first).to_be_visible()
    assert_accessible(phone)
