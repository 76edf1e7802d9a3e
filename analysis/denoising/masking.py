"""The simultaneous masking threshold of the FFT ear model in ITU-R BS.1387 (PEAQ, basic version).

The outer ear's weighting is left out: it models a human listener, and would discard a high voice's harmonics.
"""

import numpy as np

from analysis.denoising.frames import Grid

LOWEST_HZ = 80
BAND_BARK = 0.25
LOWER_SLOPE_DB_PER_BARK = 27
ADDITION_EXPONENT = 0.4
"""The power of their energies by which maskers add up."""
REACH_BARK = 6
"""How far masking is followed upwards. Even at 70 dB it has fallen by 60 dB there."""


def masking_threshold(power: Grid, bin_hz: Grid) -> Grid:
    """The power in each cell under which the rest of its frame would hide a sound. A power of 1 is 0 dB SPL."""
    bark = 7 * np.arcsinh(bin_hz / 650)
    lowest_bark = 7 * np.arcsinh(LOWEST_HZ / 650)
    band_of_bin = np.maximum((bark - lowest_bark) / BAND_BARK, 0).astype(int)
    band = np.arange(band_of_bin[-1] + 1)
    centre_hz = 650 * np.sinh((lowest_bark + (band + 0.5) * BAND_BARK) / 7)
    shares = _shares(bin_hz, 650 * np.sinh((lowest_bark + np.arange(len(band) + 1) * BAND_BARK) / 7))

    internal_noise = 10 ** (0.4 * 0.364 * (centre_hz / 1000) ** -0.8)
    energy = (power @ shares + internal_noise).astype(np.float32)
    excitation = _spread(energy, centre_hz) / _spread(np.ones_like(energy[:1]), centre_hz)
    offset_db = np.where(band * BAND_BARK <= 12, 3, 0.25 * band * BAND_BARK)
    per_bin = excitation * (10 ** (-offset_db / 10) / np.maximum(shares.sum(axis=0), 0.1)).astype(np.float32)
    return np.asarray(per_bin[:, band_of_bin])


def _shares(bin_hz: Grid, edges_hz: Grid) -> Grid:
    """The share of each bin (row) that lies in each band (column)."""
    width_hz = bin_hz[1]
    below = np.clip((edges_hz - bin_hz[:, None]) / width_hz + 0.5, 0, 1)
    return np.asarray(np.diff(below, axis=1), np.float32)


def _spread(energy: Grid, centre_hz: Grid) -> Grid:
    """Each band's energy, spread steeply downwards and, the louder it is, the further upwards."""
    count = energy.shape[1]
    upper_db_per_bark = np.minimum((-24 - 230 / centre_hz).astype(np.float32) + 2 * np.log10(energy), -1)
    up = np.exp(np.float32(np.log(10) * BAND_BARK / 10) * upper_db_per_bark)
    down = 10 ** (-LOWER_SLOPE_DB_PER_BARK * BAND_BARK / 10)
    band = np.arange(count, dtype=np.float32)
    total = (1 - down ** (band + 1)) / (1 - down) + (1 - up ** (count - band)) / (1 - up) - 1
    masker = (energy / total) ** ADDITION_EXPONENT

    distance = band[:, None] - band
    spread = masker @ np.tril(down ** (ADDITION_EXPONENT * np.abs(distance)))
    up **= ADDITION_EXPONENT
    for step in range(1, min(round(REACH_BARK / BAND_BARK), count)):
        masker *= up
        spread[:, step:] += masker[:, :-step]
    return np.asarray(spread ** (1 / ADDITION_EXPONENT))
