from typing import Any

from django.db import migrations, models

from annotations.vocabulary.species import GENERAL_CLASSES, ORCA, ecotype_in, species_in


def read_from_names(apps: Any, editor: Any) -> None:
    labels = apps.get_model("vocabulary", "Label").objects
    for name, species in GENERAL_CLASSES.items():
        labels.filter(catalog=None, name=name).update(species=species)
    for catalog in apps.get_model("vocabulary", "Catalog").objects.all():
        catalog.species = species_in(catalog.name, ORCA)
        catalog.ecotype = ecotype_in(catalog.name) if catalog.species == ORCA else ""
        catalog.save()
        for pk, name in labels.filter(catalog=catalog).values_list("pk", "name"):
            species = species_in(name, catalog.species)
            labels.filter(pk=pk).update(species=species, ecotype=catalog.ecotype if species == ORCA else "")


class Migration(migrations.Migration):
    dependencies = [("vocabulary", "0002_one_catalog_per_name")]
    operations = [
        *(
            migrations.AddField(model, name, models.CharField(blank=True, max_length=60))
            for model in ("catalog", "label")
            for name in ("species", "ecotype")
        ),
        migrations.RunPython(read_from_names, migrations.RunPython.noop),
    ]
