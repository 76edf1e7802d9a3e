from django import template

register = template.Library()

OPENED_S = 20


@register.filter
def spoken_length(duration_s: float) -> str:
    """A length of time in seconds, minutes or hours, whichever reads best.

    >>> [spoken_length(seconds).split() for seconds in (11.71, 2700, 72_000_000)]
    [['11.7', 's'], ['45.0', 'min'], ['20,000.0', 'h']]
    """
    size, unit = (1, "s") if duration_s < 120 else (60, "min") if duration_s < 7200 else (3600, "h")
    return f"{duration_s / size:,.1f}\N{NO-BREAK SPACE}{unit}"


@register.filter
def offset(seconds: float, decimals: int = 0) -> str:
    """A time from a file's start, as a tape's log writes it. It is rounded down, so that it is never past the moment.

    >>> offset(870.9), offset(3725.26, 1), offset(1.1, 1)
    ('14:30', '1:02:05.2', '0:01.1')
    """
    whole, fraction = divmod(int(round(max(seconds, 0) * 10**decimals, 6)), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    clock = f"{hours}:{minutes:02}:{whole % 60:02}" if hours else f"{minutes}:{whole % 60:02}"
    return f"{clock}.{fraction:0{decimals}}" if decimals else clock


@register.filter
def view_from(seconds: float) -> str:
    """The query string that opens the annotator at a moment."""
    return f"start={round(seconds, 3)}&end={round(seconds + OPENED_S, 3)}"
