import pytest

from annotations.people.models import Level
from annotations.vocabulary.folders import read_folder
from annotations.vocabulary.models import Pod
from annotations.vocabulary.pods import read_pods


@pytest.mark.parametrize(
    ("typed", "pods"),
    [
        *((text, ("J",)) for text in ("j pod", "J-Pod", "Jpod", "Js", "J, POD", "J pod (SRKW)", "j, J")),
        ("t049a1 t65a", ("T049A1", "T65A")),
        *((text, None) for text in ("J or K?", "J, K?, OR", "transients", "Bigg’s", "BIGGS", "Offshore", "SRKW")),
        *((text, None) for text in ("Southern Residents", "RESIDENTS, SOUTHERN", "orca", "transient pod")),
    ],
)
def test_only_a_sure_name_is_a_pod(typed, pods):
    assert read_pods(typed) == pods


def test_an_annotator_chooses_among_the_sites_pods_and_an_expert_adds_one(world):
    def typed(level, *pods):
        box = {"recording": world.recording.pk, "start_s": 1, "end_s": 2, "pods": pods}
        reply = world.client(level).post("/api/annotations/", box)
        return reply.json()["pods"] if reply.status_code == 201 else reply.json()["detail"]

    assert "no pod J" in typed(Level.ANNOTATOR, "j pod")
    assert "no pod for sure" in typed(Level.EXPERT, "J or K?")
    assert "ecotype" in typed(Level.EXPERT, "transients")
    assert not Pod.objects.exists()
    assert typed(Level.EXPERT, "j pod") == typed(Level.ANNOTATOR, "Js") == ["J"]
    assert len(world.client().get("/api/annotations/", {"pod": "j pod"}).json()["results"]) == 2


def test_a_box_keeps_an_odd_pod_that_it_has(world):
    world.annotation.pods.set(Pod.objects.named(["L?"]))
    del world.annotation.pod_names
    assert world.change(world.annotation, pods=["L?", "j"]).pod_names == ["J", "L?"]


def test_a_clips_name_gives_only_sure_pods(tmp_path):
    names = {"S01-J or K-1": (), "S01-J,L-2": ("J", "L"), "S01-KW-3": (), "S01_v2": (), "T07-T049A-1": ("T049A",)}
    for name in names:
        (tmp_path / f"{name}.wav").touch()
    assert {file.path.stem: file.pods for file in read_folder(tmp_path).files} == names
