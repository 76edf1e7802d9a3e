"""Every page under axe-core, in light at a desktop's width and in dark at a phone's."""

import re
from urllib.parse import urlsplit

from django.urls import get_resolver, resolve, reverse
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, findings
from tests.browser.conftest import DESKTOP
from tests.browser.lab_work import LabWork
from tests.rights.test_every_endpoint import patterns
from tests.running import RunningSite, wait_for

# Who opens which pages. The names in braces are those of `LabWork.made`.
PAGES = {
    None: """
        / /recordings/ /recordings/tapes/ /calls/ /statistics/ /search/ /recordings/?q=whales /game/ /api/docs/
        /catalogs/ /catalogs/{catalog}/repertoires/?by=station /catalogs/{catalog}/sequences/
        /drill/?type={type} /presence/ /encounters/ /stations/{station}/moment/?at=2020-06-29T14:00
        /calls/{call}/thread/ /releases/ /accounts/login/ /accounts/signup/ /accounts/inactive/ /accounts/confirm-email/
        /accounts/confirm-email/unknown/ /accounts/password/reset/ /accounts/password/reset/done/ {reset}
        /accounts/password/reset/key/done/ /help/ /help/tutorial.md /help/reference/operating.md
    """,
    "player": """
        / /whales/ /account/ /account/close/ /accounts/email/ /accounts/logout/ /accounts/password/change/
        /accounts/reauthenticate/ /encounters/subscribe/ /export/ /presence/makara/?station={station}
    """,
    "annotator": "/ /my-work/ /campaigns/ {campaign}next/ /search/?call={call}",
    "expert": """
        / /inbox/ /account/tokens/ /upload/ /recordings/?view=table /recordings/{side}/ /recordings/{faint}/settings/
        /recordings/{verified}/?call={call} /pages/1/
        /collections/ /collections/new/ /collections/{collection}/ /collections/{collection}/settings/
        /collections/{collection}/starts/ /collections/{collection}/doubts/ /collections/{collection}/unclaimed/
        /collections/{collection}/deployments/new/ /collections/{collection}/regroup/ /collections/{collection}/pages/
        /deployments/ /deployments/{deployment}/ /deployments/{deployment}/settings/ /deployments/{deployment}/marks/
        /deployments/{deployment}/timeline/ /presence/confirm/ /encounters/{encounter}/
        /catalogs/add/ /catalogs/start/ /catalogs/{catalog}/ /catalogs/{catalog}/edit/ /catalogs/{catalog}/curate/
        /types/{type}/?by=station /labels/{type}/curate/ /terms/ /terms/fields/{field}/ /terms/classes/{class}/
        /terms/pods/{pod}/ /review/ /review/grid/?type={type} /review/agreement/ /groups/?collection={collection}
        /collections/{collection}/campaign/ {campaign} {ended}agreement/
        /imports/ /imports/logbooks/ {preview} {imported} {log}
        /releases/new/ /releases/second/ /releases/second/since/first/
        /evaluations/ {evaluation} {evaluation}?label=SIM01&predicted=SIM01 /studies/ {study} {study}calls/?unit=L1
        {validation} {validation}judge/
    """,
    "admin": "/ /detection/ /detection/models/ /lab/ /people/ /status/ /sample/remove/",
}
REFUSALS = {"/first-admin/used/": 404, "/nothing/": 404}
SHOWN_LAST = {"/search/?call": "#results .card", "/api/docs/": ".opblock"}
"""What to wait for, on pages that work for a while between their requests."""
NO_PAGE = {
    *("healthz", "encounter-feed", "deployment-spectrogram", "import-problems"),
    # These lead on to another page.
    *("next-recording", "next-piece", "presence-hour", "cited", "curate-encounter", "account_set_password"),
    # These are parts of django-allauth that are switched off.
    *("account_confirm_login_code", "account_request_reauthentication_code", "account_confirm_reauthentication_code"),
}
FILE = re.compile(r"\.(\(\?P<suffix>|(csv|svg|png|jpg|zip|js)\b)")
QUIET_MS = 80
OPEN_FOLDS = "document.querySelectorAll('main details:not(.menu)').forEach((details) => (details.open = true))"
END_TRANSITIONS = "document.getAnimations().forEach((each) => each instanceof CSSTransition && each.finish())"


