from django import template

from annotations.exchange.models import Sample

register = template.Library()


@register.simple_tag
def has_sample() -> bool:
    return Sample.objects.exclude(collection=None).exists()
