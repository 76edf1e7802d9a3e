"""Finding the calls that do not belong among those of one type."""

import numpy as np
from numpy.typing import NDArray

NEAREST_REFERENCES = 3


def likeness(calls: NDArray[np.float32], references: NDArray[np.float32]) -> NDArray[np.float32]:
    """How well each call fits in, from unit vectors in rows. No call may also be among the references.

    References say what the type is, but may come from other hydrophones. The other calls share the conditions, and
    half of them are asked, so that a few strays of one kind cannot vouch for each other.
    """
    among_calls = calls @ calls.T
    np.fill_diagonal(among_calls, -np.inf)
    asked = ((among_calls, len(calls) // 2), (calls @ references.T, min(NEAREST_REFERENCES, len(references))))
    views = [np.sort(similarities)[:, -count:].mean(axis=1) for similarities, count in asked if count]
    return np.asarray(np.mean(views, axis=0) if views else np.ones(len(calls)), np.float32)
