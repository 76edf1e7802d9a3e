"""The Celery app, the same on the embedded broker and on Redis."""

from celery import Celery

app = Celery("orchive")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
