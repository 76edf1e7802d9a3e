from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calls", "0009_pins")]

    operations = [migrations.RemoveField("box", "pinned")]
