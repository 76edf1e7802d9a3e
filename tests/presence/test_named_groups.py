import pytest

from annotations.matching.groups.machine_labels import relabel_members
from annotations.matching.groups.models import Clustering, Member
from annotations.review.catalogs.merges import merge
from annotations.vocabulary.models import Label
from tests.presence.test_presence import general, states


@pytest.mark.parametrize("boxed", [False, True])
def test_a_groups_label_counts_as_the_machines(lab, world, work, boxed):
    file = lab.file(0)
    box = world.draw(file, label=general("orca call")) if boxed else lab.propose(file, 10)
    group = Clustering.objects.create(collection=file.collection).groups.create(number=1)
    Member.objects.create(call=box.call, recording=file, group=group)
    heard = states(lab, 1)

    def name(label):
        group.label = label
        relabel_members(group)
        work(task="groups.spread")

    name(Label.objects.get(name="humpback"))
    assert states(lab, 1) != heard
    assert states(lab, 1, of="species:humpback") == ["detected"]
    name(label := lab.label("S01"))
    assert states(lab, 1, of=f"type:{label.pk}") == ["detected"]
    assert states(lab, 1) == heard


def test_an_encounter_follows_the_merge_of_a_groups_subtype(lab, world):
    file, subtype = lab.file(0), world.catalog.label_named("S01", "i")
    group = Clustering.objects.create(collection=file.collection).groups.create(number=1, label=subtype)
    Member.objects.create(
        call=world.draw(file, label=general("orca call")).call,
        recording=file,
        group=group,
        label=subtype,
        spread=subtype,
    )
    lab.settle()
    merge(subtype, lab.label("S03"), None)
    assert "S03 1" in lab.get("/encounters.csv").getvalue().decode()
