import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import AnnotatorPage, tapes
from tests.running import wait_for
from tests.simulated import box_round


def bounds(annotation):
    return annotation["start_s"], annotation["end_s"], annotation["low_hz"] / 2000, annotation["high_hz"] / 2000


def test_calls_are_labelled_from_the_keyboard_with_and_without_suggestions(site, open_page):
    tape = tapes(site)["labelling"]
    for call in tape.calls[:4]:
        tape.add("cyd", **box_round(call))
    page = open_page(site, tape.path, "cyd")
    sent = []
    page.on("request", lambda request: "/annotations/" in request.url and sent.append(request.post_data_json))
    annotator = AnnotatorPage(page)

    annotator.press("n")
    expect(page.locator(".best")).to_contain_text(tape.calls[0].type_name)
    expect(page.get_by_role("button", name="Cleaned")).to_be_visible()
    traced = annotator.brightness()
    annotator.press("k")
    assert (annotator.brightness() != traced).sum() > 100
    annotator.press("k", "b")
    expect(page.locator(".best .playable")).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)

    annotator.press("w")
    why = page.get_by_role("dialog", name=f"Why {tape.calls[0].type_name}?")
    expect(why.locator(".excerpt canvas[aria-busy=false]")).to_have_count(2)
    expect(why.get_by_role("img", name="The path along which")).to_be_visible()
    seconds = [float(text.split()[0]) for text in why.locator(".comparison figcaption span").all_inner_texts()]
    widths = [picture.bounding_box()["width"] for picture in why.locator(".excerpt").all()]
    assert widths[0] / seconds[0] == pytest.approx(widths[1] / seconds[1], rel=0.02)
    assert_accessible(page)
    annotator.press("1", "s")
    expect(page.locator(".best")).to_contain_text("Given")
    annotator.saved()
    snapped = tape.annotations()[0]
    assert (snapped["start_s"], snapped["end_s"]) == pytest.approx(
        (tape.calls[0].start_s, tape.calls[0].end_s), abs=0.15
    )

    [pod] = page.get_by_label("Narrow suggestions to a pod").first.select_option(index=1)
    labels = site.api("GET", "/api/labels/").json()
    of_pod = {label["name"] for label in labels if pod in label["pods"]}
    wait_for(lambda: set() < set(page.locator(".suggested strong").all_inner_texts()) <= of_pod)

    page.get_by_role("switch", name="Show suggestions").click()
    annotator.press("n", "1", "l")
    page.keyboard.type("sim3")
    annotator.press("Tab")
    expect(annotator.label).to_have_value("")
    annotator.type_label("sim 2?")
    annotator.press("j", "r", "u", "u", "Shift+P")
    page.keyboard.type("y, x pod")
    annotator.press("Enter", "e")
    page.keyboard.type("<b>faint</b>")
    annotator.press("Enter", "n")
    page.get_by_role("button", name="Label as SIM04").click()
    annotator.saved()
    assert [(one["label_name"], one["unsure"], one["pods"], one["note"]) for one in tape.annotations()] == [
        (tape.calls[0].type_name, False, [], ""),
        ("SIM02", True, [], ""),
        ("SIM02", False, ["X", "Y"], "<b>faint</b>"),
        ("SIM04", False, [], ""),
    ]
    given = [(body["source"], body["suggestion_shown"]) for body in sent if body and "label" in body]
    assert given == [("suggestion", True)] + [("typed", False)] * 3
    wait_for(lambda: site.api("GET", "/api/me/", name="cyd").json()["preferences"].get("suggestions") is False)

    annotator.press("?")
    expect(page.get_by_role("dialog", name="Keys and gestures")).to_contain_text("Repeat the last label")


