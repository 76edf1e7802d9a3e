from django import template
from django.template import Context

from annotations.recordings import changes

register = template.Library()


@register.simple_tag(takes_context=True)
def is_counting(context: Context) -> bool:
    """Whether some of the figures that the visitor sees are still being counted."""
    return changes.is_counting(context["user"])
