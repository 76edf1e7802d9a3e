from django import template
from django.db.models import QuerySet

from annotations.core.prepared import prepared
from annotations.people.models import User
from annotations.threads.models import Notice

register = template.Library()


@register.filter
def unread(user: User) -> int:
    """How many unread notices a person has."""
    return len(_unread_ids(user))


@prepared
def _unread_ids(user: User) -> QuerySet[Notice, int]:
    return Notice.objects.filter(read=False).inbox_of(user).values_list("pk", flat=True)
