"""Text on its way into and out of a spreadsheet's cell."""

import re
from pathlib import PureWindowsPath

FORMULA = re.compile(r"'*[=+\-@\t\r]")
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)+")
PATH = re.compile(r"([a-z]:[\\/]|\\\\\w|~?/[^/\s][^/]*/)[^\n]*", re.IGNORECASE)
NO_VALUE = {"", "-", "–", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--"}
"""The ways in which people, R, Excel, pandas and Praat write a missing value, in lower case."""


def without_addresses(text: str) -> str:
    return ADDRESS.sub("[address removed]", text) if "@" in text else text


def escaped(text: str) -> str:
    """Text that no spreadsheet takes for a formula, without e-mail addresses.

    >>> escaped("=1+1"), escaped("-3.5"), escaped("ask ann@example.org")
    ("'=1+1", '-3.5', 'ask [address removed]')
    """
    text = without_addresses(text)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def without_folders(text: str) -> str:
    r"""A file's name in place of a path that holds it.

    >>> without_folders(r"E:\Oct\a.wav"), without_folders("/home/ann/a.wav"), without_folders("orca/rub")
    ('a.wav', 'a.wav', 'orca/rub')
    """
    return PureWindowsPath(text).name if PATH.fullmatch(text) else text
