from playwright.sync_api import expect

from tests.browser.accessibility import PHONE
from tests.browser.annotator import AnnotatorPage
from tests.browser.test_review import Tape, saved


def test_two_people_work_blind_and_an_expert_opens_and_adjudicates(site, open_page, tmp_path):
    tape = Tape(site, tmp_path / "blind-piece.flac", 1515)
    site.wait_until_idle()
    expert = open_page(site, "/campaigns/", "expert")
    expert.get_by_role("link", name="Simulated sample").click()
    expert.get_by_label("Name", exact=True).fill("Students")
    expert.get_by_label("Instructions").fill("Box every call.")
    expert.get_by_label("File names containing").fill("blind-piece")
    for name in ("annotator", "colleague", "SIM01", "orca call", "Show the detector's proposals"):
        expert.get_by_label(name, exact=True).check()
    expert.get_by_role("button", name="Start it").click()
    expect(expert.get_by_role("heading", level=1)).to_have_text("Students Blind")

    pages = [open_page(site, "/campaigns/", name) for name in ("annotator", "colleague")]
    for page in pages:
        page.get_by_role("link", name="Next, 1 of 1").click()
        expect(page.locator("#campaign")).to_contain_text("1 of 1")
    ada, ben = map(AnnotatorPage, pages)
    proposed = ben.ask("annotator.store.proposals.length")
    assert ben.ask("annotator.vocabulary.labels.map(({ name }) => name).sort()") == ["SIM01", "orca call"]
    ada.press("m", "y")
    ada.saved()
    ada.page.reload()
    ada.painted()
    assert (ada.ask("annotator.store.proposals.length"), ada.rows.count()) == (proposed - 1, 1)
    ben.page.get_by_role("button", name="Done, next").click()
    ben.page.goto(f"/recordings/{tape.id}/")
    ben.painted()
    assert (ben.ask("annotator.store.proposals.length"), ben.rows.count()) == (proposed, 0)
    ada.page.get_by_role("button", name="Done, next").click()
    expect(ada.page.get_by_text("All done")).to_be_visible()

    expert.get_by_label("I understand").check()
    expert.get_by_role("button", name="Open it").click()
    expect(ben.rows).to_have_count(1)
    site.wait_until_idle("calls.catch_up")
    expert.reload()
    queue = expert.get_by_role("link", name="Adjudicate 1 disagreement").get_attribute("href")
    phone = open_page(site, queue, "expert", **PHONE)
    for name in ("verify", "uncertain", "reject"):
        expect(phone.locator(f"[data-command={name}]")).to_be_in_viewport(ratio=1)
    phone.locator("[data-command=reject]").tap()
    expect(phone.locator("#finished")).to_be_visible()
    saved(phone)
    expert.get_by_role("link", name="Agreement", exact=True).click()
    expect(expert.get_by_role("region", name="Each pair")).to_contain_text("colleague")
