from django.apps import AppConfig
from django.db.models.signals import post_migrate


def add_general_classes(**kwargs: object) -> None:
    from annotations.vocabulary.models import Alias, Label
    from annotations.vocabulary.species import GENERAL_CLASSES

    for name, species in GENERAL_CLASSES.items():
        Label.objects.get_or_create(catalog=None, name=name, defaults={"species": species})
    Alias.objects.get_or_create(label=Label.objects.get(catalog=None, name="orca call"), name="orca")


class VocabularyConfig(AppConfig):
    name = "annotations.vocabulary"

    def ready(self) -> None:
        post_migrate.connect(add_general_classes, sender=self)
