from django.apps import AppConfig


class DetectionConfig(AppConfig):
    name = "annotations.detection"

    def ready(self) -> None:
        from annotations.detection.requests import scan_new
        from annotations.recordings.signals import recording_added

        recording_added.connect(scan_new)
