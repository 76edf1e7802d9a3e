import unicodedata
from itertools import count
from typing import Any

from django.db import migrations, models
from django.db.models.functions import Lower


def number_namesakes(apps: Any, schema_editor: Any) -> None:
    """The older catalog keeps its name. They are not merged, since their types may differ and a merge is for good."""

    def key(name: str) -> str:
        return " ".join(unicodedata.normalize("NFC", name).casefold().split())

    catalogs = list(apps.get_model("vocabulary", "Catalog").objects.order_by("pk"))
    taken, seen = {key(catalog.name) for catalog in catalogs}, set()
    for catalog in catalogs:
        if key(catalog.name) in seen:
            numbered = (f"{catalog.name[:94]} ({number})" for number in count(2))
            catalog.name = next(name for name in numbered if key(name) not in taken)
            catalog.save()
            taken.add(key(catalog.name))
        seen.add(key(catalog.name))


class Migration(migrations.Migration):
    dependencies = [("vocabulary", "0001_initial")]

    operations = [
        migrations.RunPython(number_namesakes, migrations.RunPython.noop),
        migrations.AddConstraint("catalog", models.UniqueConstraint(Lower("name"), name="one_catalog_per_name")),
    ]
