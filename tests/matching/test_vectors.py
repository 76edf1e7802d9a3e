import numpy as np

from annotations.calls.models import Call
from annotations.matching.models import Features
from annotations.matching.predictions import describe_calls


def test_each_call_has_its_vector_until_it_is_moved(world, work):
    box = world.draw(label=world.label("N4"))

    def rows(**query):
        return world.client().get("/api/vectors/", query).json()["results"]

    assert [row["vector"] for row in rows()] == [None]
    work()
    proposal = world.propose(start_s=3, end_s=3.8)
    describe_calls(Call.objects.with_sound(), lambda: None)
    (row,) = rows(label=box.label_id)
    assert (row["id"], row["label_name"]) == (str(box.uuid), "N4")
    assert np.allclose(row["vector"], np.frombuffer(Features.objects.get(pk=box.call_id).vector, "f4"), atol=1e-6)
    assert [(x["id"], len(x["vector"])) for x in rows(proposals="true")] == [(str(proposal.uuid), len(row["vector"]))]
    assert rows(status="verified") == []
    world.change(box, end_s=2.5)
    assert [row["vector"] for row in rows()] == [None]
