import pytest

from annotations.people.models import Level
from annotations.presence.models import Encounter
from annotations.vocabulary.folders import read_folder
from annotations.vocabulary.models import Pod
from annotations.vocabulary.pods import read_pods
from tests.presence.conftest import Lab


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


def remove(world, name, level=Level.EXPERT, **form):
    url = f"/terms/pods/{Pod.objects.get(name=name).pk}/"
    return world.client(level).post(url, {"sure": "on", **form}, format="multipart")


def with_pods(box, *names):
    box.pods.set(Pod.objects.named(names))
    return box


@pytest.mark.parametrize("few", [0, 20])
def test_an_expert_removes_or_merges_what_is_no_pod(world, work, monkeypatch, few):
    monkeypatch.setattr("annotations.pages.pods.FEW_RECORDINGS", few)
    doubted = with_pods(world.draw(), "J", "OR", "K")
    misspelt = with_pods(world.draw(start_s=3, end_s=4), "J POD", "L")
    world.label().pods.set(Pod.objects.named(["J POD"]))
    assert world.client(Level.EXPERT).get("/terms/").text.count("no pod’s name") == 2
    remove(world, "J POD", into=Pod.objects.get(name="J").pk)
    remove(world, "OR")
    work(task="pages.remove_pod")
    assert [list(map(str, each.pods.all())) for each in (doubted, misspelt, world.label())] == [[], ["J", "L"], ["J"]]
    assert misspelt.revisions.order_by("version").last().state["pods"] == ["J", "L"]
    assert list(map(str, Pod.objects.all())) == ["J", "K", "L"]


def test_a_pod_that_a_hidden_collection_uses_is_for_an_admin_to_remove(world):
    world.label().pods.set(Pod.objects.named(["J"]))
    with_pods(world.draw(), "J", "XRAY")
    world.collection.private = True
    world.collection.save()
    assert "XRAY" not in world.client(Level.EXPERT).get("/terms/").text
    assert "only an admin" in remove(world, "J").text
    assert remove(world, "J", Level.ADMIN).status_code == 302


def test_a_removed_pod_leaves_its_encounters_and_is_not_made_again(world):
    lab = Lab(world)
    lab.verify(lab.file(0), 10, "S01")
    lab.settle()
    url = Encounter.objects.get().get_absolute_url()
    form = {"version": Encounter.objects.get().version, "pods": "transients"}
    assert "is an ecotype" in world.client(Level.EXPERT).post(f"{url}curate/", form, format="multipart").text
    world.client(Level.EXPERT).post(f"{url}curate/", form | {"pods": "JJ, l pod"}, format="multipart")
    remove(world, "JJ", into=Pod.objects.get(name="J").pk)
    lab.settle()
    assert (Encounter.objects.get().pods, list(map(str, Pod.objects.all()))) == ("J L", ["J", "L"])
    assert len(world.client().get("/api/annotations/", {"pod": "J"}).json()["results"]) == 1
