from typing import Any

from django.db import migrations
from django.db.models import Q


def mark_unread(apps: Any, schema_editor: Any) -> None:
    """Have a worker look for pieces in the files that may be a HARP's, or a triggered AudioMoth's."""
    named = Q(name__iendswith="x.wav") | Q(name__iendswith="t.wav") | Q(path__iendswith="x.wav")
    recordings = apps.get_model("recordings.Recording").objects.filter(collection__clips_of=None)
    recordings.filter(named | Q(path__iendswith="t.wav")).update(pieces_unread=True)


class Migration(migrations.Migration):
    dependencies = [("recordings", "0014_starts_of_segments")]

    operations = [migrations.RunPython(mark_unread, migrations.RunPython.noop)]
