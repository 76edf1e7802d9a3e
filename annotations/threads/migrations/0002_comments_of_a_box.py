import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0010_drop_pinned"),
        ("threads", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="comment",
            name="box",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comments",
                to="calls.box",
            ),
        ),
    ]
