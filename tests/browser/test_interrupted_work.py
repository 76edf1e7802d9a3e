"""Work that a bad network, a refusal or a stopped worker interrupts, on every page that saves."""

import json
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.shared_tapes import press, search_from, tile
from tests.browser.test_review import saved
from tests.running import wait_for

BLOCK_SAVES = """{
  const send = window.fetch;
  const isSave = (url) => url.match("/api/(annotations|proposals)/") && !url.includes("/analysis/");
  window.savesBlocked = true;
  window.fetch = (url, options) =>
    savesBlocked && (options?.method ?? "GET") !== "GET" && isSave(url) ? Promise.reject(Error()) : send(url, options);
  undefined;
}"""


def block_saves(page):
    """Pages still load, as they do when the network is back for a moment. A route lets a save through on a reload."""
    page.add_init_script(BLOCK_SAVES)
    page.evaluate(BLOCK_SAVES)


def test_every_kind_of_change_outlives_its_tab_and_is_sent_by_another_page(site, shared_tapes, open_page):
    tape = shared_tapes["outage"].scanned()
    judged, traced = tape.draw("annotator", 0, "boat"), tape.draw("expert", 1, status="uncertain")
    proposal, contour = tape.proposals()[0], f"annotations/{traced['id']}/contour/"
    page = search_from(site, open_page, tape, traced, "expert")
    status = page.locator("#save-status")
    block_saves(page)
    tile(page, proposal).get_by_role("checkbox").check()
    page.get_by_label("Label as").select_option(label="Creak")
    press(page, "Label 1 ticked")
    page.reload()
    expect(tile(page, proposal)).to_contain_text("Creak")
    expect(status).to_have_text("1 unsaved change")

    site.wait_until_idle("calls.catch_up")
    page.goto(f"/review/?recording={tape.id}&person=annotator")
    expect(page.locator("#call-label")).to_have_text("boat")
    page.keyboard.press("v")
    page.reload()
    expect(page.locator("#finished")).to_be_visible()
    expect(status).to_have_text("2 unsaved changes")

    page.goto(f"{tape.path}?call={traced['id']}")
    expect(page.locator("#contour-section")).to_contain_text("Peak frequency")
    before = tape.get(contour)["contour"]["low"]
    for count in (3, 4):
        for key in ("Shift+K", "d", "Control+s"):
            page.keyboard.press(key)
        expect(status).to_have_text(f"{count} unsaved changes")
    expect(page.locator("#contour-section")).to_contain_text("Your correction is waiting to be saved")
    old = {"id": str(uuid4()), "order": 1, "recording": tape.id, "kind": "annotations", "target": traced["id"]}
    old |= {"method": "PATCH", "version": 1, "fields": {"note": "From 0.1.0"}}
    page.evaluate(
        "([key, text]) => localStorage.setItem(key, text)", [f"orchive.outbox/expert/{old['id']}", json.dumps(old)]
    )
    context = page.context
    page.close()

    assert tape.now(judged)["status"] == "unverified"
    curation = context.new_page()
    curation.goto(f"/labels/{tape.label('Creak')}/curate/")
    saved(curation)
    assert (tape.now(judged)["status"], tape.now(traced)["note"]) == ("verified", "From 0.1.0")
    assert tape.annotations()[-1]["label_name"] == "Creak"
    assert tape.get(contour)["contour"]["low"][0][1] == pytest.approx(4 * before[0][1], abs=1)


