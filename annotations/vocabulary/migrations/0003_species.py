import re
from typing import Any

from django.db import migrations, models

# The rules of release 0.2.0, which stay as they are whatever becomes of the live ones.
ORCA = "orca"
GENERAL_CLASSES = {
    **dict.fromkeys(["orca call", "variable call", "whistle"], ORCA),
    **{name: name for name in ("humpback", "dolphin", "sea lion", "seal", "fish")},
}
SPECIES = {
    ORCA: r"orcas?|killer whales?",
    "humpback": r"humpbacks?",
    "dolphin": r"dolphins?",
    "sea lion": r"sea ?lions?",
    "seal": r"seals?",
    "fish": r"fish",
    "sperm whale": r"sperm whales?",
    "pilot whale": r"pilot whales?",
    "grey whale": r"gr[ae]y whales?",
    "bowhead": r"bowheads?",
    "beluga": r"belugas?",
    "": r"sonar|boats?|ships?|vessels?|noise",
}
ECOTYPES = {
    "Southern Resident": r"southern residents?|srkws?",
    "Northern Resident": r"northern residents?|nrkws?",
    "Bigg's": r"bigg ?s|transients?|tkws?",
    "Offshore": r"offshores?|okws?",
}


def stated(name: str, patterns: dict[str, str], otherwise: str) -> str:
    words = re.sub(r"[\W\d_]+", " ", name.casefold())
    return next((value for value, pattern in patterns.items() if re.search(rf"\b({pattern})\b", words)), otherwise)


def read_from_names(apps: Any, editor: Any) -> None:
    labels = apps.get_model("vocabulary", "Label").objects
    for name, species in GENERAL_CLASSES.items():
        labels.filter(catalog=None, name=name).update(species=species)
    for catalog in apps.get_model("vocabulary", "Catalog").objects.all():
        catalog.species = stated(catalog.name, SPECIES, ORCA)
        catalog.ecotype = stated(catalog.name, ECOTYPES, "") if catalog.species == ORCA else ""
        catalog.save()
        for pk, name in labels.filter(catalog=catalog).values_list("pk", "name"):
            species = stated(name, SPECIES, catalog.species)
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
