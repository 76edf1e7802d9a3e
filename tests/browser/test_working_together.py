"""Two people on one call, on every page that saves."""

import re

from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.shared_tapes import press, search_from, tile
from tests.browser.test_review import saved
from tests.running import wait_for

VOTE = """
call = Box.objects.get(uuid="{id}").call
place = dict(channel=call.channel, start_s=call.start_s, end_s=call.end_s)
puzzle = Puzzle.objects.update_or_create(call=call, defaults=dict(votes=1, **place))[0]
one, other = Label.objects.filter(name__in=["Grunt", "Creak"])
Round.objects.create(
    player=Player.objects.get_or_create(person=User.objects.get(username="player"))[0], puzzle=puzzle, choice="left",
    collection=call.recording.collection, recording=call.recording, left_type=one, right_type=other, **place
)
"""
VOTES = "print(Round.objects.filter(puzzle__call__boxes__uuid='{id}', choice='left').count())"


def test_a_proposal_comes_back_in_focus_and_keeps_its_votes(site, shared_tapes, annotate):
    tape = shared_tapes["proposals"].scanned()
    first, second = tape.proposals()[:2]
    site.python(VOTE.format(**first))
    ada = annotate(tape, "annotator")
    page, focus = ada.page, ada.page.locator("#proposal-focus")
    ada.press("m")
    expect(focus).to_contain_text(f"score {first['score']:.2f} · {first['suggested_type_name']}? ")
    expect(focus).to_contain_text("%")
    shown = focus.inner_text()

    for offline in (False, True):
        page.context.set_offline(offline)
        for key in "yq":
            ada.press(key)
            expect(focus).not_to_have_text(shown)
            ada.press("Control+z")
            expect(focus).to_have_text(shown)
            expect(ada.rows).to_have_count(0)
    ada.press("y")
    expect(ada.rows).to_have_count(1)
    press(page, "Next M")
    press(page, "Dismiss Q")
    page.context.set_offline(False)
    ada.saved()
    [box] = tape.annotations()
    assert [each["id"] for state in ("accepted", "dismissed") for each in tape.proposals(state)] == [
        first["id"],
        second["id"],
    ]
    assert site.python(VOTES.format(**box)) == "1"

    page.goto(f"{tape.path}?call={box['id']}")
    expect(ada.label).to_have_value(box["label_name"])
    assert_accessible(page)
    ada.press("Delete", "0")
    ada.saved()
    expect(page.locator("#proposal-count")).to_contain_text(f"{len(tape.proposals())} on this channel")
    ada.painted()
    ada.press("Escape")
    ada.click((first["start_s"] + first["end_s"]) / 2, (first["low_hz"] + first["high_hz"]) / 2)
    expect(focus).to_have_text(shown)

    page.context.set_offline(True)
    ada.press("y")
    assert site.api("POST", f"/api/proposals/{first['id']}/dismiss/", {"comment": "A winch"}, "expert").ok
    page.context.set_offline(False)
    expect(ada.alerts).to_contain_text("expert left it dismissed (“A winch”)")
    press(page, "Accept it anyway")
    ada.saved()
    assert [each["id"] for each in tape.proposals("accepted")] == [first["id"]]


