import re

from django.urls import reverse

from annotations.dialects import answers
from tests.pages.archive import words
from tests.world import run_waiting_jobs


def test_every_figure_of_the_pages_has_a_picture_and_a_table(survey, world):
    for year in range(8):
        file = survey.encounter(365 * year, "JK"[year % 2], 1000 + 300 * (year % 2) + year)
        survey.verify(file, 30, "S03", pods=["JK"[year % 2]])
    pages = [reverse(name, args=[world.catalog.pk]) for name in ("catalog-repertoires", "catalog-sequences")]
    replies = [survey.get(url) for url in (reverse("call-type", args=[survey.label("S01").pk]), *pages)]
    assert "J : 8 calls, 4 encounters" in words(replies[0])
    assert "K − J: 301 (297 to 305), g =" in words(replies[0])
    tables = {url for reply in replies for url in re.findall(r'href="([^"?]+)\.csv', reply.text)}
    assert len(tables) == 12
    client = world.client()
    for url in tables:
        assert len(b"".join(client.get(f"{url}.csv")).splitlines()) > 1, url
        assert url.endswith("statistics") or b"<svg" in client.get(f"{url}.svg").content, url
    assert client.get(f"{pages[0]}use.png").content.startswith(b"\x89PNG")
    assert client.get(f"{pages[0]}other.png").status_code == 404
    cell = survey.get(pages[1], first="S01", next="S03")
    assert (cell.text.count("data-sound"), "14.00 s later" in cell.text) == (8, True)


def test_pages_say_what_is_missing_and_wait_for_a_worker(survey, world, monkeypatch):
    url = reverse("call-type", args=[survey.label("S01").pk])
    assert "No verified call of this type has a contour and one pod" in words(survey.get(url))
    assert "follows another" in words(survey.get(reverse("catalog-sequences", args=[world.catalog.pk])))
    assert "and one pod" in words(survey.get(reverse("catalog-repertoires", args=[world.catalog.pk])))
    monkeypatch.setattr(answers, "MOST_COMPARED_AT_ONCE", 1)
    survey.encounter(0, "J", 1000)
    assert "Waiting for its turn" in words(survey.get(url))
    run_waiting_jobs(task=answers.ANSWER)
    assert "cannot be told" in words(survey.get(url))
