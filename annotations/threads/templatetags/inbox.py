from django import template

from annotations.people.models import User
from annotations.threads.models import Notice

register = template.Library()


@register.filter
def unread(user: User) -> int:
    """How many unread notices a person has. Most people have none, which one look at an index shows."""
    waiting = Notice.objects.filter(person=user, read=False)
    return waiting.inbox_of(user).count() if waiting.exists() else 0
