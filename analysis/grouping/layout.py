"""A map of grouped calls. Each group is a disc, near those that sound like it, with its most typical calls inmost."""

import numpy as np
from numpy.typing import NDArray

from analysis.grouping.likeness import Numbers, Scores

# Between discs, as a share of the radius that all calls would fill.
GAP = 0.04
STEPS, PULL = 300, 0.02
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def lay_out(vectors: NDArray[np.float32], groups: Numbers, typicality: Scores) -> Scores:
    """Each call's place on the map: `[call, (x, y)]`, from 0 to 1. Calls of no group share a disc."""
    points = np.zeros((len(groups), 2))
    if not len(groups):
        return points
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    radii = np.sqrt([len(own) / len(groups) for own in members])
    centres = _packed(_plane(np.array([vectors[own].mean(axis=0) for own in members])), radii + GAP / 2)
    for own, centre, radius in zip(members, centres, radii, strict=True):
        # A sunflower's spiral gives every call the same room, so that none hides another.
        turns = np.arange(len(own))
        offsets = radius * np.sqrt(turns / len(own)) * np.exp(1j * GOLDEN_ANGLE * turns)
        points[own[np.argsort(-typicality[own], kind="stable")]] = centre + np.c_[offsets.real, offsets.imag]
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(0.5 + points / max(2 * np.abs(points).max(), 1e-9))


def _plane(vectors: NDArray[np.float32]) -> Scores:
    """The two directions in which the vectors differ most, at a scale that leaves room between the discs."""
    centred = vectors - vectors.mean(axis=0)
    plane = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]
    turns = GOLDEN_ANGLE * np.arange(len(vectors))
    return np.asarray(plane / (plane.std() + 1e-9) + 1e-3 * np.c_[np.cos(turns), np.sin(turns)])


def _packed(centres: Scores, radii: Scores) -> Scores:
    """Draw the discs together, less and less, while those that overlap push each other apart."""
    reach = (radii[:, None] + radii) * ~np.eye(len(radii), dtype=bool)
    yielding = radii**2 / (radii[:, None] ** 2 + radii**2)
    for step in range(STEPS):
        centres = centres * (1 - PULL * max(1 - 1.5 * step / STEPS, 0))
        offsets = centres[:, None] - centres
        distances = np.hypot(offsets[..., 0], offsets[..., 1]) + 1e-9
        centres += (offsets * (yielding * np.maximum(reach - distances, 0) / distances)[..., None]).sum(axis=1)
    return centres
