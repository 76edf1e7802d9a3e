from django.apps import AppConfig


class PagesConfig(AppConfig):
    name = "annotations.pages"

    def ready(self) -> None:
        from annotations.calls.signals import annotations_changed, stretches_changed
        from annotations.jobs.running import restored
        from annotations.pages.tallying import follow_annotations, follow_stretches, rebuild_tallies

        annotations_changed.connect(follow_annotations)
        stretches_changed.connect(follow_stretches)
        restored.connect(rebuild_tallies)
