from django.apps import AppConfig
from django.db.models.signals import post_migrate


def add_general_classes(**kwargs: object) -> None:
    from annotations.vocabulary.models import GENERAL_CLASSES, Alias, Label

    for name in GENERAL_CLASSES:
        Label.objects.get_or_create(catalog=None, name=name)
    Alias.objects.get_or_create(label=Label.objects.get(catalog=None, name="orca call"), name="orca")


class VocabularyConfig(AppConfig):
    name = "annotations.vocabulary"

    def ready(self) -> None:
        post_migrate.connect(add_general_classes, sender=self)
