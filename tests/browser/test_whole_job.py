"""From an empty site to a verified call that serves as a reference, by real clicks, with real workers."""

import re

from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.annotator import AnnotatorPage
from tests.running import RunningSite, wait_for
from tests.simulated import TYPES, scene
from tests.sites import PASSWORD


def create_account(page, name):
    page.get_by_label("Username").fill(name)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.locator("main button.primary").click()


def draw_round(page, call):
    """Box a call, and return the card of the best match."""
    AnnotatorPage(page).draw(call.start_s - 0.2, call.end_s + 0.2)
    best = page.locator("#suggestions .best")
    expect(best).to_contain_text(call.type_name)
    return best


def test_a_volunteer_labels_a_call_and_an_expert_makes_it_a_reference(tmp_path, catalog_folder, open_page):
    heard = scene(5, TYPES[:1], 6)
    call = heard.calls[0]
    write_clip(tmp_path / "first.flac", heard.clip)
    # The same call heard again, so that no catalog clip can be nearer to it than the verified one.
    write_clip(tmp_path / "second.flac", heard.clip.between(0, 5.5))

    with RunningSite(tmp_path).start() as site:
        admin = open_page(site, re.search(r"/first-admin/\S+", site.output)[0])
        create_account(admin, "founder")
        admin.goto("/catalogs/add/")
        admin.get_by_label("Name").fill("Test calls")
        admin.get_by_label("Or a whole folder").set_input_files(catalog_folder)
        admin.get_by_role("button", name="Add the catalog").click()
        expect(admin.locator("#outcome")).to_contain_text("holds 8 calls of 4 types", timeout=120_000)
        admin.goto("/collections/new/")
        admin.get_by_label("Name").fill("Strait")
        admin.locator("main button.primary").click()
        admin.goto("/upload/")
        admin.locator("#files").set_input_files([tmp_path / "first.flac", tmp_path / "second.flac"])
        expect(admin.locator("#tally")).to_contain_text("2 added", timeout=60_000)

        visitor = open_page(site, "/recordings/")
        visitor.get_by_role("link", name="first.flac").first.click()
        with visitor.expect_response(lambda reply: "/audio/" in reply.url and reply.ok):
            AnnotatorPage(visitor).press("Space")
        tape = visitor.url

        volunteer = visitor
        volunteer.get_by_role("link", name="Sign up").first.click()
        create_account(volunteer, "volunteer")
        volunteer.get_by_role("button", name="Ask to be an annotator").click()
        admin.goto("/people/")
        admin.get_by_role("button", name="Grant").click()

        volunteer.goto(tape)
        best = draw_round(volunteer, call)
        with volunteer.expect_response(lambda reply: "/audio/" in reply.url and reply.ok):
            best.locator("[data-sound]").first.click()
        volunteer.keyboard.press("1")
        AnnotatorPage(volunteer).saved()
        [labelled] = wait_for(lambda: site.api("GET", "/api/annotations/?unlabelled=false").json()["results"])
        assert (labelled["label_name"], labelled["author"]) == (call.type_name, "volunteer")
        analysis = wait_for(lambda: site.api("GET", f"/api/annotations/{labelled['id']}/analysis/").json()["cleaning"])
        assert abs(analysis["snap"]["start_s"] - call.start_s) < 0.1

        site.add_people(expert="expert")
        expert = open_page(site, f"/recordings/{labelled['recording']}/?call={labelled['id']}", "expert")
        AnnotatorPage(expert).press("v")
        wait_for(lambda: site.api("GET", "/api/annotations/?status=verified").json()["results"])

        volunteer.goto("/recordings/")
        volunteer.get_by_role("link", name="second.flac").first.click()
        reference = draw_round(volunteer, call).locator("[data-sound]").first
        expect(reference).to_have_attribute("data-sound", re.compile(f"/recordings/{labelled['recording']}/"))
