from datetime import UTC, datetime, timedelta

import pytest

from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.deployments import coverage
from annotations.recordings.deployments.assignment import update_timeline
from annotations.recordings.models import CoverageDay, Deployment, UnusableSpan
from tests.pages.archive import tape, words
from tests.world import run_pipeline

MIDNIGHT = datetime(2021, 7, 14, tzinfo=UTC)


@pytest.fixture
def files(world):
    """An hour each: two in a row across midnight, both humming there, and one two days later."""
    made = [tape(world, start=MIDNIGHT + timedelta(hours=hour), channels=2) for hour in (-1, 0, 48)]
    for file in made:
        name_stations(file, ["Lime Kiln", "Lime Kiln"])
    for file, span in zip(made, [(3000, 3600), (0, 600)], strict=False):
        UnusableSpan.objects.create(recording=file, channel=1, start_s=span[0], end_s=span[1], fault="hum")
    update_timeline([tape(world).pk])
    return made


def pages(world):
    client = world.client(Level.EXPERT)
    return [client.get(url) for url in (Deployment.objects.get().get_absolute_url(), "/deployments/")]


def test_days_add_up_across_midnight_in_few_queries(world, files, django_assert_num_queries):
    run_pipeline()
    page, listed = pages(world)
    assert (CoverageDay.objects.count(), page.context["dated"], page.context["strays"]) == (3, 3, 1)
    assert [files for *_, files in listed.context["rows"]] == [3]
    assert (page.context["gaps"]["total_s"], page.context["overlaps"]["count"]) == (47 * 3600, 0)
    assert [(each.start, each.length_s) for each in page.context["usable"]["longest"]] == [
        (MIDNIGHT - timedelta(minutes=10), 1200)
    ]
    assert [totals.usable_s for _, totals in page.context["usable"]["channels"]] == [3 * 3600 - 1200, 3 * 3600]
    with django_assert_num_queries(2):
        coverage.days_of([page.context["deployment"].pk])


@pytest.mark.parametrize("most_pending", [0, 100])
def test_the_pages_say_the_same_before_and_after_the_pipeline_has_followed(world, files, monkeypatch, most_pending):
    monkeypatch.setattr(coverage, "MOST_PENDING", most_pending)
    shown = []
    for change in (
        lambda: None,
        lambda: world.set_deleted(files[2]),
        lambda: (
            files[0].set_start(MIDNIGHT - timedelta(days=9)),
            files[0].save_start(),
            update_timeline([files[0].pk]),
        ),
        lambda: name_stations(files[1], ["", ""]),
    ):
        change()
        shown.append(list(map(words, pages(world))))
        run_pipeline()
        assert list(map(words, pages(world))) == shown[-1]
    assert len(set(map(tuple, shown))) == 4
