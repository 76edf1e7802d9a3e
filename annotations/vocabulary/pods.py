"""Reading which pods a text names. Every form, filter, file and API call that takes pods reads them here."""

import re
from functools import lru_cache
from typing import Any

from django import forms

from annotations.core.cells import NO_VALUE
from annotations.core.errors import Refused
from annotations.vocabulary.species import ECOTYPES

LONGEST_POD_NAME = 20
MOST_PODS = 30
POD = r"[a-z]{1,2}\d{0,3}|[a-z]{1,2}\d{1,3}[a-z]\d?"
"""The usual codes: J, AB, A30 or T049A1. A pod may have any other one word for its name."""
NO_POD = NO_VALUE | {"unknown", "unk", "unidentified"}
DOUBT_WORD = re.compile(
    r"\b(or|not?|maybe|perhaps|either|poss(ibl[ey])?|prob(abl[ey])?|(un)?(likely|sure|certain|clear)|tbd)\b",
    re.IGNORECASE,
)
_NOT_PODS = (*ECOTYPES.values(), r"bigg['’]?s?|(southern|northern)s?|residents?|orcas?|killer whales?|kws?")
_POPULATION = re.compile(rf"\(?\b({'|'.join(_NOT_PODS)})\b\)?", re.IGNORECASE)


@lru_cache(1000)
def read_pods(text: str) -> tuple[str, ...] | None:
    """The pods that a text plainly names, or None if it is in doubt, is prose, or names only an ecotype.

    >>> [read_pods(text) for text in ("J pod and k", "n/a", "A30-pod, A4s", "J-K", "Bigg's t49a")]
    [('J', 'K'), (), ('A30', 'A4'), ('J', 'K'), ('T49A',)]
    >>> read_pods("J or K"), read_pods("L?"), read_pods("not sure"), read_pods("too far away"), read_pods("transients")
    (None, None, None, None, None)
    """
    text, populations = _POPULATION.subn(" ", text)
    text = re.sub(r"#?\bN/A\b|-?\b(pods?|matrilines?)\b|(?<=\b[a-z])pod\b", " ", text, flags=re.IGNORECASE)
    text = re.sub(r"\b([A-Z]\d{0,3}|[a-z]\d{1,3})['’]?s\b", r"\1", text)
    pods = []
    for part in re.split(r"[,;/+&|]|\band\b|(?<=\b[a-z])-(?=[a-z]\b)", text, flags=re.IGNORECASE):
        words = [word.rstrip(".") for word in part.split() if word.lower() not in NO_POD]
        for word in words:
            is_name = len(words) == 1 or word.isupper() or re.fullmatch(POD, word, re.IGNORECASE)
            if DOUBT_WORD.search(word) or not is_name or not re.fullmatch(r"\w[\w'’.-]*", word):
                return None
            pods.append(word.upper())
    return tuple(dict.fromkeys(pods)) if pods or not populations else None


def parse_pods(text: str) -> tuple[str, ...]:
    """The pods that a text plainly names. Any other text is refused, with the reason."""
    if (names := read_pods(text)) is None:
        if _POPULATION.search(text) and not _POPULATION.sub("", text).strip(" ,"):
            raise Refused(f"“{text}” is an ecotype or a species, not a pod.")
        raise Refused(f"“{text}” names no pod for sure. Give pods such as J, K or A30, and put doubts in a note.")
    if len(names) > MOST_PODS or any(len(name) > LONGEST_POD_NAME for name in names):
        raise Refused(f"Give up to {MOST_PODS} pods of up to {LONGEST_POD_NAME} characters.")
    return names


def pod_to_find(text: str) -> str:
    """The name that a filter looks for.

    >>> pod_to_find("j pod"), pod_to_find("l?")
    ('J', 'L?')
    """
    names = read_pods(text) or ()
    return names[0] if len(names) == 1 else text.strip().upper()


class PodsField(forms.CharField):
    """Cleans to the names of the pods that were typed."""

    def clean(self, value: Any) -> tuple[str, ...]:
        try:
            return parse_pods(super().clean(value))
        except Refused as error:
            raise forms.ValidationError(str(error)) from error
