from django.apps import AppConfig


class RecordingsConfig(AppConfig):
    name = "annotations.recordings"

    def ready(self) -> None:
        from annotations.recordings import long_term, signals

        signals.recording_added.connect(long_term.follow_new)
        signals.timeline_changed.connect(long_term.follow_timeline)
