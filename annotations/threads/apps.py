from django.apps import AppConfig


class ThreadsConfig(AppConfig):
    name = "annotations.threads"

    def ready(self) -> None:
        from annotations.presence.refreshing import encounters_changed
        from annotations.threads.following import follow_encounters

        encounters_changed.connect(follow_encounters)
