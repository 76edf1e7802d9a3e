"""The parts of a call that have no resolved peaks: buzzes, click trains, and sweeps too fast for the window."""

import numpy as np
import scipy  # It loads scipy.signal on first use, which spares a scanning worker that memory.
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from analysis.clip import Clip
from analysis.denoising.frames import HOP_S, Cells, Framing, Grid, Spectra, bins, hops, runs

PATCH_HZ = 700
PATCH_S = 0.075
"""The length of a patch. A lone click fills under half of it, and clicks at 20 a second more than half."""
CLIPPED_SNR = 6
"""The most that a ridge counts in deciding whether a whole patch is raised."""

BUZZ_HZ = 2500
FAINTEST_BUZZ_SNR = 1.25
ENVELOPE_RATE = 2000
PULSE_RATES_HZ = (20, 300)
PERIODICITY_S = 0.15
PERIODIC = 0.3
"""The autocorrelation from which an envelope counts as periodic. That of noise seldom passes 0.2."""

CLICK_TOP_HZ = 6000
"""The top of the band in which a call's opening clicks are loud. Echolocation lies mostly above it."""
CLICK_RISE = 1.7
LONGEST_CLICK_INTERVAL_S = 0.14
QUICK_INTERVAL_S = 0.06
SHORTEST_NOTE_S = 0.05
FEWEST_CLICKS = 4
LONGEST_TRAIN_S = 1.2
"""The longest click train that is part of a call. Echolocation goes on for seconds."""


def lasting_snr(snr: Grid) -> Grid:
    """The power over the background's in a patch round each cell, with lone clicks left out."""
    stride = bins(PATCH_HZ) // 4
    bands = ndimage.uniform_filter1d(np.minimum(snr, CLIPPED_SNR), bins(PATCH_HZ), axis=1)[:, stride // 2 :: stride]
    reach = hops(PATCH_S) // 2
    patches = sliding_window_view(np.pad(bands, ((reach, reach), (0, 0)), mode="reflect"), 2 * reach + 1, axis=0)
    medians = np.sort(patches, axis=2)[:, :, reach]
    return np.asarray(medians[:, np.minimum(np.arange(snr.shape[1]) // stride, medians.shape[1] - 1)])


def buzz_cells(whitened: Spectra, lasting: Grid, framing: Framing) -> Cells:
    """Where a broad band is raised, even slightly, by regular pulses. A splash or a swell of noise has no rhythm."""
    raised = ndimage.uniform_filter1d(lasting, bins(BUZZ_HZ), axis=1) > FAINTEST_BUZZ_SNR
    sound = framing.resynthesise(whitened * raised, len(whitened) * framing.hop)
    envelope = Clip(np.abs(sound), framing.rate).resampled(ENVELOPE_RATE).samples
    size = round(PERIODICITY_S * ENVELOPE_RATE)
    ripple = envelope - ndimage.uniform_filter1d(envelope, ENVELOPE_RATE // 40)

    stride = hops(PERIODICITY_S / 5)
    centres = (np.arange(0, len(whitened), stride) * framing.hop_s * ENVELOPE_RATE).astype(int)
    windows = sliding_window_view(np.pad(ripple, (size // 2, size)), size)[centres]
    correlation = fft.irfft(np.abs(fft.rfft(windows, 2 * size)) ** 2)
    longest, shortest = (round(ENVELOPE_RATE / hz) for hz in PULSE_RATES_HZ)
    # A repeat comes after the correlation has first fallen away.
    repeats = correlation * (np.minimum.accumulate(correlation, axis=1) < 0)
    periodic = repeats[:, shortest:longest].max(axis=1) > PERIODIC * correlation[:, 0] + 1e-9
    return np.asarray(raised & ndimage.maximum_filter1d(periodic.repeat(stride)[: len(raised)], 2 * stride)[:, None])


def click_train_frames(snr: Grid, bin_hz: Grid, sustained: Cells) -> Cells:
    """The frames of click trains that belong to calls: short, and either quick or leading into `sustained` frames."""
    loudness = np.sqrt(snr[:, bin_hz < CLICK_TOP_HZ]).mean(axis=1) ** 2
    clicks, _ = scipy.signal.find_peaks(
        np.log(np.maximum(loudness, 0.9)), prominence=np.log(CLICK_RISE), wlen=hops(0.06)
    )
    in_train = np.zeros(len(snr), bool)
    interval = hops(LONGEST_CLICK_INTERVAL_S)
    for train in runs(clicks, interval):
        apart = train[~sustained[train]]
        if len(train) < FEWEST_CLICKS or len(apart) < 2 or (apart[-1] - apart[0]) * HOP_S > LONGEST_TRAIN_S:
            continue
        first, last = apart[0], apart[-1]
        is_quick = len(apart) >= 2 * FEWEST_CLICKS - 1 and np.percentile(np.diff(apart), 80) * HOP_S < QUICK_INTERVAL_S
        leads_in = not sustained[train[0]] and sustained[last : last + 2 * interval].sum() >= hops(SHORTEST_NOTE_S)
        if is_quick or leads_in:
            in_train[max(first - 2, 0) : last + (interval // 2 if leads_in else 3)] = True
    return in_train