def test_boxes_are_drawn_reshaped_deleted_undone_and_restored(site, open_page):
    tape = tapes(site)["editing"]
    page = open_page(site, tape.path, "ada")
    annotator = AnnotatorPage(page)

    def stored():
        annotator.saved()
        return [bounds(annotation) for annotation in tape.annotations()]

    annotator.drag((4, 2000), (2, 8000))
    annotator.drag((3, 5000), (4, 7000))
    annotator.drag((5, 10000), (6, 8000))
    assert stored() == [pytest.approx((3, 6, 2, 4), abs=0.03)]
    annotator.drag((4.5, 6000), (14.5, 6000))
    assert stored() == [pytest.approx((11, 14, 2, 4), abs=0.03)]
    annotator.press("Delete")
    assert stored() == []
    annotator.press("Control+z", "Control+z", "Control+z", "Control+Shift+z")
    assert stored() == [pytest.approx((3, 6, 2, 4), abs=0.03)]

    annotator.press("h")
    page.get_by_role("button", name="Restore version 1", exact=True).click()
    assert stored() == [pytest.approx((2, 4, 1, 4), abs=0.03)]
    page.get_by_role("heading", name="Bounds").click()
    page.get_by_label("End", exact=True).fill("1")
    annotator.press("Enter")
    expect(page.locator("#details-section .refusal")).to_have_text("Not changed. A call cannot end before it starts.")
    page.get_by_label("End", exact=True).fill("0:02.005")
    page.get_by_label("Start", exact=True).fill("2")
    annotator.press("Enter")
    assert stored()[0][:2] == (2, 2.005)
    expect(page.locator("#suggestions")).to_contain_text("short")

    annotator.press("Escape", ",", "d", *"." * 10, "d")
    annotator.saved()
    page.get_by_role("button", name="Length").click()
    page.get_by_role("button", name="Length").click()
    expect(annotator.rows.locator(".length")).to_have_text(["1.40 s", "5 ms"])
    annotator.rows.first.click()
    annotator.press("ArrowDown", "Backspace")
    annotator.saved()
    page.reload()
    page.get_by_label("Deleted").check()
    annotator.rows.filter(has_text="5 ms").click()
    page.get_by_role("button", name="Bring it back").click()
    annotator.saved()
    assert len(tape.annotations()) == 2

    wait_for(lambda: site.api("GET", f"/api/recordings/{tape.id}/scan/").json()["stage"] == "done", 180)
    page.goto(f"{tape.path}?start=0&end=7")
    annotator.painted()
    annotator.press("Shift+M")
    page.get_by_role("button", name="Dismiss them and mark").click()
    expect(page.get_by_role("tab", name="Done")).to_have_text(re.compile("50%"))
    annotator.saved()
    [stretch] = site.api("GET", f"/api/recordings/{tape.id}/changes/").json()["stretches"]
    assert (stretch["start_s"], stretch["end_s"]) == (0, 7)


def test_a_new_label_ends_the_doubt_and_keys_hold_on_any_layout(site, open_page):
    tape = tapes(site)["keys"]
    call = tape.add("cyd", **box_round(tape.calls[0]))
    page = open_page(site, f"{tape.path}?call={call['id']}", "cyd")
    annotator = AnnotatorPage(page)

    def stored():
        annotator.saved()
        [only] = tape.annotations()
        return only["label_name"], only["unsure"]

    for typed, expected in (("sim4?", ("SIM04", True)), ("sim5", ("SIM05", False)), ("sim5?", ("SIM05", True))):
        annotator.type_label(typed)
        assert stored() == expected

    page.get_by_role("switch", name="Show suggestions").check()
    expect(page.locator(".best")).to_contain_text(tape.calls[0].type_name)
    annotator.press("Alt+1")
    assert stored() == ("SIM05", True)
    annotator.press("1")
    assert stored() == (tape.calls[0].type_name, False)
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "г", "code": "KeyU"})
    assert stored() == (tape.calls[0].type_name, True)


@pytest.mark.parametrize(("confidence", "verdict"), [(0.64, "Possibly SIM"), (0.3, "No good match.")])
def test_the_verdict_above_the_suggestions_agrees_with_their_confidence(site, open_page, confidence, verdict):
    def short_of_a_match(route):
        analysis = route.fetch().json()
        if ranking := analysis["ranking"]:
            ranking["match"], ranking["suggestions"][0]["confidence"] = False, confidence
            ranking["another_population"] = confidence < 0.5
        route.fulfill(json=analysis)

    call = site.api("GET", "/api/annotations/?status=unverified").json()["results"][-1]
    page = open_page(site, "/", "annotator")
    page.route("**/api/**/analysis/*", short_of_a_match)
    page.goto(f"/recordings/{call['recording']}/?call={call['id']}")
    expect(page.locator(".best")).to_contain_text(f"{confidence:.0%}")
    expect(page.locator("#suggestions .notice")).to_contain_text(
        [verdict, "may be another population"] if confidence < 0.5 else [verdict]
    )
