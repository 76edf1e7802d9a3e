"""The six numbers that describe a stretch of contour."""

from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.intp]

FEATURES = ("duration_s", "mean_hz", "slope_hz", "curvature_hz", "cubic_hz", "rms_error_hz")
# The fit is made at evenly spaced times, so it bridges gaps and does not depend on the frame step.
PLACES = np.linspace(0, 1, 100)
BASIS = legendre.legvander(2 * PLACES - 1, 3)
PROJECTION = np.linalg.pinv(BASIS)
LEAST_DURATION_S = 0.01
LEAST_ERROR = 0.003
"""The least error of fit, as a share of the frequency. Smaller ones tell of the tracing, and not of the call."""


def polynomial_fit(times_s: Values, hz: Values) -> tuple[Values, Values]:
    """The first four Legendre coefficients, and the contour's departure from them at each of PLACES."""
    even_hz = np.interp(times_s[0] + PLACES * (times_s[-1] - times_s[0]), times_s, hz)
    coefficients = PROJECTION @ even_hz
    return coefficients, even_hz - BASIS @ coefficients


def legendre_features(times_s: Values, hz: Values) -> Values:
    """The values that FEATURES names.

    >>> legendre_features(np.array([1.0, 1.5]), np.array([600.0, 1000.0])).round(3) + 0
    array([5.e-01, 8.e+02, 2.e+02, 0.e+00, 0.e+00, 0.e+00])
    """
    coefficients, departure_hz = polynomial_fit(times_s, hz)
    return np.array([times_s[-1] - times_s[0], *coefficients, np.sqrt(np.mean(departure_hz**2))])


def proportional(features: Values) -> Values:
    """Rows of features as logarithms and shares of the mean frequency: whales vary by proportion, not by hertz."""
    duration_s, mean_hz, *shape_hz, error_hz = features.T
    return np.column_stack(
        [
            np.log(duration_s + LEAST_DURATION_S),
            np.log(mean_hz),
            *(coefficient / mean_hz for coefficient in shape_hz),
            np.log(error_hz / mean_hz + LEAST_ERROR),
        ]
    )
