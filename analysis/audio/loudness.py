"""How loud a recording is, and the gain that makes it comfortable to hear."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.clip import Samples

MOMENT_S = 0.25
# A call's peaks are about three times its RMS, so this leaves them below the limiter's knee.
_COMFORTABLE_RMS = 0.2
_KNEE = 0.8
_MOST_GAIN = 10_000.0


def loudness(moment_rms: ArrayLike) -> float:
    """The RMS of the loud moments. A knock on the hydrophone is too rare to count, and so is digital silence."""
    levels = np.asarray(moment_rms)
    return float(np.quantile(levels[levels > 0], 0.995)) if levels.any() else 0.0


def comfortable_gain(loud_rms: float) -> float:
    return min(_COMFORTABLE_RMS / loud_rms, _MOST_GAIN) if loud_rms else 1.0


def limit_softly(samples: Samples) -> Samples:
    """Bend whatever passes the knee so that it never reaches full scale, in place."""
    loud = np.flatnonzero(np.abs(samples) > _KNEE)
    peaks = samples[loud]
    samples[loud] = np.copysign(_KNEE + (1 - _KNEE) * np.tanh((np.abs(peaks) - _KNEE) / (1 - _KNEE)), peaks)
    return samples
