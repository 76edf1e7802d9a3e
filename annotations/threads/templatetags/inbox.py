from django import template
from django.db.models import QuerySet

from annotations.core.prepared import prepared
from annotations.people.models import User
from annotations.threads.models import Notice

register = template.Library()


@register.filter
def unread(user: User) -> int:
    """How many unread notices a person has. Most people have none, which one look at an index shows."""
    return len(_unread_ids(user)) if _any_unread(user) else 0


@prepared
def _any_unread(user: User) -> QuerySet[Notice, int]:
    return Notice.objects.filter(person=user, read=False).values_list("pk", flat=True)[:1]


@prepared
def _unread_ids(user: User) -> QuerySet[Notice, int]:
    return Notice.objects.filter(read=False).inbox_of(user).values_list("pk", flat=True)
