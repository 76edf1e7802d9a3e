"""The words for what is wrong with a file that could still be read."""

UNFINISHED = "The file's header was never finished. All the audio that the file holds was recovered."
CUT_OFF = "The file is cut off before its end."


def cut_off(held_s: float, declared_s: float) -> str:
    """The words for a file that is shorter than its header declares.

    >>> cut_off(12.34, 60)
    'The file is cut off: it holds 12.3 s of the 60.0 s that its header declares.'
    """
    return f"The file is cut off: it holds {held_s:,.1f} s of the {declared_s:,.1f} s that its header declares."


def corrupt(lost_s: float, first_s: float) -> str:
    return f"The file is corrupt, first at {first_s:,.1f} s. Silence stands in for about {lost_s:,.2f} s that is lost."
