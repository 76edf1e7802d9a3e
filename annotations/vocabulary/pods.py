"""The many ways to type which pods were heard."""

import re
from functools import lru_cache

from annotations.core.cells import NO_VALUE

POD = r"[a-z]{1,2}\d{0,3}"
NO_POD = NO_VALUE | {"unknown", "unk", "unidentified"}
DOUBT = re.compile(
    r"\?|\b(or|not?|maybe|perhaps|either|poss(ibl[ey])?|prob(abl[ey])?|(un)?(likely|sure|certain|clear)|tbd)\b",
    re.IGNORECASE,
)


@lru_cache(1000)
def read_pods(text: str) -> tuple[str, ...] | None:
    """The pods that a text plainly names, or None if it is in doubt or is prose.

    >>> read_pods("J pod and k"), read_pods("n/a"), read_pods("A30-pod, A4s"), read_pods("J-K"), read_pods("Offshore")
    (('J', 'K'), (), ('A30', 'A4'), ('J', 'K'), ('OFFSHORE',))
    >>> read_pods("J or K"), read_pods("L?"), read_pods("not sure"), read_pods("too far away")
    (None, None, None, None)
    """
    text = re.sub(r"#?\bN/A\b|-?\b(pods?|matrilines?)\b", " ", text, flags=re.IGNORECASE)
    text = re.sub(r"\b([A-Z]\d{0,3})['’]?s\b", r"\1", text)
    pods = []
    for part in re.split(r"[,;/+&|]|\band\b|(?<=\b[a-z])-(?=[a-z]\b)", text, flags=re.IGNORECASE):
        words = [word.rstrip(".") for word in part.split() if word.lower() not in NO_POD]
        for word in words:
            is_name = len(words) == 1 or word.isupper() or re.fullmatch(POD, word, re.IGNORECASE)
            if DOUBT.search(word) or not is_name or not re.fullmatch(r"\w[\w'’.-]*", word):
                return None
            pods.append(word.upper())
    return tuple(pods)