class Tour:
    """Checks pages, and keeps their paths and what was found on them."""

    def __init__(self, site, open_page):
        self.site, self.open_page = site, open_page
        self.visited, self.found, self.loading = set(), [], set()

    def sign_in(self, name):
        self.page = self.open_page(self.site, "about:blank", name)
        self.page.on("request", lambda request: self.loading.add(request))
        for event in ("requestfinished", "requestfailed"):
            self.page.on(event, lambda request: self.loading.discard(request))

    def visit(self, path, status=200):
        self.loading.clear()
        assert self.page.goto(path).status == status, path
        self.check(next((shown for start, shown in SHOWN_LAST.items() if path.startswith(start)), "h1"))

    def submit(self, path, form, shown="h1"):
        """Send a form as it stands, even if the browser would refuse to, and check the answer."""
        self.page.goto(path)
        with self.page.expect_navigation():
            self.loading.clear()
            self.page.locator(form).evaluate("(form) => form.submit()")
        self.check(shown)

    def check(self, shown="h1", part=None):
        page = self.page
        expect(page.locator(shown).first, page.url).to_be_attached()
        expect(page.locator("[data-busy]"), page.url).to_have_count(0)
        wait_for(self._is_quiet)
        page.evaluate(OPEN_FOLDS)
        self.visited.add(path := urlsplit(page.url).path)
        self.found += [f"{path} in light: {each}" for each in findings(page, part)]
        self._look("dark", PHONE)
        self.found += [f"{path} in dark, on a phone: {each}" for each in findings(page, part)]
        self._look("light", DESKTOP)

    def _is_quiet(self):
        """Whether nothing is loading, and a moment later still nothing. Playwright's own wait takes half a second."""
        was_quiet = not self.loading
        self.page.wait_for_timeout(QUIET_MS)
        return was_quiet and not self.loading

    def _look(self, scheme, screen):
        self.page.emulate_media(color_scheme=scheme)
        self.page.set_viewport_size(screen["viewport"])
        self.page.evaluate(f"new Promise(requestAnimationFrame).then(() => {END_TRANSITIONS})")


def could_be_a_page(site, pattern):
    """False for the API, for files, and for what only takes a form."""
    route = str(pattern.pattern)
    if pattern.name in NO_PAGE or FILE.search(route) or (route.startswith("api/") and pattern.name != "api-docs"):
        return False
    ids = dict.fromkeys(pattern.pattern.regex.groupindex, 1)
    return site.api("get", reverse(pattern.name, kwargs=ids), name="admin").status_code != 405


def test_every_page_is_accessible_and_fits_the_screen(open_page, tmp_path):
    with RunningSite(tmp_path).start("--sample") as site:
        tour = Tour(site, open_page)
        tour.sign_in(None)
        tour.visit(re.search(r"/first-admin/\S+", site.output)[0])
        made = LabWork(site, tmp_path).made
        for path, status in REFUSALS.items():
            tour.visit(path, status)
        for name, paths in PAGES.items():
            tour.sign_in(name)
            for path in paths.format_map(made).split():
                tour.visit(path)
            if name == "player":
                tour.visit("/people/", 403)
        tour.submit("/people/", f"[action='/people/{made['player']}/reset-link/']")
        for menu in tour.page.locator(".site-account summary").all():
            menu.click()
            tour.check(".menu[open]", part=".menu[open]")
        for path in ("/accounts/password/change/", "/collections/new/"):
            tour.submit(path, "main form", shown="[aria-invalid]")

        names = {resolve(path).url_name for path in tour.visited - set(REFUSALS)}
        missed = [each for each in patterns(get_resolver()) if each.name not in names and could_be_a_page(site, each)]
    assert not tour.found, "\n".join(tour.found)
    assert not missed, "Add these to PAGES or, if they are no pages, to NO_PAGE."
