"""Dynamic time warping over frames of evidence: all of a reference's call against any stretch of a query.

A path earns each frame's similarity times that frame's weight, on both sides. So a reference loses by what the query
lacks, and also by the query's sound that it leaves unexplained.
"""

from collections.abc import Iterator, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.encoder.levels import Frames
from analysis.matching.features import CODE_STEP, CallFeatures

QUERY_SHARE = np.float32(0.4)
# Taken from the similarity of frames that are matched at half or double speed, and of those that are held.
WARP_PENALTY, HOLD_PENALTY = np.float32(0.01), np.float32(0.15)
LOOSE_FRAMES = 10
# Similarities are made in batches of about this many, which stay in the processor's cache.
BATCH_CELLS = 200_000
# Reference frames and query frames consumed by each kind of step, in the order of `_steps`.
STEPS = ((1, 1), (1, 2), (2, 1), (1, 0))
_NEVER = np.float32(-1e9)


class QueryBank:
    """Queries laid end to end, so that one matrix product compares a reference with them all."""

    def __init__(self, frames: Sequence[Frames], weights: Sequence[Frames]) -> None:
        edges = np.cumsum([0, *map(len, frames)])
        # A blank column on each side of every query keeps paths from running on into the next.
        blanks = np.repeat(edges, 2)[1:-1]
        self.columns = np.ascontiguousarray(np.insert(np.concatenate(frames), blanks, 0, axis=0).T * CODE_STEP)
        self.weights = QUERY_SHARE * np.insert(np.concatenate(weights), blanks, 0)
        self.edges = edges + 2 * np.arange(len(edges))

    @classmethod
    def whole(cls, queries: Sequence[CallFeatures]) -> "QueryBank":
        return cls([query.frames for query in queries], [query.query_weights for query in queries])

    @classmethod
    def of(cls, calls: Sequence[CallFeatures]) -> "QueryBank":
        """Calls with no more of their boxes than a reference could use."""
        kept = [slice(max(call.core.start - LOOSE_FRAMES, 0), call.core.stop + LOOSE_FRAMES) for call in calls]
        pairs = list(zip(calls, kept, strict=True))
        return cls([call.frames[part] for call, part in pairs], [call.query_weights[part] for call, part in pairs])

    def scores(self, references: Sequence[CallFeatures]) -> Frames:
        """The score of each `[reference, query]`. No reference may be empty."""
        scores = np.empty((len(references), len(self.edges) - 1), np.float32)
        rows = np.cumsum([len(reference.reference_weights) for reference in references])
        firsts = np.unique(rows * len(self.weights) // BATCH_CELLS, return_index=True)[1].tolist()
        for first, last in zip(firsts, [*firsts[1:], len(references)], strict=False):
            batch = references[first:last]
            codes = np.concatenate([reference.codes[reference.core] for reference in batch], dtype=np.float32)
            weights = (1 - QUERY_SHARE) * np.concatenate([reference.reference_weights for reference in batch])
            edges = np.append(0, rows[first:last] - (rows[first - 1] if first else 0))
            _best_totals(codes @ self.columns, weights, edges, self.weights, self.edges, scores[first:last])
        return scores


def match_scores(query: CallFeatures, references: Sequence[CallFeatures]) -> Frames:
    """Each reference's score: about 0.2 for unrelated calls, and 1 for a copy."""
    return QueryBank.whole([query]).scores(references)[:, 0]


def best_paths(query: CallFeatures, references: Sequence[CallFeatures]) -> Iterator[NDArray[np.int64]]:
    """For each reference, the `(reference frame, query frame)` cells of its best path."""
    bank = QueryBank.whole([query])
    for reference in references:
        similarity = reference.codes[reference.core].astype(np.float32) @ bank.columns
        cells = _trace(similarity, (1 - QUERY_SHARE) * reference.reference_weights, bank.weights)
        yield np.add(cells, (reference.core.start, 0))


@numba.njit(cache=True, fastmath=True, inline="always")
def _steps(
    totals: Frames, similarity: Frames, row_weights: Frames, column_weights: Frames, row: int, above: int, left: int
) -> tuple[float, float, float, float]:
    """The total on arriving by each of `STEPS` at the cell right of `left`. `totals` has two rows of border."""
    half, column = np.float32(0.5), left + 1
    here, down, across = similarity[row, column], row_weights[row], column_weights[column]
    return (
        totals[row + 1, column] + here * (down + across),
        totals[row + 1, left]
        + (similarity[row, left] - WARP_PENALTY) * (half * down + column_weights[left])
        + (here - WARP_PENALTY) * (half * down + across),
        totals[row, column]
        + (similarity[above, column] - WARP_PENALTY) * (row_weights[above] + half * across)
        + (here - WARP_PENALTY) * (down + half * across),
        totals[row + 1, column + 1] + (here - HOLD_PENALTY) * down,
    )


@numba.njit(cache=True, fastmath=True)
def _totals(similarity: Frames, row_weights: Frames, column_weights: Frames, edges: NDArray[np.int64]) -> Frames:
    """`[row + 2, column + 1]`: the best total of a path that ends at each cell.

    No step stays in its row, so a whole row is worked out in vector lanes.
    """
    rows, columns = similarity.shape
    totals = np.empty((rows + 2, columns + 1), np.float32)
    totals[0], totals[1] = _NEVER, 0
    for row in range(rows):
        above = max(row - 1, 0)
        for left in range(columns - 1):
            even, fast, slow, held = _steps(totals, similarity, row_weights, column_weights, row, above, left)
            totals[row + 2, left + 2] = max(max(even, fast), max(slow, held))
        for edge in edges[:-1]:
            totals[row + 2, edge] = totals[row + 2, edge + 1] = _NEVER
    return totals


@numba.njit(cache=True)
def _best_totals(
    similarity: Frames,
    row_weights: Frames,
    row_edges: NDArray[np.int64],
    column_weights: Frames,
    column_edges: NDArray[np.int64],
    scores: Frames,
) -> None:
    for reference in range(len(row_edges) - 1):
        first, last = row_edges[reference], row_edges[reference + 1]
        ends = _totals(similarity[first:last], row_weights[first:last], column_weights, column_edges)[-1]
        for query in range(len(column_edges) - 1):
            scores[reference, query] = ends[column_edges[query] + 2 : column_edges[query + 1]].max()


@numba.njit(cache=True)
def _trace(similarity: Frames, row_weights: Frames, column_weights: Frames) -> NDArray[np.int64]:
    totals = _totals(similarity, row_weights, column_weights, np.array([0, len(column_weights)]))
    row, column = len(similarity) - 1, int(np.argmax(totals[-1, 2:-1])) + 1
    cells = []
    while row >= 0:
        cells.append((row, column - 1))
        options = _steps(totals, similarity, row_weights, column_weights, row, max(row - 1, 0), column - 1)
        down, across = STEPS[np.argmax(np.array(options))]
        if down + across == 3 and column > across - 1:
            cells.append((row - down + 1, column - across))
        row, column = row - down, column - across
    return np.array(cells[::-1])
