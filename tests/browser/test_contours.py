import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import Tape
from tests.simulated import box_round, scene


def test_a_contour_is_corrected_through_a_reload_and_a_conflict(site, open_page, tmp_path):
    heard = scene(61, duration_s=5)
    write_clip(tmp_path / "contours.wav", heard.clip)
    [added] = site.json("ingest", tmp_path / "contours.wav", "--collection", "Simulated sample")
    tape = Tape(site, added["id"], heard.calls)
    call = tape.add("annotator", **box_round(heard.calls[0]))
    url = f"/api/annotations/{call['id']}/contour/"
    page = open_page(site, f"{tape.path}?call={call['id']}", "annotator")
    panel, editor = page.locator("#contour-section"), page.locator("#contour-editor")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(panel).to_contain_text("Peak frequency")
    traced = site.api("GET", url).json()
    press("Shift+K", "Delete", "Control+z", "d", "Escape")
    expect(editor).to_contain_text("This correction is not saved")
    assert_accessible(page)

    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    expect(panel).to_contain_text("You have an unsaved correction")
    check = {**traced, **traced["contour"], "change_id": call["id"]}
    assert site.api("POST", url, check, "expert").status_code == 201
    press("Shift+K")
    expect(editor).to_contain_text("expert has saved this contour since you opened it")
    editor.get_by_role("button", name="Save mine after it").click()
    expect(panel).to_contain_text("Corrected by annotator")
    doubled = site.api("GET", url).json()["contour"]["low"]
    assert np.array(doubled) == pytest.approx(np.array(traced["contour"]["low"]) * (1, 2))

    press("Shift+K", "n")
    expect(editor.get_by_role("button", name="Snap")).to_have_attribute("aria-pressed", "false")
    picture = page.locator("#contour-canvas").bounding_box()
    page.mouse.move(picture["x"] + 0.4 * picture["width"], picture["y"] + 20)
    page.mouse.down()
    page.mouse.move(picture["x"] + 0.6 * picture["width"], picture["y"] + 20, steps=2)
    page.mouse.up()
    press("Control+s")
    expect(editor).to_be_hidden()
    expect(page.locator("#save-status")).to_have_text("All saved")
    retraced = site.api("GET", url).json()
    assert retraced["measurements"]["low_voice_highest_hz"] > 1.1 * max(hz for _, hz in doubled)
    assert retraced["contour"]["low"][:5] == doubled[:5]
    [stored] = tape.annotations()

    wider = {"version": stored["version"], "end_s": stored["end_s"] + 0.3}
    assert site.api("PATCH", f"/api/annotations/{call['id']}/", wider, "annotator").status_code == 200
    expect(panel).to_contain_text("The box has grown since")
    expect(panel).to_contain_text("Peak frequency")
    press("Shift+J")
    expect(panel).to_contain_text("Checked by annotator")
    expect(panel).not_to_contain_text("The box has grown since")

    for key, words in (("z", "Undone"), ("Shift+z", "Redone"), ("z", "Undone")):
        press(f"Control+{key}")
        expect(page.locator("#remark")).to_have_text(f"{words}: contour check.")
    press("Control+z")
    expect(page.locator("#remark")).to_have_text("Undone: contour correction.")
    assert (site.api("GET", url).json()["number"], len(tape.annotations())) == (retraced["number"] - 1, 1)
