"""Simulated measures of calls, which are far more alike within an encounter than between encounters."""

from collections.abc import Iterable, Sequence

import numpy as np

from analysis.dialects.differences import Sample

MEASURES = 8


def simulated(
    rng: np.random.Generator,
    sizes: Sequence[int] = (6, 6),
    shift: float = 0,
    mixed: int = 0,
    spreads: Sequence[float] = (1, 1, 1),
) -> Sample:
    """Groups with `sizes` encounters, and `mixed` more that hold two. `shift` parts them in the first measure."""
    held = [[group] for group, size in enumerate(sizes) for _ in range(size)] + [[0, 1]] * mixed
    rows = []
    for encounter, groups in enumerate(held):
        habit = rng.normal(size=MEASURES) + rng.normal()
        for group in groups:
            for _ in range(rng.integers(1, 12)):
                values = spreads[group] * habit + rng.normal(0, 0.2, MEASURES)
                values[0] += shift * group
                values[-1] = np.nan if habit[1] > 0.5 else values[-1]
                rows.append((values, group, encounter))
    return Sample.of_calls(*map(np.array, zip(*rows, strict=True)))


def any_found(p_values: Iterable[float | None]) -> bool:
    return any(p is not None and p <= 0.05 for p in p_values)