def test_of_two_who_decide_on_a_proposal_the_second_is_told(site, shared_tapes, open_page, annotate):
    tape = shared_tapes["verdicts"].scanned()
    queue = f"/review/?recording={tape.id}&source=detector"
    # A new suggestion changes the queue's order, and both must meet the calls in the same one.
    site.wait_until_idle()
    eve, max_ = (open_page(site, queue, name) for name in ("expert", "admin"))
    for page in (eve, max_):
        expect(page.locator("#reasons")).to_contain_text("The detector proposes")
    max_.keyboard.type("cA winch\nx")
    saved(max_)
    eve.keyboard.type("lgrunt\n")
    expect(eve.locator("#alerts")).to_contain_text("Somebody has dismissed this proposal")
    expect(eve.locator("#alerts")).to_contain_text("admin left it dismissed (“A winch”)")
    assert tape.annotations() == []

    eve.keyboard.type("lcreak\n")
    wait_for(tape.annotations)
    max_.keyboard.type("cA chain\nx")
    expect(max_.locator("#alerts")).to_contain_text("An expert has verified this sound")
    expect(max_.locator("#alerts")).to_contain_text("You wrote: “A chain”")
    press(max_, "Look again")
    expect(max_.locator("#call-status")).to_have_text("verified")
    expect(max_.locator("#comment")).to_have_value("A chain")

    press(eve, "Look again")
    eve.keyboard.type("lgrunt\n")
    saved(eve)
    assert sorted(box["label_name"] for box in tape.annotations()) == ["Creak", "Grunt"]
    [overruled] = [box for box in tape.annotations() if box["label_name"] == "Grunt"]
    expert = annotate(tape, "expert", overruled)
    expect(expert.label).to_have_value("Grunt")
    expert.press("h")
    expect(expert.page.locator("#history")).to_contain_text("proposal dismissed by admin")
    expect(expert.page.locator("#history q")).to_have_text("A winch")


def test_a_call_shows_every_label_and_an_expert_settles_parts_and_joins_it(shared_tapes, annotate):
    tape = shared_tapes["labels"]
    first, second = tape.draw("annotator", 0, "boat"), tape.draw("colleague", 0, "whistle")
    later = tape.draw("annotator", 1)
    ben, eve = annotate(tape, "colleague"), annotate(tape, "expert")
    expect(eve.page.locator("#calls td.label")).to_have_text(["boat / whistle", "orca call"])
    ben.press("n")
    expect(ben.label).to_have_value("whistle")
    eve.press("n", "n")
    assert eve.ask("annotator.selection.id") == later["id"]
    eve.press("Shift+N")
    expect(eve.page.locator("#verdict-scope")).to_contain_text("with the boxes by colleague")
    eve.press("v")
    expect(ben.page.locator("#call-facts")).to_contain_text("verified as boat")
    assert_accessible(eve.page)

    press(eve.page, "colleague: whistle")
    eve.press("v")
    expect(ben.page.locator("#call-facts .badge")).to_have_text("verified")
    eve.press("Control+z")
    expect(ben.page.locator("#call-facts")).to_contain_text("verified as boat")
    eve.saved()
    wait_for(lambda: eve.ask(f"annotator.store.saved('{first['id']}').version") == tape.now(first)["version"])
    eve.press("x")
    expect(ben.page.locator("#call-facts")).to_contain_text("rejected")
    eve.press("Control+z", "Control+z")
    expect(ben.page.locator("#call-facts")).to_contain_text("unverified")

    def together():
        eve.saved()
        return tape.now(first)["call"] == tape.now(second)["call"]

    press(eve.page, "Part this box")
    expect(ben.rows).to_have_count(3)
    assert not together()
    press(eve.page, "Join to whistle")
    assert together()
    eve.press("h")
    expect(eve.page.locator("#history strong").first).to_have_text("joined to another call")
    eve.press("Control+z")
    assert not together()
    eve.press("Control+z")
    assert together()
    press(eve.page, "Join to orca call")
    expect(eve.rows).to_have_count(1)
    expect(eve.rows.locator("td").last).to_have_text(re.compile("^(annotator, colleague|colleague, annotator)$"))
    eve.press("Control+z")
    assert together()
    assert tape.now(later)["call"] != tape.now(first)["call"]


