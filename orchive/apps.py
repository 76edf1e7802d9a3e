from django.apps import AppConfig


class OrchiveConfig(AppConfig):
    name = "orchive"

    def ready(self) -> None:
        # Importing the Celery app makes it the one that jobs are sent through.
        from orchive import celery  # noqa: F401
