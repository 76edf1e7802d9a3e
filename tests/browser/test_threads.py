from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import AnnotatorPage
from tests.browser.test_review import saved


def test_a_comment_written_offline_reaches_the_desk_of_whoever_it_mentions(site, open_page):
    call = site.api("GET", "/api/annotations/?status=verified").json()["results"][0]
    ada = AnnotatorPage(open_page(site, f"/recordings/{call['recording']}/?call={call['id']}", "annotator"))
    expect(ada.page.locator("#discussion")).to_be_visible()
    ada.page.context.set_offline(True)
    ada.page.keyboard.type("@Is it <b>one</b> whale, @colleague?")
    ada.press("Control+Enter")
    expect(ada.page.locator("#thread li")).to_contain_text("not saved yetReplyIs it <b>one</b> whale")
    ada.page.context.set_offline(False)
    ada.saved()

    ben = open_page(site, "/", "colleague", **PHONE)
    ben.get_by_role("link", name="annotator mentioned you").tap()
    ben.get_by_role("button", name="Reply", exact=True).tap()
    ben.keyboard.type("Two, I think.")
    ben.get_by_role("button", name="Post").tap()
    saved(ben)
    assert_accessible(ben)
    ada.page.evaluate("dispatchEvent(new Event('online'))")
    expect(ada.page.locator("#thread .reply")).to_contain_text("Two, I think.")