def test_review_parts_a_box_and_no_undo_wipes_a_colleagues_work(site, shared_tapes, open_page, annotate):
    tape = shared_tapes["review"]
    first, second = tape.draw("annotator", 0, "boat"), tape.draw("colleague", 0, "whistle")
    ada = annotate(tape, "annotator", first)
    expect(ada.label).to_have_value("boat")
    ada.page.get_by_label("Note", exact=True).fill("Faint")
    ada.press("Enter")
    ada.saved()
    eve = open_page(site, f"/review/?recording={tape.id}&source=typed", "expert", **PHONE)
    expect(eve.locator("#opinions span")).to_have_text(["annotator: boat", "colleague: whistle"])
    assert_accessible(eve)
    press(eve, "Part")
    saved(eve)
    expect(eve.locator("#progress")).to_contain_text("0 done")
    assert tape.now(first)["call"] != tape.now(second)["call"]
    eve.keyboard.press("z")
    expect(eve.locator("#opinions li")).to_have_count(2)
    eve.keyboard.press("u")
    saved(eve)
    assert tape.now(second)["call_status"] == "uncertain"

    ada.press("Control+z")
    expect(ada.alerts).to_contain_text("was not undone.expert has worked on this call since")
    press(ada.page, "Leave it")
    tape.change("admin", second, status="verified")
    eve.keyboard.press("z")
    expect(eve.locator("#alerts")).to_contain_text("was not undone.admin has worked on this call since")
    assert (tape.now(first)["note"], tape.now(second)["status"]) == ("Faint", "verified")


def test_no_bulk_action_or_its_undo_changes_a_verified_call_unasked(site, shared_tapes, open_page):
    tape = shared_tapes["search"].scanned()
    source = shared_tapes["edits"].draw("expert", 2)
    proposal, verified = tape.proposals()[0], tape.draw("expert", 1, "Grunt", status="verified")
    overtaken = tape.draw("annotator", 2, "Grunt")
    page = search_from(site, open_page, tape, source, "expert")

    def indexed():
        page.reload()
        expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
        return tile(page, overtaken).count() and tile(page, verified).count()

    wait_for(indexed)
    press(page, "Tick all")
    expect(page.locator("#labelled")).to_contain_text("Left out: 1 with a verdict")
    tape.draw("admin", 2, "Grunt", status="verified")
    page.get_by_label("Label as").select_option(label="Creak")
    press(page, "ticked")
    expect(page.locator("#alerts")).to_contain_text("An expert has verified this call since you saw it")
    press(page, "Discard")
    saved(page)
    assert [tape.now(box)["label_name"] for box in (verified, overtaken)] == ["Grunt", "Grunt"]

    accepted = {"id": tape.get(f"proposals/{proposal['id']}/")["annotation"]}
    tape.change("admin", accepted, status="verified")
    press(page, "Undo")
    expect(page.locator("#alerts")).to_contain_text("was not undone.admin has worked on this call since")
    assert (tape.now(accepted)["deleted"], tape.now(accepted)["status"]) == (False, "verified")
    press(page, "Leave it")
    tile(page, verified).get_by_role("checkbox").check()
    press(page, "Label 1 ticked, 1 of them verified")
    saved(page)
    assert tape.now(verified)["label_name"] == "Creak"


def test_the_grid_leaves_judged_calls_out_of_a_range(site, shared_tapes, open_page):
    tape = shared_tapes["proposals"]
    boxes = [tape.draw("colleague", 0, "Moan", start_s=at, end_s=at + 0.1) for at in (9.0, 9.3, 9.6)]
    grid = f"grid/?type={tape.label('Moan')}"
    wait_for(lambda: len(site.api("GET", f"/api/review/{grid}", name="expert").json()["results"]) == 3)
    page = open_page(site, f"/review/{grid}", "expert")
    ticks = page.locator(".tile input")
    ticks.nth(1).check()
    page.keyboard.type("lrub\n")
    ticks.first.check()
    ticks.last.click(modifiers=["Shift"])
    page.keyboard.press("x")
    saved(page)
    assert sorted(tape.now(box)["status"] for box in boxes) == ["rejected", "rejected", "verified"]
