from annotations.calls.models import Call
from annotations.people.models import Level
from annotations.vocabulary.models import Catalog, Label


def kinds(*labels):
    return [tuple(Label.objects.values_list("species", "ecotype").get(pk=label.pk)) for label in labels]


def test_a_label_has_its_catalogs_species_unless_its_name_states_another(world):
    songs = Catalog.objects.create(name="Humpback songs")
    labels = [world.catalog.label_named("N4", "i"), world.label("Humpback"), songs.label_named("A1")]
    assert kinds(*labels) == [("orca", "Northern Resident"), ("humpback", ""), ("humpback", "")]

    for start_s, label in enumerate([None, *labels]):
        world.draw(start_s=start_s, end_s=start_s + 0.5, label=label)
    assert list(Call.objects.counted().of_orcas().order_by("start_s").values_list("start_s", flat=True)) == [1]


def test_a_catalogs_new_ecotype_goes_to_the_labels_that_had_its_old_one(world):
    expert, plain, own = world.client(Level.EXPERT), world.label("N4"), world.label("T1")
    expert.post(f"/labels/{own.pk}/curate/", {"name": "T1", "ecotype": "Bigg's"}, format="multipart")
    form = {"name": world.catalog.name, "species": "Killer whale", "ecotype": "Offshore"}
    expert.post(f"/catalogs/{world.catalog.pk}/edit/", form, format="multipart")
    assert kinds(plain, own) == [("orca", "Offshore"), ("orca", "Bigg's")]
