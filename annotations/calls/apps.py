from django.apps import AppConfig


class CallsConfig(AppConfig):
    name = "annotations.calls"

    def ready(self) -> None:
        from annotations.calls import seams
        from annotations.recordings import signals

        signals.recording_added.connect(seams.follow_new)
        signals.timeline_changed.connect(seams.rekey_crossing_calls)
