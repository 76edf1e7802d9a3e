"""Two people on one call, and one person on a bad network, on every page that saves."""

import json
import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.annotator import AnnotatorPage, Tape
from tests.browser.test_review import saved
from tests.running import wait_for
from tests.simulated import box_round, scene

TAPES = ("proposals", "verdicts", "labels", "review", "search", "outage", "edits", "contour")
SET_UP = """
collection = Collection.objects.get(name="Working together")
collection.simulated = True
collection.save()
catalog = Catalog.objects.create(name="Working together", simulated=True)
for name in ("Grunt", "Creak", "Groan"):
    catalog.label_named(name)
collection.catalogs.set(Catalog.objects.filter(simulated=True))
"""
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
BLOCK_SAVES = """{
  const send = window.fetch;
  const isSave = (url) => url.match("/api/(annotations|proposals)/") && !url.includes("/analysis/");
  window.savesBlocked = true;
  window.fetch = (url, options) =>
    savesBlocked && (options?.method ?? "GET") !== "GET" && isSave(url) ? Promise.reject(Error()) : send(url, options);
  undefined;
}"""
VOTES = "print(Round.objects.filter(puzzle__call__boxes__uuid='{id}', choice='left').count())"


class SharedTape(Tape):
    """Each has a year of its own, which keeps a search to it."""

    year = None

    def get(self, path):
        return self.site.api("GET", f"/api/{path}").json()

    def label(self, name):
        return next(label["id"] for label in self.get("labels/") if label["name"] == name)

    def draw(self, name, index, label="orca call", **fields):
        return self.add(name, label=self.label(label), **box_round(self.calls[index]) | fields)

    def now(self, box):
        return self.get(f"annotations/{box['id']}/")

    def change(self, name, box, **fields):
        sent = {"version": self.now(box)["version"], **fields}
        assert self.site.api("PATCH", f"/api/annotations/{box['id']}/", sent, name).ok

    def proposals(self, state="open"):
        found = self.get(f"recordings/{self.id}/proposals/?state={state}")["results"]
        return sorted((each for each in found if each["score"] >= 0.5), key=lambda each: each["start_s"])

    def scanned(self):
        wait_for(lambda: self.get(f"recordings/{self.id}/scan/")["stage"] == "done", 180)
        return self


@pytest.fixture(scope="module")
def tapes(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("together")
    scenes = {
        folder / f"{name}_{1981 + n}0101T000000Z.wav": scene([78, n], duration_s=10) for n, name in enumerate(TAPES)
    }
    for path, heard in scenes.items():
        write_clip(path, heard.clip)
    site.python("Collection.objects.create(name='Working together')" + SET_UP)
    added = site.json("ingest", *scenes, "--collection", "Working together")
    made = [SharedTape(site, row["id"], heard.calls) for row, heard in zip(added, scenes.values(), strict=True)]
    for place, tape in enumerate(made):
        tape.year = 1981 + place
    return dict(zip(TAPES, made, strict=True))


@pytest.fixture
def annotate(site, open_page):
    def annotate(tape, name, box=None, **options):
        query = f"?start=0&end=10&call={box['id']}" if box else ""
        return AnnotatorPage(open_page(site, tape.path + query, name, **options))

    return annotate


def press(page, name):
    page.get_by_role("button", name=name).click()


def block_saves(page):
    """Pages still load, as they do when the network is back for a moment. A route lets a save through on a reload."""
    page.add_init_script(BLOCK_SAVES)
    page.evaluate(BLOCK_SAVES)


def search_from(site, open_page, tape, box, name):
    page = open_page(site, f"/search/?call={box['id']}&year={tape.year}", name)
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    return page


def tile(page, box):
    return page.locator(f".tile:has([href$='{box['id']}'])")


def test_a_proposal_comes_back_in_focus_and_keeps_its_votes(site, tapes, annotate):
    tape = tapes["proposals"].scanned()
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


def test_of_two_who_decide_on_a_proposal_the_second_is_told(site, tapes, open_page, annotate):
    tape = tapes["verdicts"].scanned()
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


def test_a_call_shows_every_label_and_an_expert_settles_parts_and_joins_it(tapes, annotate):
    tape = tapes["labels"]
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


def test_review_parts_a_box_and_no_undo_wipes_a_colleagues_work(site, tapes, open_page, annotate):
    tape = tapes["review"]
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


def test_no_bulk_action_or_its_undo_changes_a_verified_call_unasked(site, tapes, open_page):
    tape = tapes["search"].scanned()
    source = tapes["edits"].draw("expert", 2)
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


def test_the_grid_leaves_judged_calls_out_of_a_range(site, tapes, open_page):
    tape = tapes["proposals"]
    boxes = [tape.draw("colleague", 0, "Groan", start_s=at, end_s=at + 0.1) for at in (9.0, 9.3, 9.6)]
    grid = f"grid/?type={tape.label('Groan')}"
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


def test_every_kind_of_change_outlives_its_tab_and_is_sent_by_another_page(site, tapes, open_page):
    tape = tapes["outage"].scanned()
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


def test_a_refusal_a_deletion_and_a_merge_are_explained_and_lose_nothing_typed(site, tapes, open_page, annotate):
    tape = tapes["edits"]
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


def test_open_panels_follow_a_worker_that_is_back_and_a_colleagues_correction(site, tapes, annotate):
    tape = tapes["contour"]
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
