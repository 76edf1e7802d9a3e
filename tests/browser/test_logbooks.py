import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.logbooks.scans import scanned


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_scanned_page_opens_beside_its_tape_and_a_moment_is_cited(site, open_page, options):
    recording = site.api("GET", "/api/recordings/").json()["results"][bool(options)]
    name = f"{recording['name'].rpartition('.')[0]}.png"
    page = open_page(site, f"/collections/{recording['collection']['id']}/pages/", "expert", **options)
    files = {name: scanned("PNG", size=(600, 800 + len(options))), "notes.png": b"no picture"}
    page.get_by_label("Add pages").set_input_files(
        [{"name": each, "mimeType": "image/png", "buffer": data} for each, data in files.items()]
    )
    expect(page.get_by_text("notes.png: it is not a JPEG")).to_be_visible()
    page.get_by_role("button", name="Attach 1 as offered").click()
    assert_accessible(page)
    page.get_by_role("link", name=recording["name"]).click()

    picture = page.get_by_alt_text(f"The scanned page {name}")
    expect(picture).to_have_js_property("naturalWidth", 600)
    fitted = picture.bounding_box()["width"]
    page.get_by_role("button", name="Zoom into the page").click()
    assert picture.bounding_box()["width"] == pytest.approx(1.5 * fitted, abs=2)
    assert_accessible(page)

    page.get_by_role("button", name="Cite").click()
    citation = page.locator(".citation").first
    expect(citation).to_contain_text(f"file {recording['name']}. Sound at 0:00.0.")
    assert_accessible(page)
    page.goto(citation.inner_text().split()[-1])
    expect(page).to_have_url(re.compile(rf"/recordings/{recording['id']}/\?start=0"))
