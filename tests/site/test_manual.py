"""The manual's links, its size, and the Help that the site shows."""

import re
from urllib.parse import unquote, urlsplit

import pytest

from annotations.people.models import Level
from orchive.manual.pages import read_page
from orchive.manual.topics import GUIDES, TOPICS
from tests.running import ROOT

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))


def links_of(page):
    addresses = re.findall(r'<(?:a href|img src)="([^"]+)"', read_page(page).html)
    return [link for link in map(urlsplit, addresses) if not link.scheme]


def target_of(page, link):
    return (page.parent / unquote(link.path)).resolve() if link.path else page


def is_broken(page, link):
    target = target_of(page, link)
    if not target.is_file():
        return True
    return bool(link.fragment) and link.fragment not in {heading.anchor for heading in read_page(target).headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("*.md")], ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [link.geturl() for link in links_of(page) if is_broken(page, link)] == []


def test_the_manual_links_to_all_of_its_files_and_to_no_others():
    linked = {target_of(page, link) for page in PAGES for link in links_of(page) if link.path}
    assert linked == {path for path in DOCS.rglob("*") if path.is_file()}


def test_every_topic_of_help_is_in_the_manual():
    assert [topic for topic in [*TOPICS.values(), *GUIDES.values()] if is_broken(DOCS / "x", urlsplit(topic))] == []


def test_the_tutorial_and_the_guides_stay_short():
    pages = [DOCS / "tutorial.md", *DOCS.glob("guides/*.md")]
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) < 6000


@pytest.mark.parametrize(
    ("level", "address", "topic"),
    [
        (Level.PUBLIC, "/", "guides/visitor.md"),
        (Level.ANNOTATOR, "/", "guides/volunteer.md"),
        (Level.PUBLIC, "/presence/", "guides/visitor.md#see-when-whales-were-heard"),
        (Level.EXPERT, "/presence/confirm/", "guides/expert.md#confirm-hours"),
        (Level.PUBLIC, "/help/tutorial.md", ""),
    ],
)
def test_help_opens_the_pages_own_guide(world, level, address, topic):
    assert f'<a href="/help/{topic}">Help</a>' in world.client(level).get(address).text


def test_the_site_shows_the_manuals_files_and_nothing_beside_them(world):
    client = world.client(Level.PUBLIC)
    assert '<h2 id="confirm-hours">Confirm hours</h2>' in client.get("/help/guides/expert.md").text
    assert client.get("/help/pictures/annotator.webp")["Content-Type"] == "image/webp"
    assert "attachment" in client.get("/help/dialects.ipynb")["Content-Disposition"]
    for name in ("guides", "nothing.md", "../README.md", "%2e%2e/pyproject.toml"):
        assert client.get(f"/help/{name}").status_code == 404
