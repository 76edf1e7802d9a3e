"""The site: its settings, its URLs, its Celery app and the commands that run it."""
