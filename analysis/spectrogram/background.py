"""The steady noise of one channel, against which all its pictures are drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from analysis.spectrogram.spectra import AVERAGED_FRAMES, SILENCE_DB, noise_db

# Below the median, because calls may fill most of a crowded recording or a tight clip.
_QUIET_QUANTILE = 0.3
# Wide enough to bridge a harmonic, or one that wavers.
_SMOOTHED_BINS = 21
# A tone that outlasts any call is hum, and is dimmed. A strong one still shows.
_LONGEST_CALL_S = 10
_MOST_HUM_REMOVED_DB = 9
# Flattening must not raise a band that is empty, as after upsampling, or the rounding noise under a clean tone.
_DEEPEST_BELOW_TYPICAL_DB = 24
_DEEPEST_BELOW_LOUDEST_DB = 75
_RUMBLE_BINS = 4


@dataclass(frozen=True, eq=False)
class Background:
    spectrum_db: NDArray[np.float32]
    """Mean power per hertz, at even steps from 0 Hz to half the rate."""
    typical_db: float
    """One level for the whole of the default view."""
    loud_db: float
    """How far the loud parts of the default view stand above the spectrum."""

    def at(self, fractions: NDArray[np.float64], *, flatten: bool) -> NDArray[np.float32]:
        """What to subtract at each fraction of half the rate."""
        if not flatten:
            return np.full(len(fractions), self.typical_db, np.float32)
        return np.interp(fractions, np.linspace(0, 1, len(self.spectrum_db)), self.spectrum_db).astype(np.float32)


def estimate_background(spectra_db: NDArray[np.float32], shown_bins: int, duration_s: float) -> Background:
    """The background of some averaged spectra, in rows, taken evenly throughout a recording."""
    sounding = spectra_db[spectra_db.max(axis=1) > SILENCE_DB + 1]
    if not len(sounding):
        return Background(np.zeros(spectra_db.shape[1], np.float32), 0.0, 0.0)
    quiet = np.quantile(sounding, _QUIET_QUANTILE, axis=0) - noise_db(AVERAGED_FRAMES, 1, _QUIET_QUANTILE)
    spectrum = _smoothed(quiet)
    if duration_s > _LONGEST_CALL_S:
        spectrum = np.minimum(quiet, spectrum + _MOST_HUM_REMOVED_DB)

    loudest = np.quantile(sounding[:, _RUMBLE_BINS:].max(axis=1), 0.98)
    spectrum = np.maximum(spectrum, loudest - _DEEPEST_BELOW_LOUDEST_DB)
    shown = spectrum[:shown_bins]
    typical = np.median(shown[shown >= np.quantile(shown, 0.8) - _DEEPEST_BELOW_TYPICAL_DB])
    spectrum = np.maximum(spectrum, typical - _DEEPEST_BELOW_TYPICAL_DB)
    loud = np.quantile((sounding - spectrum)[:, _RUMBLE_BINS:shown_bins], 0.998)
    return Background(spectrum.astype(np.float32), float(typical), float(loud))


def _smoothed(spectrum: NDArray[np.float64]) -> NDArray[np.float64]:
    """A running median, which follows slopes and edges but not narrow peaks."""
    padded = np.pad(spectrum, _SMOOTHED_BINS // 2, mode="edge")
    medians = np.median(sliding_window_view(padded, _SMOOTHED_BINS), axis=1)
    return np.convolve(np.pad(medians, 2, mode="edge"), np.array([1, 2, 3, 2, 1]) / 9, mode="valid")
