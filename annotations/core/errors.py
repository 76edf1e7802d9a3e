"""Refusals that the API, the pages and the commands each show in their own way."""


class Refused(Exception):
    """The input cannot be used. The message says why, in words for the person who gave it."""


class Unavailable(Exception):
    """Something that the server needs is out of reach for now, such as an audio folder or free disk space."""


def unexpected(error: Exception) -> str:
    """The words for a fault in the code or a library, which costs one input and never the rest of its batch."""
    return f"an unexpected {type(error).__name__} stopped it: {error}"
