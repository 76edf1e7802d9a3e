"""One full-covariance Gaussian for each class, shrunk so that even one exemplar gives a sound one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.subunits.features import FEATURES, Numbers, Values

SIZE = len(FEATURES)
PRIOR_EXEMPLARS = 6
"""How many exemplars of each class the covariance that all have in common counts as."""
USUAL_DEVIATIONS = np.array([0.2, 0.06, 0.03, 0.03, 0.02, 0.4])
"""The usual deviations of the proportional features within a call type.

They count as one exemplar, so no covariance is singular.
"""
ROWS, COLUMNS = np.triu_indices(SIZE + 1)


def products(features: Values) -> Values:
    """Each row's 1, features and their products in pairs. Both a fit and a likelihood are linear in these."""
    extended = np.column_stack([np.ones(len(features)), features])
    return np.asarray(extended[:, ROWS] * extended[:, COLUMNS])


def sums_by_class(rows: Values, classes: Numbers, count: int) -> Values:
    cells = classes[:, None] * rows.shape[1] + np.arange(rows.shape[1])
    return np.bincount(cells.ravel(), rows.ravel(), count * rows.shape[1]).reshape(count, rows.shape[1]).astype(float)


@dataclass(frozen=True, eq=False)
class Gaussians:
    means: Values
    covariances: Values

    @classmethod
    def fit(cls, sums: Values) -> "Gaussians":
        """Fit a Gaussian to each class's summed `products`."""
        moments = np.zeros((len(sums), SIZE + 1, SIZE + 1))
        moments[:, ROWS, COLUMNS] = moments[:, COLUMNS, ROWS] = sums
        counts = np.maximum(moments[:, :1, :1], 1)
        means = moments[:, 0, 1:] / counts[:, 0]
        scatters = moments[:, 1:, 1:] - counts * means[:, :, None] * means[:, None, :]
        common = (scatters.sum(axis=0) + np.diag(USUAL_DEVIATIONS**2)) / ((counts - 1).sum() + 1)
        covariances = (scatters + PRIOR_EXEMPLARS * common) / (counts - 1 + PRIOR_EXEMPLARS)
        # The mean is uncertain too.
        return cls(means, covariances * (1 + 1 / counts))

    def squared_distances(self, rows: Values) -> Values:
        """Mahalanobis distances [class, row] of rows of `products`."""
        return self._quadratic @ rows.T

    def log_likelihoods(self, rows: Values) -> Values:
        """Log-likelihoods [class, row] of rows of `products`."""
        volumes = np.linalg.slogdet(2 * np.pi * self.covariances)[1]
        return np.asarray(-0.5 * (self.squared_distances(rows) + volumes[:, None]))

    @cached_property
    def _quadratic(self) -> Values:
        centring = np.concatenate([-self.means[:, :, None], np.broadcast_to(np.eye(SIZE), self.covariances.shape)], 2)
        forms = centring.transpose(0, 2, 1) @ np.linalg.solve(self.covariances, centring)
        return np.asarray(forms[:, ROWS, COLUMNS] * np.where(ROWS == COLUMNS, 1, 2))
