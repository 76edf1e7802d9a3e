import pytest

from annotations.campaigns.models import Campaign
from annotations.people.models import Level
from tests.world import run_pipeline, run_waiting_jobs


@pytest.fixture
def start(world):
    """Through the form, which leaves a campaign blind unless it is told otherwise."""

    def start(*names, **fields):
        people = [world.user(Level.ANNOTATOR, name).pk for name in names]
        url, expert = f"/collections/{world.collection.pk}/campaign/", world.client(Level.EXPERT)
        form = {"name": "Summer", "people": people, "overlap": 100, "readers": len(people), "knowing": ""}
        blind = {"blind": "on"} if expert.get(url).context["form"]["blind"].value() else {}
        reply = expert.post(url, {**blind, **form, **fields}, format="multipart")
        assert reply.status_code == 302, reply.context["form"].errors
        settle()
        return Campaign.objects.get(name=fields.get("name", "Summer"))

    return start


def settle():
    run_waiting_jobs(task="campaigns.settle")
    run_pipeline()
    run_waiting_jobs(task__startswith="presence.")


@pytest.fixture
def open_it(world):
    def open_it(campaign):
        world.client(Level.EXPERT).post(f"/campaigns/{campaign.pk}/open/", {"sure": "on"}, format="multipart")
        settle()

    return open_it
