from playwright.sync_api import expect

SCRIPT = "**/add-catalog-page*.js"


def test_a_button_takes_no_click_until_its_script_has_run_and_a_lost_script_is_told(site, open_page):
    page, held = open_page(site, "/", "expert"), []
    page.route(SCRIPT, lambda route: held.append(route))
    button = page.get_by_role("button", name="Add the catalog")
    with page.expect_request(SCRIPT):
        page.goto("/catalogs/add/", wait_until="commit")
    expect(button).to_have_css("pointer-events", "none")
    held.pop().abort()
    expect(page.get_by_role("alert")).to_contain_text("Part of this page did not arrive")
    expect(button).to_have_css("pointer-events", "none")
    page.unroute(SCRIPT)
    page.get_by_role("link", name="Load it again").click()
    expect(button).to_have_css("pointer-events", "auto")
    expect(page.get_by_text("Part of this page did not arrive")).to_have_count(0)
