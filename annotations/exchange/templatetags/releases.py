from django import template

from annotations.exchange.models import Release
from annotations.exchange.releasing.freeze import BOXED_BY
from annotations.people.models import User

register = template.Library()


@register.simple_tag
def releases_naming(user: User) -> list[Release | None]:
    """The frozen releases that credit a person by name, with None for each that they cannot see."""
    visible = set(Release.objects.visible_to(user).values_list("pk", flat=True))
    return [
        release if release.pk in visible else None
        for release in Release.objects.exclude(sha256="").defer("splits").order_by("pk")
        for credit in release.summary["credits"]
        if credit.startswith(BOXED_BY) and user.username in credit.removeprefix(BOXED_BY).split(", ")
    ]
