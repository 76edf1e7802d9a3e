"""The many ways to type one label."""

import re
import unicodedata


def name_key(name: str) -> str:
    """What all spellings of a name share, whatever their letter case and spacing.

    >>> name_key("Île  Nord ") == name_key("île nord")
    True
    """
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def label_key(text: str) -> str:
    """What all spellings of a label share. Keys also sort as a catalog does, with N2 before N10.

    >>> label_key("n4") == label_key("N04") == label_key(" N 4")
    True
    >>> label_key("N9.2") == label_key("N92")
    False
    >>> label_key("N2") < label_key("N10")
    True
    """
    parts = re.findall(r"\d+|[^\W\d_]+", text.casefold())
    return "".join(f"{int(part):04d}" if part.isdecimal() else part for part in parts)
