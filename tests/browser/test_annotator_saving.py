from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.browser.annotator import AnnotatorPage, tapes


def test_two_people_see_each_other_and_settle_a_conflict(site, open_page):
    tape = tapes(site)["together"]
    ada, eve = (AnnotatorPage(open_page(site, tape.path, name)) for name in ("ada", "eve"))
    expect(ada.page.locator("#people")).to_have_text("eve")
    ada.page.route(lambda url: "width=480" in url and "height=320" in url, lambda route: route.abort())
    ada.draw(2, 4)
    ada.page.get_by_role("tab", name="Notes").click()
    ada.page.get_by_label("A note on this recording").fill("<i>Boat</i> from 0:05")
    ada.press("Enter", "Escape")
    eve.rows.first.click()
    expect(eve.page.locator("#notes")).to_contain_text("<i>Boat</i> from 0:05")

    for theirs, mine, choice, outcome in (
        ("SIM01", "SIM02", "Keep theirs", "SIM01"),
        ("SIM03", "SIM04", "Use mine", "SIM04"),
    ):
        ada.page.context.set_offline(True)
        ada.type_label(mine)
        eve.type_label(theirs)
        eve.saved()
        ada.page.context.set_offline(False)
        expect(ada.alerts).to_contain_text(f"Theirs: {theirs}Yours: {mine}")
        assert tape.annotations()[0]["label_name"] == theirs
        ada.page.get_by_role("button", name=choice).click()
        ada.saved()
        for annotator in (ada, eve):
            expect(annotator.label).to_have_value(outcome)

    eve.press("v")
    expect(ada.page.locator("#call-facts")).to_contain_text("Only an expert can change a verified call.")
    ada.press("Delete", "Control+z")
    expect(ada.alerts).to_contain_text("was not undone.eve has worked on this call since")
    expect(ada.page.locator(".excerpt").first).to_have_text("The picture could not be loaded.")
    assert_accessible(ada.page)
    ada.page.get_by_role("button", name="Leave it").click()
    expect(ada.label).to_have_value("SIM04")
    eve.press("Control+z")
    eve.saved()
    assert [(one["label_name"], one["status"]) for one in tape.annotations()] == [("SIM04", "unverified")]


def test_offline_work_survives_a_reload_and_two_tabs_store_it_once(site, open_page):
    tape = tapes(site)["offline"]
    page = open_page(site, tape.path, "ada")
    annotator = AnnotatorPage(page)

    def lose_the_answer(route):
        if route.request.method == "POST":
            route.fetch()
        route.abort()

    page.context.route("**/api/annotations/**", lose_the_answer)
    page.context.set_offline(True)
    annotator.draw(2, 4)
    annotator.type_label("whistle")
    annotator.draw(6, 8)
    expect(annotator.alerts).to_contain_text("The server cannot be reached.")
    expect(page.locator("#suggestions")).to_contain_text("once this box is saved")
    page.context.set_offline(False)
    page.reload()
    second = page.context.new_page()
    second.goto(tape.path)
    for tab in (page, second):
        expect(tab.locator("#save-status")).to_have_text("3 unsaved changes")
        expect(tab.locator("#calls td.status")).to_have_text(["unsaved", "unsaved"])

    page.context.unroute_all(behavior="ignoreErrors")
    for tab in (page, second):
        expect(tab.locator("#calls td.status")).to_have_text(["unverified", "unverified"])
    assert [(one["label_name"] or "", one["version"]) for one in tape.annotations()] == [("whistle", 2), ("", 1)]


def test_work_done_after_a_sign_in_ends_waits_for_that_person(site, open_page):
    tape = tapes(site)["expiry"]
    page = open_page(site, tape.path, "ada")
    annotator = AnnotatorPage(page)

    def sign_in(name):
        page.context.add_cookies([{"name": "sessionid", "value": site.sessions[name], "url": site.url}])

    page.context.clear_cookies(name="sessionid")
    annotator.draw(2, 4)
    expect(annotator.alerts).to_contain_text("Your sign-in has ended.")
    sign_in("ben")
    for _ in range(2):
        with page.expect_response("**/api/annotations/") as attempt:
            pass
    assert attempt.value.status == 401
    page.reload()
    annotator.saved()
    page.context.clear_cookies(name="sessionid")
    page.reload()
    expect(annotator.alerts).to_contain_text("1 unsaved change by ada")
    assert tape.annotations() == []

    sign_in("ada")
    page.goto(tapes(site)["offline"].path)
    annotator.saved()
    assert [(one["author"], one["version"]) for one in tape.annotations()] == [("ada", 1)]
