from django.db import migrations

from annotations.pipeline.migrations._rebuild import queue_rebuild


class Migration(migrations.Migration):
    dependencies = [("pipeline", "0001_rebuild"), ("text_search", "0002_full_text_index")]

    operations = [migrations.RunPython(queue_rebuild, migrations.RunPython.noop)]
