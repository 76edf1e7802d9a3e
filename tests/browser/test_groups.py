from playwright.sync_api import expect

from analysis.audio.reading import write_clip
from tests.browser.accessibility import PHONE, assert_accessible
from tests.browser.test_review import saved
from tests.simulated import TYPES, scene


def test_a_lab_without_a_catalog_names_a_group_offline_takes_that_back_and_names_it_again(site, open_page, tmp_path):
    tapes = [tmp_path / "one.flac", tmp_path / "other.flac"]
    for seed, tape in enumerate(tapes):
        write_clip(tape, scene(700 + seed, [TYPES[seed]], 20).clip)
    site.add_people(pioneer="expert")
    page = open_page(site, "/collections/new/", "pioneer")
    page.get_by_label("Name", exact=True).fill("Unknown whales")
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Make it").click()
    page.wait_for_url("**/upload/*")
    collection = page.locator("#collection").input_value()
    page.set_input_files("#files", tapes)
    expect(page.locator("#tally")).to_have_text("2 added")
    site.wait_until_idle()

    def verified():
        found = site.api("GET", f"/api/annotations/?collection={collection}", name="pioneer").json()["results"]
        return [(each["recording"], each["label_name"]) for each in found if each["status"] == "verified"]

    def look_at_the_sheet():
        expect(page.locator("#sheet img").last).to_be_in_viewport(ratio=1)
        page.wait_for_function("() => [...document.querySelectorAll('#sheet img')].every((img) => img.naturalWidth)")
        return page.locator("#sheet figure").count()

    def name_a_new_type(name):
        look_at_the_sheet()
        page.keyboard.press("n")
        page.keyboard.type(name)
        page.keyboard.press("Enter")
        expect(page.locator("#list")).to_contain_text(f"✓ {name}")

    page.goto(f"/groups/?collection={collection}")
    for (first, last), refusals in [(("2024-07-05", "2024-07-01"), 1), (("", ""), 0)]:
        page.fill("[name=first_day]", first)
        page.fill("[name=last_day]", last)
        page.get_by_role("button", name="Sort the unnamed calls").click()
        expect(page.get_by_role("alert").filter(has_text="A period cannot end")).to_have_count(refusals)
    expect(page.locator("#progress")).to_contain_text("0 of 2 groups named")
    size = look_at_the_sheet()
    page.context.set_offline(True)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("d")
    expect(page.get_by_label("Stray").first).to_be_checked()
    name_a_new_type("Slip")
    assert verified() == []
    page.context.set_offline(False)
    saved(page)
    assert {name for _, name in verified()} == {"Slip"}

    # Until the undo arrives, the server gives the named group's sheet, from which no call can be named.
    page.route("**/api/groups/**", lambda route: route.fallback() if route.request.method == "GET" else route.abort())
    page.keyboard.press("k")
    expect(page.locator("#sheet")).to_contain_text("Verified")
    page.keyboard.press("z")
    expect(page.locator("#progress")).to_contain_text("0 of 2 groups named")
    expect(page.locator("#sheet")).to_contain_text("Fetching calls")
    page.unroute("**/api/groups/**")
    saved(page)
    assert verified() == []
    name_a_new_type("Sweep")
    saved(page)
    assert verified() == [(verified()[0][0], "Sweep")] * (size - 1)

    page.set_viewport_size(PHONE["viewport"])
    page.reload()
    expect(page.locator("#progress")).to_contain_text("1 of 2 groups named")
    expect(page.locator("#catalogs")).to_contain_text("Unknown whales calls (private)")
    assert_accessible(page)
