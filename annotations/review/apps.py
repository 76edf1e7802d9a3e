from django.apps import AppConfig
from django.db.models.signals import post_save


class ReviewConfig(AppConfig):
    name = "annotations.review"

    def ready(self) -> None:
        from annotations.calls.signals import annotations_changed
        from annotations.game.models import Puzzle
        from annotations.jobs.running import restored
        from annotations.review.refreshing import follow_annotations, follow_puzzle, request_rebuild

        annotations_changed.connect(follow_annotations)
        post_save.connect(follow_puzzle, Puzzle)
        restored.connect(request_rebuild)
