from django import template

register = template.Library()


@register.filter
def spoken_length(duration_s: float) -> str:
    """A length of time in seconds, minutes or hours, whichever reads best.

    >>> [spoken_length(seconds).split() for seconds in (11.71, 2700, 72_000_000)]
    [['11.7', 's'], ['45.0', 'min'], ['20,000.0', 'h']]
    """
    size, unit = (1, "s") if duration_s < 120 else (60, "min") if duration_s < 7200 else (3600, "h")
    return f"{duration_s / size:,.1f}\N{NO-BREAK SPACE}{unit}"
