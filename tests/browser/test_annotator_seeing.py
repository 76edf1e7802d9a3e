import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import BEEP, AnnotatorPage, tapes
from tests.running import wait_for


def length(view):
    return view["end_s"] - view["start_s"]


def beep_in(annotator):
    """When and at what pitch the stage is bright."""
    view, bright = annotator.view, annotator.brightness() > 0.6
    rows, columns = np.nonzero(bright)
    start_s, end_s = view["start_s"] + np.array([columns.min(), columns.max() + 1]) / bright.shape[1] * length(view)
    hz = view["high_hz"] - (np.median(rows) + 0.5) / len(bright) * (view["high_hz"] - view["low_hz"])
    return start_s, end_s, hz


def test_a_visitor_finds_a_one_second_beep_on_a_whole_tape_and_links_to_it(site, open_page):
    page = open_page(site, tapes(site)["long"].path)
    annotator = AnnotatorPage(page)
    # The detector finds the beep too, and its marks are bright.
    annotator.ask("annotator.settings.choose({ proposal_threshold: 2 })")
    assert length(annotator.view) == 45 * 60
    assert beep_in(annotator)[0] == pytest.approx(BEEP["start_s"], abs=6)
    expect(page.get_by_text("Simulated, not real whales")).to_be_visible()
    expect(page.get_by_role("link", name="Sign in to take part")).to_be_visible()

    page.mouse.move(*annotator.point(BEEP["start_s"] + 5, 500))
    for _ in range(4):
        page.mouse.wheel(0, -480)
    wait_for(lambda: length(annotator.view) == pytest.approx(45 * 60 / 256))
    assert beep_in(annotator) == (
        pytest.approx(BEEP["start_s"], abs=0.06),
        pytest.approx(BEEP["end_s"], abs=0.06),
        pytest.approx(BEEP["hz"], abs=10),
    )
    page.mouse.move(*annotator.point(BEEP["start_s"] + 0.5, BEEP["hz"]))
    expect(page.locator("#readout")).to_have_text(
        re.compile(r"44:00\.(49|50|51) .* 09:29:46\.[45] UTC .*(69\d|70\d) Hz")
    )

    before = annotator.view
    annotator.drag((BEEP["start_s"], 500), (BEEP["start_s"] - 1, 500))
    moved = annotator.view
    assert moved["start_s"] == pytest.approx(before["start_s"] + 1, abs=0.02)
    expect(annotator.rows).to_have_count(0)
    wait_for(lambda: f"start={round(moved['start_s'], 4)}" in page.evaluate("location.search"))
    assert AnnotatorPage(open_page(site, page.evaluate("location.href"))).view == pytest.approx(moved, abs=1e-3)

    annotator.press("End", *"+++", "End")
    assert beep_in(annotator)[1] == pytest.approx(45 * 60, abs=0.01)
    annotator.press(*"+" * 8, "Shift+ArrowUp")
    assert (length(annotator.view), annotator.view["high_hz"]) == pytest.approx((0.05, 1000 / 1.5))
    overview = page.locator("#overview").bounding_box()
    page.mouse.click(overview["x"] + overview["width"] / 3, overview["y"] + 9)
    assert annotator.view["start_s"] == pytest.approx(15 * 60, abs=5)

    annotator.press("0", "c")
    assert annotator.brightness().max() < 0.6
    page.get_by_label("Display", exact=True).click()
    expect(page.locator("#display [name=high_hz]")).to_have_value(f"{annotator.view['high_hz']:.0f}")
    page.get_by_label("Colours").select_option("paper")
    assert_accessible(page)
    page.goto(tapes(site)["long"].path)
    assert annotator.brightness().mean() > 0.7
    expect(page.get_by_label("Channel")).to_have_value("2")

    annotator.press("]")
    expect(page.get_by_role("heading", level=1)).not_to_contain_text("long")
    annotator.painted()
    annotator.press("[")
    expect(page.get_by_role("heading", level=1)).to_contain_text("long")


def test_sound_plays_from_the_cursor_and_from_a_box_slowed_filtered_and_looped(site, open_page):
    tape = tapes(site)["long"]
    beep = tape.add("ada", channel=2, start_s=2640, end_s=2640.25, low_hz=600, high_hz=800)
    page = open_page(site, f"{tape.path}?call={beep['id']}")
    annotator = AnnotatorPage(page)
    expect(page.get_by_label("Start", exact=True)).to_have_value("44:00.000")
    assert (annotator.view["start_s"], annotator.view["end_s"]) == (2639.75, 2640.5)

    page.get_by_label("Speed").select_option("0.5")
    page.get_by_label("Gain").select_option("12")
    annotator.press("f", "o")
    with page.expect_response("**/audio/*") as sound:
        page.get_by_role("button", name="Play the call").click()
    assert sound.value.ok
    assert sound.value.url.endswith("channel=2&speed=0.5&gain_db=12&start=2640&end=2640.25&low_hz=600&high_hz=800")
    heard = []
    wait_for(lambda: heard.append(annotator.ask("annotator.player.position_s")) or heard[-1] < max(heard))
    assert 2640 <= min(heard) < max(heard) <= 2640.251
    annotator.press("Space")
    expect(page.locator("#play")).to_have_attribute("data-state", "paused")

    annotator.click(2640.4, 200)
    expect(page.locator("#position")).to_have_text("44:00.40")
    annotator.press("Space")
    wait_for(lambda: annotator.ask("annotator.viewport.view.start_s") > 2640.4)
    annotator.press("Space")
    assert 2640.5 < annotator.ask("annotator.player.position_s") < 2670
    site.api("DELETE", f"/api/annotations/{beep['id']}/?version=1", name="ada").raise_for_status()


def test_on_a_phone_fingers_pan_pinch_draw_and_accept(site, open_page):
    tape = tapes(site)["phone"]
    call = tape.calls[1]
    page = open_page(site, tape.path, "ada", **PHONE, color_scheme="dark")
    annotator = AnnotatorPage(page)
    middle_s = (call.start_s + call.end_s) / 2
    annotator.touch([(middle_s - 1, 5000), (middle_s - 2, 5000)], [(middle_s + 1, 5000), (middle_s + 2, 5000)])
    zoomed = annotator.view
    assert length(zoomed) == pytest.approx(7, abs=0.1)
    annotator.touch([(middle_s, 5000), (middle_s - 0.5, 5000)])
    assert annotator.view["start_s"] == pytest.approx(zoomed["start_s"] + 0.5, abs=0.05)
    assert tape.annotations() == []

    draw = page.get_by_role("button", name="Draw")
    draw.tap()
    expect(draw).to_have_attribute("aria-pressed", "true")
    annotator.touch([(call.start_s - 0.1, 10000), (call.end_s + 0.1, 100)])
    expect(annotator.rows).to_have_count(1)
    page.locator(".best .accept").tap()
    annotator.saved()
    [stored] = tape.annotations()
    assert (stored["label_name"], stored["start_s"]) == (call.type_name, pytest.approx(call.start_s - 0.1, abs=0.05))
    assert_accessible(page)
