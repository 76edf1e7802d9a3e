from django.apps import AppConfig


class MatchingConfig(AppConfig):
    name = "annotations.matching"

    def ready(self) -> None:
        from annotations.calls.signals import annotations_changed
        from annotations.matching.requests import follow_changes

        annotations_changed.connect(follow_changes)
