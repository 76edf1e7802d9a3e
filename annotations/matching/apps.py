from django.apps import AppConfig


class MatchingConfig(AppConfig):
    name = "annotations.matching"

    def ready(self) -> None:
        from annotations.matching.requests import forget_suggestions
        from annotations.recordings.signals import catalog_withdrawn

        catalog_withdrawn.connect(forget_suggestions)
