"""The terms under which a text is indexed and looked for. They are made here, so that both databases agree.

Beside its own words, a text has those of its recording's name, and one term for its audience. The index can then
pass over what a visitor may not see, however common the word.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_WORD = 60
SHORTEST_PREFIX = 3
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+")
"""Chinese and Japanese have no spaces, so each of their characters is a word."""
_ACCENT = re.compile("[\u0300-\u036f]")


class Term(NamedTuple):
    text: str
    is_prefix: bool = False

    def matches(self, word: str) -> bool:
        return word.startswith(self.text) if self.is_prefix else word == self.text


def words_of(text: str) -> list[str]:
    """A text's distinct words, without case or accents.

    >>> words_of("Tête-à-tête: A30's")
    ['tete', 'a', 'a30', 's']
    """
    plain = text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in WORD.findall(plain)))


def terms_of(query: str) -> list[Term]:
    """What to look for. "boat" also finds "boats", but "A3" does not find "A30"."""
    return [Term(word, word.isalpha() and len(word) >= SHORTEST_PREFIX) for word in words_of(query)]


def in_name(word: str) -> str:
    """The term for a word of a recording's name."""
    return f"_{word}"


def audience(collection: int, only_person: int | None = None) -> str:
    """The term for those who see a collection or, during a blind campaign, for one of them."""
    return f"__{collection}" if only_person is None else f"__{collection}_{only_person}"


def clauses(terms: list[Term], audiences: Iterable[str]) -> list[list[Term]]:
    """Lists of terms, of each of which a hit has at least one.

    Every word is in its text or in its recording's name, and some word is in its text.
    """
    anywhere = [[term, term._replace(text=in_name(term.text))] for term in terms] if len(terms) > 1 else []
    return [*anywhere, terms, [Term(each) for each in audiences]]
