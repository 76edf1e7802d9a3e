"""A newcomer follows the tutorial, word for word. `make pictures` also takes the manual's screenshots on the way."""

import os
import re
import zipfile
from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from analysis.simulation.scene import simulate_scene
from annotations.exchange import sample
from tests.browser.annotator import AnnotatorPage
from tests.browser.test_review import saved
from tests.browser.test_whole_job import create_account
from tests.running import ROOT, RunningSite

TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
PICTURES = os.environ.get("ORCHIVE_TEST_PICTURES")
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
ALL_SHOWN = """() => [...document.images].every((image) => {
    const { top, height } = image.getBoundingClientRect();
    return image.complete || !height || top > innerHeight;
})"""


def choose(page, words):
    """Follow a step that the tutorial gives in bold, such as "Whales → Presence"."""
    assert f"**{words}**" in TUTORIAL
    for name in words.split(" → "):
        page.get_by_text(name, exact=True).filter(visible=True).first.click()
        page.wait_for_load_state()


def press(page, key):
    assert f"`{key}`" in TUTORIAL
    page.keyboard.press(key if len(key) > 1 else key.lower())


def take_picture(page, name):
    if PICTURES:
        page.wait_for_function(ALL_SHOWN)
        page.mouse.move(0, 0)
        Image.open(BytesIO(page.screenshot(animations="disabled"))).save(ROOT / PICTURES / f"{name}.webp", quality=70)


def hearing(page):
    return page.expect_response(lambda reply: "/audio/" in reply.url and reply.ok)


def listen(page):
    choose(page, "Whales")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Orcas were last heard")
    take_picture(page, "front")
    with hearing(page):
        page.locator(".featured .playable").click()


def label_a_call(page):
    name, snr_db, _ = sample.TAPES[0]
    call = simulate_scene(sample.TAPE_S, np.random.default_rng(0), sample.RATE, snr_db=snr_db).calls[1]
    choose(page, "Recordings")
    choose(page, name)
    annotator = AnnotatorPage(page)
    page.mouse.move(*annotator.point(call.start_s, 5000))
    while (view := annotator.view)["end_s"] - view["start_s"] > 14:
        page.mouse.wheel(0, -100)
    annotator.draw(call.start_s - 0.1, call.end_s + 0.1)
    expect(page.locator("#suggestions .best")).to_contain_text(call.type_name)
    for key in "AB":
        with hearing(page):
            press(page, key)
    press(page, "1")
    expect(annotator.label).to_have_value(call.type_name)
    press(page, "V")
    annotator.saved()
    expect(annotator.rows.filter(has_text="Verified")).to_contain_text(call.type_name)
    annotator.painted()
    take_picture(page, "annotator")
    press(page, "M")
    press(page, "Y")
    expect(annotator.rows.filter(has_text="newcomer")).to_have_count(2)
    annotator.saved()


def confirm_an_hour(page):
    choose(page, "Review")
    with hearing(page):
        choose(page, "Hours")
    expect(page.locator("#hour")).to_contain_text("2020")
    take_picture(page, "confirm-hours")
    press(page, "Y")
    expect(page.get_by_text("orcas confirmed")).to_be_visible()
    saved(page)


def name_a_group(page):
    choose(page, "Groups")
    choose(page, "Sort the unnamed calls")
    expect(page.locator("#progress")).to_contain_text("0 of", timeout=90_000)
    expect(page.locator("#sheet img").first).to_be_visible()
    page.wait_for_function(ALL_SHOWN)
    take_picture(page, "groups")
    press(page, "V")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"^\s*1 of"))
    saved(page)


def see_who_was_there(page):
    choose(page, "Whales → Presence")
    expect(page.locator("#hours .confirmed").first).to_be_in_viewport()
    take_picture(page, "presence")
    with page.expect_download() as download:
        choose(page, "PNG")
    assert Image.open(download.value.path()).format == "PNG"
    choose(page, "Encounters")
    page.get_by_role("link", name="29 Jun 2020").first.click()
    expect(page.get_by_text("The calls point to")).to_be_visible()
    take_picture(page, "encounter")


def freeze_a_data_set(page):
    choose(page, "Recordings → Releases")
    choose(page, "Make a release")
    page.get_by_label("Name").fill("My first release")
    choose(page, "Freeze it")
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("link", name="Download").click(timeout=90_000)
    assert {"manifest.csv", "presence.csv", "CITATION.cff"} <= set(zipfile.ZipFile(download.value.path()).namelist())


def picture_what_only_the_guides_show(page, phone):
    page.goto("/review/")
    expect(page.locator("main img").first).to_be_visible()
    take_picture(page, "review")
    expect(phone.locator("[data-choice=left]:visible")).to_be_enabled()
    take_picture(phone, "game")


def test_a_newcomer_follows_the_tutorial(tmp_path, open_page):
    with RunningSite(tmp_path).start("--sample") as site:
        page = open_page(site, re.search(r"/first-admin/\S+", site.output)[0], **LAPTOP)
        create_account(page, "newcomer")
        for step in (listen, label_a_call, confirm_an_hour, name_a_group, see_who_was_there, freeze_a_data_set):
            site.wait_until_idle()
            step(page)
        page.get_by_role("link", name="Help", exact=True).click()
        expect(page.get_by_role("heading", name="Make a release")).to_be_in_viewport()
        if PICTURES:
            picture_what_only_the_guides_show(page, open_page(site, "/game/", **PHONE))
