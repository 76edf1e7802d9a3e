from django.apps import AppConfig
from django.db.models.signals import post_save


class GameConfig(AppConfig):
    name = "annotations.game"

    def ready(self) -> None:
        from annotations.calls.signals import annotations_changed
        from annotations.detection.models import Proposal
        from annotations.game.following import follow_acceptance, follow_moves

        annotations_changed.connect(follow_moves)
        post_save.connect(follow_acceptance, Proposal)
