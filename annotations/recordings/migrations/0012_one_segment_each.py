from django.db import migrations

CLOCK = "starts_at, start_is_local, start_zone, start_source, drift_s"


class Migration(migrations.Migration):
    """Give each recording one segment, with its start and its stations."""

    dependencies = [("recordings", "0011_segments")]

    operations = [
        migrations.RunSQL(
            [
                f"""
                INSERT INTO recordings_segment
                    (recording_id, start_s, end_s, speed, "precision", log_pods, log_notes, {CLOCK})
                SELECT id, 0, duration_s, 1, CASE WHEN starts_at IS NULL THEN '' ELSE 'second' END, '', '', {CLOCK}
                FROM recordings_recording ORDER BY id
                """,
                """
                UPDATE recordings_channelstation SET segment_id = (
                    SELECT id FROM recordings_segment WHERE recording_id = recordings_channelstation.recording_id
                )
                """,
            ],
            migrations.RunSQL.noop,
        )
    ]
