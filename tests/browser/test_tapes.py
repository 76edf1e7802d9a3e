"""Cutting a simulated cassette side and dating its parts, as an expert does."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from analysis.simulation.cassette import Take, simulate_cassette, simulate_voice
from analysis.simulation.noise import simulate_noise
from analysis.simulation.scene import simulate_scene
from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import AnnotatorPage, Tape
from tests.running import wait_for
from tests.simulated import scene

RATE, TAKE_S, SPEED = 22_050, 40, 1.04


def take(rng, boat_db):
    sea = simulate_noise(TAKE_S, rng, RATE, boat_db=boat_db, hum_db=None)
    return Take(simulate_scene(TAKE_S, rng, RATE, noise=sea, pause_s=(4, 6), quiet_until_s=4), simulate_voice(3, rng))


def add_tape(site, path, clip):
    write_clip(path, clip)
    return Tape(site, site.json("ingest", path, "--collection", "Cassettes")[0]["id"], None)


def segments_of(tape, *names):
    found = tape.site.api("GET", f"/api/recordings/{tape.id}/segments/").json()["segments"]
    return [tuple(each[name] for name in names) for each in found]


def fill_in(page, **fields):
    page.keyboard.press("Shift+D")
    for label, text in fields.items():
        page.locator("#part-form").get_by_label(label).fill(text)


def save(page):
    page.locator("#part-form").get_by_role("button", name="Save").click()


def test_a_side_with_three_announcements_becomes_three_dated_encounters(site, open_page, tmp_path):
    rng = np.random.default_rng(3)
    side = simulate_cassette([take(rng, boat_db) for boat_db in (None, 4, -8)], rng, speed=SPEED)
    tape = add_tape(site, tmp_path / "1988_7A.flac", side.clip)
    site.wait_until_idle()
    page = open_page(site, tape.path, "expert")
    annotator = AnnotatorPage(page)
    log = [("12 Aug 1988 2:05 pm", "Tape cove"), ("15/8/1988", "Tape point"), ("sept 1988", "Tape beach")]
    for number, (start, station) in enumerate(log, 1):
        with page.expect_response(lambda reply: "/audio/" in reply.url and reply.ok):
            annotator.press("Shift+S")
        expect(page.locator("#remark")).to_contain_text(f"{number} of 3: a voice")
        annotator.press(*["Shift+C"] * 2 * (number > 1))
        fill_in(page, Start=start, Station=station)
        if number == 1:
            page.get_by_role("button", name=re.compile("Use 1.0")).click()
            assert_accessible(page)
        save(page)
    annotator.saved()
    assert segments_of(tape, "start_s", "start", "speed") == [
        (pytest.approx(start_s, abs=0.7), start, pytest.approx(SPEED, rel=0.002))
        for start_s, start in zip(side.starts_s, ["1988-08-12T14:05:00+00:00", "1988-08-15", "1988-09"], strict=True)
    ]
    site.wait_until_idle()
    encounters = [each for each in site.json("encounters") if (each["station"] or "").startswith("Tape ")]
    assert sorted(each["station"] for each in encounters) == sorted(station for _, station in log)

    visitor = open_page(site, f"{tape.path}?start=45&end=65")
    watcher = AnnotatorPage(visitor)
    expect(visitor.locator(".facts")).to_contain_text("part 2 of 3: 15 Aug 1988 · Tape point")
    visitor.mouse.move(*watcher.point(50, 4000 * SPEED))
    expect(visitor.locator("#readout")).to_contain_text(re.compile(r"15 Aug 1988\s+·\s+(39[89]\d|40[01]\d) Hz"))
    visitor.get_by_role("tab", name="Parts").click()
    expect(visitor.locator("#parts li")).to_have_count(3)
    expect(visitor.get_by_role("button", name="Fill in")).to_have_count(0)
    watcher.ask(f"(annotator.player.seek({side.starts_s[2] - 1.5}), annotator.player.play())")
    wait_for(lambda: watcher.ask("annotator.player.position_s") > side.starts_s[2] + 1)

    page.goto(f"{tape.path}?start=30&end=45")
    AnnotatorPage(page).draw(37, 43)
    annotator.saved()
    assert tape.annotations()[0]["end_s"] == segments_of(tape, "start_s")[1][0]


def test_cuts_survive_being_offline_a_colleague_and_undo(site, open_page, tmp_path):
    tape = add_tape(site, tmp_path / "plain.flac", scene(8, duration_s=30).clip)
    volunteer = open_page(site, tape.path, "annotator")
    AnnotatorPage(volunteer)
    expect(volunteer.get_by_role("tab", name="Parts")).to_be_hidden()
    page = open_page(site, tape.path, "expert")
    annotator = AnnotatorPage(page)
    assert "segment" not in page.inner_text("body").lower()

    page.context.set_offline(True)
    for at_s in (10, 20):
        annotator.ask(f"annotator.player.seek({at_s})")
        annotator.press("Shift+C")
    annotator.press("Control+z")
    fill_in(page, Start="3/4/1987")
    expect(page.locator("#part-start-read")).to_contain_text("3 Apr or 4 Mar")
    page.get_by_label("Start", exact=True).last.fill("3 Apr 1987")
    save(page)
    expect(page.locator("#parts li")).to_contain_text(["Undated", "3 Apr 1987"])
    page.context.set_offline(False)
    annotator.saved()
    assert segments_of(tape, "start_s", "start") == [(0, ""), (10, "1987-04-03")]
    volunteer.get_by_role("tab", name="Parts").click()
    expect(volunteer.locator("#parts")).to_contain_text("3 Apr 1987")

    page.context.set_offline(True)
    fill_in(page, Start="4 Apr 1987")
    save(page)
    theirs = {"action": "fill", "at_s": 10, "log_pods": "A5"}
    assert site.api("POST", f"/api/recordings/{tape.id}/segments/", theirs, "admin").ok
    page.context.set_offline(False)
    expect(annotator.alerts).to_contain_text("start 4 Apr 1987")
    page.get_by_role("button", name="Add mine").click()
    annotator.saved()
    assert segments_of(tape, "start", "log_pods")[1] == ("1987-04-04", "A5")

    page.get_by_role("button", name="Join the part from 0:10").click()
    wait_for(lambda: len(segments_of(tape)) == 1)
    annotator.press("Control+z")
    wait_for(lambda: segments_of(tape, "start") == [("",), ("1987-04-04",)])
    annotator.press("Control+Shift+z")
    wait_for(lambda: len(segments_of(tape)) == 1)
    annotator.saved()
    page.locator("#parts-history summary").click()
    expect(page.locator("#parts-history")).to_contain_text("start 4 Apr 1987 (was 3 Apr 1987)")
    page.get_by_role("button", name="Take back").click()
    wait_for(lambda: len(segments_of(tape)) == 2)


def test_an_expert_who_has_lost_the_right_is_told_and_keeps_what_was_typed(site, open_page, tmp_path):
    tape = add_tape(site, tmp_path / "demoted.flac", scene(9, duration_s=5).clip)
    site.add_people(demoted="expert")
    page = open_page(site, tape.path, "demoted")
    annotator = AnnotatorPage(page)
    fill_in(page, Start="1987", notes="Calm sea")
    site.python("User.objects.get(username='demoted').groups.clear()")
    save(page)
    expect(annotator.alerts).to_contain_text(re.compile("rights of an expert.*start 1987; notes Calm sea"))
    assert segments_of(tape, "start") == [("",)]


def test_a_cursor_out_of_view_neither_cuts_nor_picks_the_part_to_fill_in_or_cite(site, open_page, tmp_path):
    tape = add_tape(site, tmp_path / "scrolled.flac", scene(10, duration_s=30).clip)
    assert site.api("POST", f"/api/recordings/{tape.id}/segments/", {"action": "cut", "at_s": 20}, "expert").ok
    page = open_page(site, f"{tape.path}?start=18&end=28", "expert")
    annotator = AnnotatorPage(page)
    annotator.ask("annotator.player.seek(5)")
    annotator.press("Shift+C")
    fill_in(page, Start="1987")
    save(page)
    annotator.saved()
    assert segments_of(tape, "start_s", "start") == [(0, ""), (20, "1987")]
    page.get_by_role("button", name="Cite").click()
    expect(page.locator(".citation").last).to_contain_text("Part at 0:20.0–0:30.0. 1987.")
