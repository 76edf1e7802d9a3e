from django.apps import AppConfig


class DetectionConfig(AppConfig):
    name = "annotations.detection"

    def ready(self) -> None:
        from annotations.calls.signals import annotations_changed
        from annotations.detection.covering import follow_annotations
        from annotations.detection.requests import follow_catalogs, follow_restore, scan_new
        from annotations.jobs.running import restored
        from annotations.recordings.signals import recording_added

        recording_added.connect(scan_new)
        annotations_changed.connect(follow_annotations)
        annotations_changed.connect(follow_catalogs)
        restored.connect(follow_restore)
