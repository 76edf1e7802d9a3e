from playwright.sync_api import expect

from tests.browser.test_review import saved


def test_an_expert_judges_a_sample_offline_takes_an_answer_back_and_reads_the_curve(site, open_page):
    page = open_page(site, "/detection/", "expert")
    page.locator("#runs .panel", has_text="Simulated").first.get_by_role("button", name="Validate").click()
    expect(page.locator("#progress")).to_contain_text("0 done")
    expect(page.get_by_role("heading", level=1)).to_have_text("Is this an orca call?")
    page.context.set_offline(True)
    page.keyboard.type("ynnzy")
    expect(page.locator("#sheet .badge")).to_have_text(["Orca", "No orca", "Orca"])
    page.context.set_offline(False)
    saved(page)
    page.reload()
    expect(page.locator("#sheet .badge")).to_have_text(["Orca", "No orca", "Orca"])
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("table")).to_be_visible()
    assert sum(map(int, page.locator("tbody td:last-child").all_inner_texts())) == 2
