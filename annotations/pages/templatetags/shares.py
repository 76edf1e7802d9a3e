from django import template

register = template.Library()


@register.filter
def share_of(part: float, whole: float) -> str:
    """A part of a whole as a percentage. Only nothing reads as 0%, and only everything as 100%.

    >>> [share_of(part, 10_000) for part in (0, 1, 250, 4260, 9999, 10_000)]
    ['0%', '<0.1%', '2.5%', '43%', '>99%', '100%']
    """
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1:
        return "<0.1%"
    if 99 < round(percent, 9) < 100:
        return ">99%"
    return f"{percent:.1f}%" if 0 < percent < 10 else f"{percent:.0f}%"
