"""The terms under which a text is indexed and looked for. They are made here, so that both databases agree.

Beside its own words, a text has those of its recording's name, and a term each for its collection, its block of
recordings and its readers. The index can then pass over what a visitor may not see, however common the word.
"""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain

LONGEST_WORD = 60
SHORTEST_PREFIX, LONGEST_PREFIX = 3, 8
RECORDINGS_PER_BLOCK = 128
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+")
"""Chinese and Japanese have no spaces, so each of their characters is a word."""
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """A text's distinct words, without case or accents.

    >>> words_of("Tête-à-tête: A30's")
    ['tete', 'a', 'a30', 's']
    """
    plain = text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in WORD.findall(plain)))


def _has_prefixes(word: str) -> bool:
    return word.isalpha() and len(word) >= SHORTEST_PREFIX


def matches(wanted: str, word: str) -> bool:
    """Whether a word that is looked for finds another. "boat" finds "boats", but "a3" does not find "a30"."""
    return word.startswith(wanted) if _has_prefixes(wanted) and word.isalpha() else word == wanted


def terms_of(words: Iterable[str]) -> list[str]:
    """The terms for some words. Each beginning is one, since both databases are slow to expand a common prefix.

    >>> terms_of(["boats", "a30"])
    ['boa', 'boat', 'boats', 'a30']
    """
    ends = range(SHORTEST_PREFIX, LONGEST_PREFIX + 1)
    terms = ([word[:end] for end in ends] if _has_prefixes(word) else [word] for word in words)
    return list(dict.fromkeys(chain.from_iterable(terms)))


def in_name(word: str) -> str:
    """The term for a word of a recording's name."""
    return f"_{word}"


def in_collection(collection: int) -> str:
    return f"__c{collection}"


def in_block(recording: int) -> str:
    return f"__b{recording // RECORDINGS_PER_BLOCK}"


def read_by(only_person: int | None) -> str:
    """The term for all who see a recording or, during a blind campaign, for one of them."""
    return "__all" if only_person is None else f"__p{only_person}"


def clauses(wanted: list[str]) -> list[list[str]]:
    """Lists of terms, of each of which a hit has at least one.

    Every word is in its text or in its recording's name, and some word is in its text.
    """
    terms = [terms_of([word])[-1] for word in wanted]
    anywhere = [[term, in_name(term)] for term in terms] if len(terms) > 1 else []
    return [*anywhere, terms]
