from playwright.sync_api import expect

from tests.browser.accessibility import PHONE
from tests.browser.annotator import AnnotatorPage
from tests.browser.test_review import Tape, at_call, saved

COUNT_SENDINGS = """() => addEventListener("submit", (event) => {
  window.sendings = (window.sendings ?? 0) + !event.defaultPrevented;
  event.preventDefault();
})"""


def test_a_double_click_or_tap_gives_one_verdict(site, open_page, tmp_path):
    tape = Tape(site, tmp_path / "double.flac", 404)
    calls = [tape.draw(index) for index in range(3)]
    queue = f"/review/?recording={tape.id}&source=typed"

    page = open_page(site, queue, "expert")
    at_call(page, calls[0])
    page.locator("[data-command=reject]").dblclick(delay=60)
    at_call(page, calls[1])
    page.keyboard.press("Space")
    saved(page)
    assert [tape.state(call)[1] for call in calls] == ["rejected", "unverified", "unverified"]

    phone = open_page(site, queue, "expert", **PHONE)
    at_call(phone, calls[1])
    reject = phone.locator("[data-command=reject]")
    reject.scroll_into_view_if_needed()
    box, screen = reject.bounding_box(), phone.context.new_cdp_session(phone)
    # The taps carry their own times, which a busy machine cannot stretch.
    now_s = phone.evaluate("Date.now()") / 1000
    for turn, kind in enumerate(["touchStart", "touchEnd"] * 2):
        points = [{"x": box["x"] + 20, "y": box["y"] + 15}] if kind == "touchStart" else []
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": now_s + turn / 20})
    at_call(phone, calls[2])
    saved(phone)
    assert [tape.state(call)[1] for call in calls] == ["rejected", "rejected", "unverified"]

    annotator = AnnotatorPage(open_page(site, f"/recordings/{tape.id}/"))
    before = annotator.view
    annotator.page.get_by_role("button", name="Zoom in").dblclick()
    after = annotator.view
    assert round((before["end_s"] - before["start_s"]) / (after["end_s"] - after["start_s"])) == 4


def test_a_form_on_its_way_is_not_sent_again(site, open_page):
    page = open_page(site, "/collections/new/", "expert")
    page.evaluate(COUNT_SENDINGS)
    name, button = page.get_by_label("Name"), page.locator("main button.primary")
    button.click()
    expect(name).to_be_focused()
    name.fill("Once")
    name.press("Enter")
    name.press("Enter")
    button.click()
    assert page.evaluate("sendings") == 1