def test_a_refusal_a_deletion_and_a_merge_are_explained_and_lose_nothing_typed(site, shared_tapes, open_page, annotate):
    tape = shared_tapes["edits"]
    box = tape.draw("annotator", 0)
    ada = annotate(tape, "annotator", box)
    page = ada.page
    expect(ada.label).to_have_value("orca call")
    page.context.set_offline(True)
    ada.press("Shift+P")
    page.keyboard.type("J" * 60 + "\neLoud\n")
    ada.type_label("whistle")
    page.context.set_offline(False)
    expect(ada.alerts).to_contain_text("pods of up to 20 characters")
    press(page, "Discard")
    ada.saved()
    assert [tape.now(box)[name] for name in ("pods", "note", "label_name")] == [[], "Loud", "whistle"]

    ada.press("e", "End")
    page.keyboard.type(" and")
    tape.change("expert", box, deleted=True)
    expect(page.locator("#call-facts")).to_contain_text("deleted")
    page.keyboard.type(" odd, dude\n")
    expect(ada.alerts).to_contain_text("Someone else deleted the call")
    expect(ada.alerts).to_contain_text("note “Loud and odd, dude”")
    assert [each["author"] for each in tape.annotations() if each["author"] == "annotator"] == []
    press(page, "Use mine")
    ada.saved()
    assert (tape.now(box)["deleted"], tape.now(box)["note"]) == (False, "Loud and odd, dude")

    eve = open_page(site, f"/labels/{tape.label('Groan')}/curate/", "expert")
    eve.get_by_label("Merge into").select_option(label="Grunt")
    eve.get_by_label("cannot be undone").check()
    page.context.set_offline(True)
    ada.type_label("groan")
    press(eve, "Merge Groan")
    expect(eve.locator(".type", has_text="Grunt")).to_contain_text("also Groan")
    page.context.set_offline(False)
    expect(ada.alerts).to_contain_text("Groan was merged into Grunt")
    ada.type_label("grunt")
    ada.saved()
    assert tape.now(box)["label_name"] == "Grunt"


def test_open_panels_follow_a_worker_that_is_back_and_a_colleagues_correction(site, shared_tapes, annotate):
    tape = shared_tapes["contour"]
    box = tape.draw("annotator", 0)
    ada = annotate(tape, "annotator")
    page, url = ada.page, f"/api/annotations/{box['id']}/contour/"
    no_worker = {"state": "failed", "message": "No worker is running.", "bounds": box, "call_bounds": box}
    page.route("**/api/**/analysis/*", lambda route: route.fulfill(json=no_worker))
    ada.press("n")
    expect(page.locator("#suggestions")).to_contain_text("No worker is running.")
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#suggestions li").first).to_be_visible()
    expect(page.locator("#contour-section")).to_contain_text("Peak frequency")

    ada.press("Shift+K")
    traced = site.api("GET", url).json()
    higher = [[time_s, 1.5 * hz] for time_s, hz in traced["contour"]["low"]]
    sent = {**traced, **traced["contour"], "low": higher, "change_id": str(uuid4())}
    assert site.api("POST", url, sent, "expert").ok
    expect(page.locator("#contour-status")).to_contain_text("Corrected by expert")
    expect(page.locator("#contour-section")).to_contain_text("Corrected by expert")

    block_saves(page)
    ada.press("d", "Control+s")
    expect(page.locator("#contour-editor")).to_be_hidden()
    assert site.api("POST", url, {**sent, "number": 1, "change_id": str(uuid4())}, "admin").ok
    page.evaluate("savesBlocked = false")
    expect(ada.alerts).to_contain_text("admin has saved this contour since you opened it")
    press(page, "Save mine after it")
    expect(page.locator("#contour-section")).to_contain_text("Corrected by annotator")
    assert site.api("GET", url).json()["contour"]["low"][0][1] == pytest.approx(2 * higher[0][1], abs=1)

    ranked_anew = {"state": "pending", "message": "", "bounds": box, "call_bounds": box, "ranking": None}
    page.route("**/api/**/analysis/*", lambda route: route.fulfill(json=ranked_anew))
    with page.expect_response("**/api/**/analysis/*"):
        tape.change("expert", box, note="Faint")
    wait_for(lambda: ada.ask("annotator.analysis.state") == "pending")
    ada.press("w")
    expect(page.locator("#why .excerpt")).to_have_count(2)
