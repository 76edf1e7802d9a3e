import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import assert_accessible
from tests.running import RunningSite

SMALL_PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
NAMES = ("newcomer", "typist", "traveller")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Not the shared one: the sample is played only while a site has no real calls."""
    with RunningSite(tmp_path_factory.mktemp("game")).start("--sample") as site:
        site.add_people(**dict.fromkeys(NAMES, "account"))
        yield site


def skip_tutorial(page):
    page.get_by_role("button", name="Skip the warm-up").click()
    expect(page.locator("[data-choice=left]:visible")).to_be_enabled(timeout=90_000)


def test_a_newcomer_warms_up_plays_with_a_thumb_and_joins_the_leaderboard(site, open_page):
    page = open_page(site, "/game/", "newcomer", **SMALL_PHONE)
    page.get_by_role("button", name="Try it").tap()
    for number in (1, 2):
        expect(page.get_by_text(f"Warm-up {number} of 2")).to_be_visible()
        page.get_by_role("button", name="It’s A").tap()
        expect(page.locator("#verdict")).to_contain_text("call type SIM")
        assert_accessible(page)
        page.get_by_role("button", name="Next call").press("Enter")
    expect(page.locator("#mode")).to_have_attribute("hidden", "", timeout=90_000)
    expect(page.get_by_text("Simulated calls", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Play B")).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollHeight") <= 640
    for button in page.locator("[data-choice]").all():
        box = button.bounding_box()
        assert box["height"] >= 44
        assert box["y"] > 640 * 2 / 3

    with page.expect_response("**/answer/") as reply:
        page.get_by_role("button", name="It’s B").tap()
    score = str(reply.value.json()["player"]["score"])
    expect(page.locator("#score")).to_have_text(score)
    page.get_by_role("button", name="Show the leaderboard").tap()
    page.get_by_label("Show my name").tap()
    expect(page.locator("#leaders li")).to_have_text(f"1newcomer{score}")
    assert_accessible(page)
    page.reload()
    expect(page.locator("#board")).to_be_visible()


def test_the_keyboard_plays_and_the_next_round_needs_no_request(site, open_page):
    page = open_page(site, "/game/", "typist", color_scheme="dark")
    with page.expect_response(
        lambda reply: '"holding":"' in (reply.request.post_data or "") and reply.json()["round"], timeout=90_000
    ) as ahead:
        skip_tutorial(page)
    assert len(ahead.value.body()) < 300_000
    page.route("**/api/game/rounds/", lambda route: route.abort())
    page.keyboard.press("ArrowRight")
    with page.expect_response("**/answer/") as reply:
        page.keyboard.press("n")
    assert reply.value.json()["choice"] == "neither"
    if reply.value.json()["types"]["call"]:
        expect(page.get_by_role("button", name="Next call")).to_be_focused()
        page.keyboard.press("Enter")
    picture = ahead.value.json()["round"]["call"]["picture"]
    expect(page.locator("#call img")).to_have_attribute("src", f"data:image/jpeg;base64,{picture}")
    assert_accessible(page)


def test_an_answer_given_offline_is_kept_and_the_installed_game_still_opens(site, open_page):
    page = open_page(site, "/game/", "traveller", **SMALL_PHONE)
    skip_tutorial(page)
    page.evaluate("navigator.serviceWorker.ready")
    problems = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {problem["errorId"] for problem in problems} <= {"in-incognito"}
    page.context.set_offline(True)
    page.get_by_role("button", name="Neither").tap()
    expect(page.get_by_text("Your answer has not arrived")).to_be_visible()
    assert_accessible(page)
    page.context.set_offline(False)
    with page.expect_response("**/answer/") as reply:
        page.get_by_role("button", name="Try again").tap()
    assert reply.value.json()["choice"] == "neither"

    page.route("**/api/game/rounds/", lambda route: route.fulfill(json={"round": None, "why_not": "nothing_to_label"}))
    page.reload()
    expect(page.get_by_text("Nothing to label just now")).to_be_visible()
    page.get_by_role("button", name="Practise").tap()
    expect(page.get_by_role("button", name="End practice")).to_be_visible()
    page.context.set_offline(True)
    page.reload()
    expect(page.get_by_text("The game needs a connection")).to_be_visible()


def test_a_visitor_plays_five_rounds_that_leave_no_trace_and_signs_up_into_the_game(site, open_page):
    stored = "print(Player.objects.count(), Round.objects.count(), Session.objects.count())"
    before, right = site.python(stored), 0
    page = open_page(site, "/game/", **SMALL_PHONE)
    for number in range(1, 6):
        expect(page.get_by_text(f"Try it: {number} of 5")).to_be_visible()
        page.get_by_role("button", name="It’s A").tap()
        expect(page.locator("#verdict")).to_contain_text("call type SIM")
        right += "Right" in page.locator("#verdict").inner_text()
        assert page.evaluate("document.documentElement.scrollHeight") <= 640
        page.get_by_role("button", name="Next call").press("Enter")
    expect(page.locator("#trial-result")).to_have_text(f"You matched {right} of 5" if right else "It takes practice")
    assert_accessible(page)
    assert (site.python(stored), page.evaluate("localStorage.length")) == (before, 0)

    page.get_by_role("link", name="Sign up to play").tap()
    page.get_by_label("Username").fill("convert")
    for field in page.locator("[type=password]").all():
        field.fill("a long pass phrase")
    page.keyboard.press("Enter")
    expect(page.locator("[data-choice=left]:visible")).to_be_enabled(timeout=90_000)
    expect(page).to_have_url("/game/")
    expect(page.locator("#mode")).to_be_hidden()
    expect(page.locator("#score")).to_have_text("0")


def test_how_to_play_leads_on_to_the_manual(site, open_page):
    page = open_page(site, "/game/", **SMALL_PHONE)
    page.get_by_role("button", name="How to play").tap()
    page.get_by_role("link", name="More help, in the manual").tap()
    expect(page.locator(":target")).to_contain_text("game")
