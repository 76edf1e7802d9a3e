"""The selected call's panel, and the room that the annotator and the queue have on a laptop."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import AnnotatorPage, tapes
from tests.simulated import box_round

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
FIELD = """
from annotations.calls.models import LabField
names = enumerate(["fair", "faint"], 1)
choices = [{"id": n, "name": name, "former_names": [], "retired": False} for n, name in names]
LabField.objects.create(name="level", kind="choice", choices=choices)
"""
CUT_OFF = """(all) => all
  .filter((each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1)
  .map((each) => each.textContent)"""


@pytest.fixture(scope="module")
def tape(site):
    site.python(FIELD)
    yield tapes(site)["panel"]
    site.python("from annotations.calls.models import LabField; LabField.objects.all().delete()")


def visit(open_page, tape, box, name="ada"):
    annotator = AnnotatorPage(open_page(tape.site, f"{tape.path}?call={box['id']}", name, **LAPTOP))
    expect(annotator.label).to_be_visible()
    return annotator


def cut_off(page, selector):
    return page.locator(selector).evaluate_all(CUT_OFF)


def test_what_is_needed_first_is_in_view_and_nothing_is_cut_off(site, open_page, tape):
    labels = {label["name"]: label["id"] for label in site.api("GET", "/api/labels/").json()}
    box = tape.add("ada", **box_round(tape.calls[0]), label=labels["orca call"], unsure=True, note="A boat passes")
    tape.add("ben", **box_round(tape.calls[0]), label=labels["SIM01"])
    page = visit(open_page, tape, box).page
    expect(page.locator(".best")).to_be_visible()
    expect(page.get_by_role("button", name="Accept")).to_have_count(1)
    for part in ("#label", "#suggestions", "#fields-section", "#discussion"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("#contour-facts")).to_be_hidden()
    expect(page.locator("#calls td.label")).to_contain_text(["orca call?"])
    assert not cut_off(page, "#calls td:not(.author), .runner-up, .catalog figcaption > *")
    assert_accessible(page)
    page.get_by_role("heading", name="Contour").click()
    expect(page.get_by_text("Peak frequency")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Peak frequency")).to_be_visible()

    queue = open_page(site, f"/review/?recording={tape.id}&person=ben", "eve", **LAPTOP)
    expect(queue.locator("#reasons li").nth(1)).to_be_visible()
    for part in queue.locator("#reasons li, #opinions li, .actions, .exemplars .card:first-child").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    exemplars, foot = (queue.locator(part).bounding_box() for part in ("#comparison", ".desk-foot"))
    assert exemplars["y"] + exemplars["height"] <= foot["y"]
    assert not cut_off(queue, "#reasons, #opinions, #call-place, #comparison figcaption > *")


def test_a_typed_choice_saves_only_itself_and_a_bound_out_of_range_is_refused(site, open_page, tape):
    box = tape.add("ada", **box_round(tape.calls[1]))
    ada = visit(open_page, tape, box)
    page, url = ada.page, f"/api/annotations/{box['id']}/"
    [key] = (field["key"] for field in site.api("GET", "/api/fields/").json())
    ada.press("Shift+F", *"faint", "Enter")
    ada.saved()
    stored = site.api("GET", url).json()
    assert (stored[key], stored["version"], ada.ask("annotator.selection.id")) == (2, 2, box["id"])

    page.get_by_role("heading", name="Bounds").click()
    for name, typed, why in (("End", "9:00", "must lie between 0:00.000 and"), ("High Hz", "900000", "reaches only")):
        field = page.get_by_label(name, exact=True)
        before = field.input_value()
        field.fill(typed)
        ada.press("Enter")
        expect(page.locator("#details-section").get_by_role("alert")).to_contain_text(why)
        expect(field).to_have_value(before)
    ada.saved()
    assert site.api("GET", url).json()["version"] == 2

    choice = page.get_by_role("combobox", name="level")
    choice.select_option("fair")
    ada.saved()
    assert site.api("GET", url).json()[key] == 1
    choice.click()
    ada.press(*"faint", "Enter", "Tab")
    ada.saved()
    stored = site.api("GET", url).json()
    assert (stored[key], stored["version"], ada.ask("annotator.selection.id")) == (2, 4, box["id"])


def test_comments_show_on_the_box_and_the_row_and_a_draft_waits_for_its_writer(site, open_page, tape):
    box = tape.add("ada", **box_round(tape.calls[2]))
    ada = visit(open_page, tape, box)
    page, field = ada.page, ada.page.get_by_label("Your comment")
    cell = page.locator(f"#call-{box['id']} td.label")
    expect(page.locator("#contour-section")).to_contain_text("Peak frequency")
    expect(cell).to_be_in_viewport(ratio=0.9)
    unmarked = ada.brightness()
    assert site.api("POST", "/api/comments/", {"call": box["id"], "text": "Two whales?"}, "ben").ok
    expect(cell).to_have_accessible_name("—, 1 comment")
    assert (ada.brightness() > unmarked + 0.3).sum() > 100

    page.get_by_role("button", name="1 comment").click()
    page.get_by_role("button", name="Reply", exact=True).click()
    unposted, reminder = page.locator("#not-posted"), page.locator("#comment-drafts")
    expect(unposted).to_be_hidden()
    page.keyboard.type("I hear on")
    expect(unposted).to_be_visible()
    for name, draft in (("cyd", ""), ("ada", "I hear on")):
        page.context.add_cookies([{"name": "sessionid", "value": site.sessions[name], "url": site.url}])
        page.reload()
        expect(page.get_by_role("button", name="1 comment", exact=True)).to_be_visible()
        if not draft:
            ada.press("@")
        expect(field).to_be_visible()
        expect(field).to_have_value(draft)
        assert [unposted.is_visible(), reminder.is_visible()] == [bool(draft)] * 2
    page.goto(tape.path)
    page.get_by_role("button", name="1 comment not posted yet").click()
    expect(field).to_be_focused()
    assert_accessible(page)
    page.get_by_role("button", name="Post", exact=True).click()
    ada.saved()
    assert [unposted.is_visible(), reminder.is_visible()] == [False, False]
    expect(page.locator("#thread .reply")).to_contain_text("I hear on")
    expect(cell).to_have_accessible_name("—, 2 comments")
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes('comment'))") == []


def test_a_correction_that_waits_says_so_and_shows_no_stale_measurements(open_page, tape):
    ada = visit(open_page, tape, tape.add("ada", **box_round(tape.calls[3])))
    page, contour = ada.page, ada.page.locator("#contour-section")
    expect(contour).to_contain_text("Peak frequency")
    page.route(re.compile("/api/.*/contour/"), lambda route: route.abort())
    ada.press("Shift+J")
    for _ in range(2):
        expect(page.get_by_text("Your contour correction is waiting to be saved.")).to_be_in_viewport()
        expect(page.locator("#contour-state")).to_have_text("correction waiting")
        expect(contour).not_to_contain_text("Peak frequency")
        page.reload()
    page.unroute_all()
    ada.saved()
    expect(page.locator("#contour-state")).to_have_text("checked")
    expect(page.locator("#contour-waiting")).to_be_hidden()
