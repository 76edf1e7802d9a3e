import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE
from tests.browser.annotator import AnnotatorPage
from tests.browser.test_review import saved


def test_an_expert_settles_hours_with_one_key_each_offline_and_takes_that_back(site, open_page):
    page = open_page(site, "/presence/", "expert")
    page.get_by_label("Station").select_option(label="Simulated strait")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Orcas at Simulated strait")
    expect(page.locator("#hours .detected")).to_have_count(2)
    grid = page.url.replace("presence/", "presence/grid.csv").removeprefix(site.url)

    def doubtful_hours():
        site.wait_until_idle("calls.catch_up")
        rows = site.api("GET", grid).text.splitlines()
        return [row.split(",")[6] for row in rows if re.search("06-28T20:00:00-|06-29T22:00:00-", row)]

    page.get_by_role("link", name="Confirm hours").click()
    expect(page.locator("#progress")).to_have_text("0 done · 2 to go")
    page.context.set_offline(True)
    page.keyboard.type("yn")
    expect(page.locator("#finished")).to_be_visible()
    page.context.set_offline(False)
    saved(page)
    assert doubtful_hours() == ["confirmed", "absent"]
    page.keyboard.type("zz")
    expect(page.locator("#hour")).to_contain_text("28 June 2020, 20:00")
    saved(page)
    assert doubtful_hours() == ["detected", "detected"]


def test_a_visitor_goes_from_an_hour_to_its_sound_and_hears_an_encounter(site, open_page):
    page = open_page(site, "/presence/", color_scheme="dark", **PHONE)
    page.locator("#hours .confirmed a").tap()
    expect(page).to_have_url(re.compile(r"/recordings/\d+/\?.*call="))
    page.goto("/encounters/?pod=Y&last=2020-06-30")
    page.get_by_role("link", name="29 Jun 2020").tap()
    expect(page.get_by_text("The calls point to Y.")).to_be_visible()
    page.get_by_role("button", name="Play these in turn").tap()
    expect(page.locator("#examples .playable").nth(1)).to_have_attribute("style", re.compile("--played"))


def listen_from_the_start(page):
    page.goto("/encounters/?pod=Y&last=2020-06-30")
    page.get_by_role("link", name="29 Jun 2020").click()
    page.get_by_role("link", name="Listen from the start").click()


def hear_an_hour(page):
    page.locator("#hours .confirmed a").click()


@pytest.mark.parametrize("follow", [listen_from_the_start, hear_an_hour])
def test_a_link_to_listen_plays_on_arrival_but_not_after_a_reload_or_back(site, open_page, follow):
    page = open_page(site, "/presence/")
    follow(page)
    expect(page.locator("#play")).to_have_attribute("data-state", "playing")
    page.reload()
    assert not AnnotatorPage(page).ask("annotator.player.playing")
    page.goto("/presence/")
    follow(page)
    expect(page.locator("#play")).to_have_attribute("data-state", "playing")
    page.goto("/catalogs/")
    page.go_back()
    assert not AnnotatorPage(page).ask("annotator.player.playing")


def test_a_browser_that_refuses_to_play_on_arrival_leaves_the_page_quietly_paused(site, open_page):
    page = open_page(site, "/presence/")
    page.add_init_script(
        """HTMLMediaElement.prototype.play = () => {
          document.body.dataset.refused = "yes";
          return Promise.reject(new DOMException("", "NotAllowedError"));
        }"""
    )
    hear_an_hour(page)
    expect(page.locator("body")).to_have_attribute("data-refused", "yes")
    expect(page.locator("#play")).to_have_attribute("data-state", "paused")
    assert page.locator("#remark").inner_text() == ""
