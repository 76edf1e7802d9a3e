"""From the detector's first pass to labelling many calls at once."""

from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import AnnotatorPage
from tests.running import wait_for
from tests.simulated import scene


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
    expect(search.locator(".whereabouts", has_text="Simulated strait").first).to_contain_text(" PDT")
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


def test_marking_a_stretch_asks_about_its_open_proposals(site, open_page, tmp_path):
    write_clip(tmp_path / "open.wav", scene(83).clip)
    tape = site.json("ingest", tmp_path / "open.wav", "--collection", "Simulated sample")[0]["id"]
    site.wait_until_idle()
    page = open_page(site, f"/recordings/{tape}/?start=0&end=600", "annotator")
    annotator, question = AnnotatorPage(page), page.locator("#open-proposals")

    def stored():
        annotator.saved()
        found = site.api("GET", f"/api/recordings/{tape}/proposals/?state=open").json()["results"]
        return sum(each["score"] >= 0.5 for each in found), annotator.ask("annotator.store.stretches.length")

    count, _ = stored()
    annotator.press("Shift+M")
    expect(question).to_contain_text(f"{count} proposals in view")
    assert_accessible(page)
    annotator.press("Escape", "Shift+M")
    question.get_by_role("button", name="Dismiss them and mark").click()
    wait_for(lambda: stored() == (0, 1))
    annotator.press("Control+z")
    wait_for(lambda: stored() == (count, 0))
    annotator.press("Shift+M", "Enter")
    expect(page.get_by_role("button", name="Accept Y")).to_be_enabled()


def test_marking_a_stretch_before_the_scan_is_done_says_so(site, open_page, tmp_path):
    write_clip(tmp_path / "early.wav", scene(84).clip)
    tape = site.json("ingest", tmp_path / "early.wav", "--collection", "Simulated sample")[0]["id"]
    page = open_page(site, "/", "annotator")

    def still_scanning(route):
        news = route.fetch().json()
        route.fulfill(json=news | {"proposals": [], "scan": news["scan"] | {"stage": "finding"}})

    page.route("**/changes/*", still_scanning)
    page.goto(f"/recordings/{tape}/")
    AnnotatorPage(page).press("Shift+M")
    expect(page.locator("#remark")).to_contain_text("is marked as fully annotated. The scan is not done")
    page.unroute_all(behavior="wait")
