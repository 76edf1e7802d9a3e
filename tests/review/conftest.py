import pytest

from annotations.people.models import Level
from tests.world import run_pipeline


@pytest.fixture
def expert(world):
    return world.client(Level.EXPERT)


@pytest.fixture
def box(world):
    """`box("ada", "N4", 1.0)` is a box of 0.2 s that starts at 1 s."""

    def box(name, label, start_s, **fields):
        label = world.label(label) if isinstance(label, str) else label
        person = world.user(Level.ANNOTATOR, name)
        return world.draw(by=person, label=label, **{"start_s": start_s, "end_s": start_s + 0.2, **fields})

    return box


@pytest.fixture
def queue(expert):
    """The first page of the queue, by the calls' ids."""

    def queue(**query):
        run_pipeline()
        response = expert.get("/api/review/queue/", query)
        assert response.status_code == 200, response.text
        return {(item["annotation"] or item["proposal"])["id"]: item for item in response.json()["results"]}

    return queue
