"""Publishing a collection, and warning of the releases that are hidden when one becomes private."""

from collections.abc import Iterable

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from annotations.core.errors import Refused
from annotations.people.models import User
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Catalog


def check_publishable(collection: Collection, catalogs: Iterable[Catalog]) -> None:
    """Refuse a collection that, with these catalogs chosen, would show a private catalog's types."""
    chosen = [catalog for catalog in catalogs if catalog.private]
    for catalog in chosen or Recording.objects.filter(collection=collection).private_catalogs():
        raise Refused(f"A public collection would show the private catalog {catalog}. Publish that first.")


@transaction.atomic
def publish(collection: Collection) -> None:
    """Let everybody see and hear a collection."""
    Collection.objects.select_for_update().get(pk=collection.pk)
    check_publishable(collection, collection.catalogs.all())
    collection.private = False
    collection.save(update_fields=["private"])


def hidden_releases_warning(recordings: QuerySet[Recording], user: User) -> str:
    """What to tell somebody before these recordings go into a private collection, or nothing if no release holds any.

    A release is shown only to those who may hear all of its sound.
    """
    releases = apps.get_model("exchange", "Release").objects.visible_to(user).filter(withdrawn_at=None)
    names = sorted(set(releases.filter(recordings__in=recordings).values_list("name", flat=True)))
    if not names:
        return ""
    return (
        f"This hides the release{pluralize(names)} {', '.join(names)} from everybody but the collection's members and "
        "the admins, and links that cite it stop working for others."
    )
