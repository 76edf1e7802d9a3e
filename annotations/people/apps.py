from django.apps import AppConfig
from django.db.models.signals import post_migrate


def add_groups(app_config: AppConfig, **kwargs: object) -> None:
    from django.contrib.auth.management import create_permissions

    from annotations.people.models import create_groups

    create_permissions(app_config, verbosity=0)
    create_groups()


class PeopleConfig(AppConfig):
    name = "annotations.people"

    def ready(self) -> None:
        post_migrate.connect(add_groups, sender=self)
