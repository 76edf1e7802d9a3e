import uuid

import pytest
from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import PHONE, assert_accessible
from tests.simulated import box_round, scene
from tests.sites import wait_for


class Tape:
    """A tape of the test's own."""

    def __init__(self, site, path, seed):
        self.site, heard = site, scene(seed)
        write_clip(path, heard.clip)
        self.id = site.json("ingest", path, "--collection", "Simulated sample")[0]["id"]
        self.labels = {label["name"]: label["id"] for label in site.api("get", "/api/labels/").json()}
        self.boxes = [box_round(call) for call in heard.calls]

    def draw(self, index, label="orca call", name="annotator"):
        box = {"recording": self.id, "label": self.labels[label], **self.boxes[index]}
        return self.site.api("post", "/api/annotations/", box, name).json()["id"]

    def state(self, call):
        found = self.site.api("get", f"/api/annotations/{call}/").json()
        return found["label_name"], found["status"]

    def history(self, call):
        return self.site.api("get", f"/api/annotations/{call}/history/").json()

    def overrule(self, call):
        change = {"version": 1, "change_id": str(uuid.uuid4()), "status": "rejected", "comment": "A boat"}
        assert self.site.api("patch", f"/api/annotations/{call}/", change, "admin").ok


@pytest.fixture
def tape(site, tmp_path, request):
    return Tape(site, tmp_path / "review.flac", list(request.node.name.encode()))


def saved(page):
    expect(page.locator("#save-status")).to_have_text("All saved")


def at_call(page, call):
    expect(page.locator(f"#call-place[href$='{call}']")).to_be_visible()
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")


def test_an_expert_verifies_corrects_rejects_and_undoes_from_the_keyboard(site, open_page, tape):
    plain, misplaced, disputed = tape.draw(0), tape.draw(1), tape.draw(2, "boat")
    rival = tape.draw(2, "whistle", "colleague")
    page = open_page(site, f"/review/?recording={tape.id}&source=typed", "expert")
    at_call(page, disputed)
    expect(page.locator("#reasons .doubtful")).to_have_text("The box by colleague is labelled whistle")
    assert_accessible(page)
    page.keyboard.type("cToo tonal for a boat\n1")
    at_call(page, plain)
    page.keyboard.press("v")

    at_call(page, misplaced)
    stage = page.locator("#stage").bounding_box()
    page.mouse.move(stage["x"] + 30, stage["y"] + 60)
    page.mouse.down()
    page.mouse.move(stage["x"] + stage["width"] / 2, stage["y"] + 200)
    page.mouse.up()
    page.keyboard.type("lsim2\n")
    expect(page.locator("#finished")).to_be_visible()
    saved(page)
    assert [tape.state(call) for call in (disputed, rival, plain, misplaced)] == [
        ("whistle", "verified"),
        ("whistle", "unverified"),
        ("orca call", "verified"),
        ("SIM02", "verified"),
    ]
    assert tape.history(disputed)[0]["comment"] == "Too tonal for a boat"
    corrected, original = (revision["state"] for revision in tape.history(misplaced))
    assert corrected["start_s"] < original["start_s"]
    assert corrected["low_hz"] > 0

    page.keyboard.press("z")
    at_call(page, misplaced)
    saved(page)
    assert tape.history(misplaced)[0]["state"] == original


def test_a_verdict_waits_out_an_outage_and_never_overwrites_a_colleagues(site, open_page, tape):
    first, second = tape.draw(0), tape.draw(1)
    page = open_page(site, f"/review/?recording={tape.id}&source=typed", "expert", color_scheme="dark", **PHONE)
    at_call(page, first)
    page.context.set_offline(True)
    page.locator("[data-command=uncertain]").tap()
    expect(page.locator("#save-status")).to_have_text("1 unsaved change")
    page.context.set_offline(False)
    saved(page)
    assert tape.state(first) == ("orca call", "uncertain")

    tape.overrule(second)
    page.locator("[data-command=verify]").tap()
    expect(page.locator("#alerts")).to_contain_text("admin left it orca call, rejected (“A boat”)")
    assert tape.state(second) == ("orca call", "rejected")
    page.locator("#alerts").get_by_text("Look again").tap()
    expect(page.locator("#call-status")).to_have_text("rejected")
    assert_accessible(page)
    page.locator("[data-command=verify]").tap()
    expect(page.locator("#finished")).to_be_visible()
    saved(page)
    assert tape.state(second) == ("orca call", "verified")


