"""Finding texts. The index only says where to look: each hit is read from its own row, through `visible_to`.

So what is deleted, reworded or hidden is gone at once, and what is new is found once the pipeline has run.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from annotations.people.models import Visitor
from annotations.recordings.models import Collection, Recording
from annotations.text_search.full_text import IndexMatch, matching
from annotations.text_search.indexing import name_words
from annotations.text_search.sources import SOURCES, Source
from annotations.text_search.terms import WORD, clauses, in_block, in_collection, matches, read_by, words_of

MOST_HITS = 200
MOST_CANDIDATES = 3 * MOST_HITS
"""The others stand in for those that have been hidden since the pipeline last ran."""
SCOPES_AT_ONCE = 6
"""PostgreSQL tests every term of a query on every candidate, so a long list of them is slow."""
LETTERS_BEFORE, LETTERS_SHOWN = 60, 240


class Fragment(NamedTuple):
    text: str
    is_match: bool = False


@dataclass(frozen=True)
class Hit:
    source: Source
    row: Any
    wanted: list[str]

    @property
    def recording(self) -> Recording:
        return self.row.recording  # type: ignore[no-any-return]

    @property
    def at_s(self) -> float | None:
        return self.source.at_s(self.row)

    @property
    def url(self) -> str:
        return self.source.url(self.row)

    @property
    def still_matches(self) -> bool:
        own = words_of(self.source.text(self.row))
        missing = [each for each in self.wanted if not any(matches(each, word) for word in own)]
        in_name = all(any(matches(each, word) for word in name_words(self.recording)) for each in missing)
        return in_name and len(missing) < len(self.wanted)

    @property
    def excerpt(self) -> list[Fragment]:
        """The text round its first match, cut where the matches start and end."""
        text = self.source.text(self.row)
        spans = [found.span() for found in WORD.finditer(text) if self._is_wanted(found[0])]
        at = text.rfind(" ", 0, max(spans[0][0] - LETTERS_BEFORE, 0)) + 1 if spans else 0
        last, pieces = max(at + LETTERS_SHOWN, spans[0][1] if spans else 0), [Fragment("…" * (at > 0))]
        for start, end in spans:
            if end <= last:
                pieces += [Fragment(text[at:start]), Fragment(text[start:end], is_match=True)]
                at = end
        return [*pieces, Fragment(text[at:last] + "…" * (last < len(text)))]

    def _is_wanted(self, word: str) -> bool:
        return any(matches(wanted, each) for each in words_of(word) for wanted in self.wanted)


class Found(NamedTuple):
    hits: list[Hit]
    """In the order of their recordings, and then of time."""
    has_more: bool = False


def find_texts(
    query: str, visitor: Visitor, collections: Sequence[Collection], within: Sequence[int] | None = None
) -> Found:
    """Up to `MOST_HITS` texts in some collections with all of a query's words. `within` names the only recordings."""
    wanted = words_of(query)
    if not wanted or not collections or within == []:
        return Found([])
    ids = None if within is None else set(within)

    def read(candidates: Sequence[IndexMatch]) -> Iterator[Hit]:
        chosen = [each for each in candidates if ids is None or each.recording in ids]
        for first in range(0, len(chosen), MOST_HITS + 1):
            yield from _read(chosen[first : first + MOST_HITS + 1], wanted, visitor, collections)

    # Most words are rare enough to be read wherever they are. Only common ones can crowd out what the visitor sees.
    anywhere = matching(clauses(wanted), None, MOST_CANDIDATES)
    hits = list(islice(read(anywhere), MOST_HITS + 1))
    if len(anywhere) == MOST_CANDIDATES and len(hits) <= MOST_HITS:
        readers = [read_by(each) for each in {None, visitor.pk}]
        scopes = _scopes(collections, within)
        found = (matching([*clauses(wanted), readers, terms], some, MOST_CANDIDATES) for terms, some in scopes)
        hits = list(islice(chain.from_iterable(map(read, found)), MOST_HITS + 1))
    in_order = sorted(hits[:MOST_HITS], key=lambda hit: (hit.recording.place, hit.recording.pk, hit.at_s or 0))
    return Found(in_order, len(hits) > MOST_HITS)


def _scopes(
    collections: Sequence[Collection], within: Sequence[int] | None
) -> Iterator[tuple[list[str], list[int] | None]]:
    """Where to look, a part at a time: the terms of some collections, or of blocks with their chosen recordings."""
    chosen = defaultdict(list)
    for pk in sorted(within or ()):
        chosen[in_block(pk)].append(pk)
    terms = list(chosen) or [in_collection(each.pk) for each in collections]
    for first in range(0, len(terms), SCOPES_AT_ONCE):
        some = terms[first : first + SCOPES_AT_ONCE]
        yield some, [pk for term in some for pk in chosen[term]] if within else None


def _read(
    candidates: Sequence[IndexMatch], wanted: list[str], visitor: Visitor, collections: Sequence[Collection]
) -> list[Hit]:
    ids = defaultdict(list)
    for each in candidates:
        ids[each.kind].append(each.source)
    hits = []
    for kind, pks in ids.items():
        source = SOURCES[kind]
        rows = source.visible_to(visitor).filter(
            pk__in=pks, recording__deleted=False, recording__collection__in=collections
        )
        hits += [Hit(source, row, wanted) for row in rows.select_related("recording", *source.related).order_by("pk")]
    return [hit for hit in hits if hit.still_matches]
