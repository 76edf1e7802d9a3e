from django import template
from django.http import HttpRequest
from django.urls import reverse

from annotations.people.models import level_of
from orchive.manual.topics import topic_for

register = template.Library()


@register.filter
def help_url(request: HttpRequest) -> str:
    """The address that this page's Help opens."""
    contents = reverse("manual")
    return contents if request.path.startswith(contents) else contents + topic_for(request.path, level_of(request.user))
