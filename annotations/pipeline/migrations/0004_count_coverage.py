from django.db import migrations

from annotations.pipeline.migrations._rebuild import queue_rebuild


class Migration(migrations.Migration):
    dependencies = [("pipeline", "0003_learn_from_answers"), ("recordings", "0018_coverage_days")]

    operations = [migrations.RunPython(queue_rebuild, migrations.RunPython.noop)]