def test_a_proposal_is_verified_as_an_exemplar_or_dismissed_and_either_is_undone(site, open_page, tape):
    def exemplars():
        return [call for call in site.api("get", "/api/exemplars/").json() if call["recording"] == tape.id]

    def proposals(state):
        return site.api("get", f"/api/recordings/{tape.id}/proposals/?state={state}").json()["results"]

    wait_for(lambda: any(each["suggested_type"] and each["score"] >= 0.5 for each in proposals("open")))
    kind = max(proposals("open"), key=lambda each: (bool(each["suggested_type"]), each["score"]))["suggested_type"]
    query = f"?recording={tape.id}&source=detector&type={kind}"
    wait_for(lambda: site.api("get", f"/api/review/queue/{query}", name="expert").json()["results"])
    page = open_page(site, f"/review/{query}", "expert")
    expect(page.locator("#reasons")).to_contain_text("The detector proposes this box")
    for key, state, displayed in (("e", "accepted", 1), ("x", "dismissed", 0)):
        page.keyboard.press(key)
        saved(page)
        assert (len(proposals(state)), len(exemplars())) == (1, displayed)
        page.keyboard.press("z")
        expect(page.locator("#said")).to_contain_text("Undone")
        saved(page)
        assert (proposals(state), exemplars()) == ([], [])


def test_many_refusals_are_one_alert_in_which_each_can_still_be_decided(site, open_page, tape):
    calls = [tape.draw(index, "sonar") for index in range(4)]
    page = open_page(site, f"/review/grid/?type={tape.labels['sonar']}", "expert")
    expect(page.locator(".tile")).to_have_count(4)
    for call in calls:
        tape.overrule(call)
    page.keyboard.type("av")
    alerts = page.locator("#alerts > .notice")
    expect(alerts.first).to_contain_text("4 changes were not saved.")
    expect(alerts).to_have_count(1)
    page.get_by_text("Decide on each").click()
    assert_accessible(page)
    page.get_by_role("button", name="Discard", exact=True).first.click()
    expect(alerts).to_contain_text("3 changes were not saved.")
    expect(page.get_by_role("button", name="Discard", exact=True)).to_have_count(3)
    page.get_by_role("button", name="Discard all").click()
    saved(page)
    expect(alerts).to_have_count(0)


def test_the_grid_relabels_and_verifies_in_bulk_against_the_versions_shown(site, open_page, tape):
    calls = [tape.draw(index, "rub") for index in range(3)]
    page = open_page(site, f"/review/grid/?type={tape.labels['rub']}", "expert")
    expect(page.locator(".tile")).to_have_count(3)
    page.locator(f".tile:has([href$='{calls[0]}']) input").check()
    page.keyboard.type("lboat\n")
    tape.overrule(calls[1])
    page.keyboard.type("av")
    expect(page.locator("#alerts")).to_contain_text("admin left it rub, rejected")
    page.get_by_role("button", name="Discard").click()
    saved(page)
    assert [tape.state(call) for call in calls] == [("boat", "verified"), ("rub", "rejected"), ("rub", "verified")]
    page.keyboard.type("zz")
    saved(page)
    assert [tape.state(call) for call in calls] == [("rub", "unverified"), ("rub", "rejected"), ("rub", "unverified")]


def test_an_expert_adds_a_type_chooses_its_exemplar_and_merges_it(site, open_page, tape):
    catalog = next(label["catalog"] for label in site.api("get", "/api/labels/").json() if label["name"] == "SIM01")
    page = open_page(site, f"/catalogs/{catalog}/curate/", "expert")
    page.get_by_label("Name", exact=True).fill("Squeal")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("h1")).to_contain_text("Squeal")
    box = {"recording": tape.id, "label": int(page.url.split("/")[-3]), "status": "verified", **tape.boxes[0]}
    call = site.api("post", "/api/annotations/", box, "expert").json()["id"]
    page.reload()
    for pressed in ("true", "false"):
        page.get_by_role("button", name="Exemplar").click()
        expect(page.get_by_role("button", name="Exemplar")).to_have_attribute("aria-pressed", pressed)
        saved(page)
    page.get_by_label("Merge into").select_option(label="SIM01")
    page.get_by_label("cannot be undone").check()
    page.get_by_role("button", name="Merge Squeal").click()
    expect(page.locator(".type", has_text="SIM01")).to_contain_text("also Squeal")
    assert tape.state(call) == ("SIM01", "verified")
    assert site.api("delete", f"/api/annotations/{call}/?version=2", name="expert").ok


def test_an_expert_joins_overlapping_calls_takes_that_back_and_verifies_them_once(site, open_page, tape):
    box = tape.boxes[0]
    later = {name: box[name] + 0.8 * (box["end_s"] - box["start_s"]) for name in ("start_s", "end_s")}
    tape.boxes[1] = box | later
    first, second = tape.draw(0), tape.draw(1, name="colleague")
    page = open_page(site, f"/review/?recording={tape.id}&source=typed", "expert")
    at_call(page, first)
    expect(page.locator("#opinions")).to_contain_text("Overlaps colleague's orca call")
    assert_accessible(page)
    page.keyboard.press("j")
    expect(page.locator("#opinions")).to_contain_text("colleague: orca call")
    page.keyboard.press("z")
    expect(page.locator("#said")).to_contain_text("Undone")
    expect(page.locator("#opinions")).to_contain_text("Overlaps")
    page.keyboard.press("j")
    page.keyboard.press("v")
    expect(page.locator("#finished")).to_be_visible()
    saved(page)
    assert site.api("get", f"/api/annotations/{second}/").json()["call_status"] == "verified"
