"""The denoiser beside noisereduce, on simulated calls in real background; then its false alarms, speed and memory.

The background is that of the folder in ORCHIVE_TEST_DATA.
"""

import argparse
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import noisereduce
import numpy as np
from rich.console import Console
from rich.table import Table
from scipy import signal

from analysis.audio.reading import read_clip
from analysis.clip import Band, Clip, Samples, Span
from analysis.denoising.denoiser import denoise
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import place
from analysis.simulation.repertoire import random_repertoire
from analysis.simulation.scene import simulate_scene
from tests.real_data import REAL_DATA

RATE = 20_000
"""Some of the background is empty above 10 kHz, where a simulated call would stand out for free."""
TRIAL_S = 3.0
SNRS_DB = (0, 5)

PEERS: dict[str, Callable[[Samples], Samples]] = {
    "noisereduce, default": lambda samples: noisereduce.reduce_noise(samples, RATE),
    "noisereduce, stationary": lambda samples: noisereduce.reduce_noise(samples, RATE, stationary=True),
    # Its default smoothing, 500 Hz by 50 ms, is made for speech and blurs thin harmonics away.
    "noisereduce, unsmoothed": lambda samples: noisereduce.reduce_noise(
        samples, RATE, stationary=True, n_fft=512, freq_mask_smooth_hz=None, time_mask_smooth_ms=None
    ),
}


@dataclass(frozen=True)
class Trial:
    noisy: Clip
    call: Samples
    span: Span
    band: Band


def si_sdr_db(estimate: Samples, truth: Samples) -> float:
    """The scale-invariant signal-to-distortion ratio. Silence scores -30 dB."""
    estimate, truth = estimate - estimate.mean(), truth - truth.mean()
    target = truth * (estimate @ truth) / (truth @ truth)
    return float(10 * np.log10(max((target @ target) / (np.sum((estimate - target) ** 2) + 1e-20), 1e-3)))


def background_stretches(folder: Path) -> list[Clip]:
    clips = [read_clip(path).resampled(RATE) for path in sorted(folder.iterdir())]
    return [
        clip.between(number * TRIAL_S, (number + 1) * TRIAL_S)
        for clip in clips
        for number in range(int((clip.duration_s + 0.1) // TRIAL_S))
    ]


def trials(stretches: list[Clip], snr_db: float, count: int, seed: int) -> Iterator[Trial]:
    """Each is a call of a new random type, at a random place in a stretch of background."""
    rng = np.random.default_rng(seed)
    for number, call_type in enumerate(random_repertoire(count, rng)):
        noise = stretches[number % len(stretches)]
        call = simulate_call(call_type, rng, RATE)
        at_s = rng.uniform(0.3, 0.7) * max(noise.duration_s - call.span[1], 0)
        placed = place(call.clip, noise, snr_db, at_s, call.band).samples
        yield Trial(Clip(noise.samples + placed, RATE), placed, (at_s, at_s + call.span[1]), call.band)


def gains_db(trial: Trial, cleaned: Samples) -> tuple[float, float]:
    """The SI-SDR gain over all frequencies, and above the call's lowest, where removing rumble earns nothing."""
    high_pass = signal.butter(6, max(trial.band[0], 100), "highpass", fs=RATE, output="sos")
    sounds = np.array([trial.call, trial.noisy.samples, cleaned])
    whole, above = (
        si_sdr_db(after, truth) - si_sdr_db(before, truth)
        for truth, before, after in (sounds, signal.sosfiltfilt(high_pass, sounds))
    )
    return whole, above


def quality(stretches: list[Clip], count: int, seed: int) -> Iterator[Table]:
    cleaning = Table("SNR", "method", "gain, dB", "above the rumble, dB", title=f"Mean SI-SDR gain, {count} calls")
    ends = Table("SNR", "found", "start, ms", "end, ms", "both: median", "90th percentile", title="Boundary error")
    for snr_db in SNRS_DB:
        gains, errors_s = defaultdict(list), []
        for trial in trials(stretches, snr_db, count, seed):
            result = denoise(trial.noisy)
            gains["Orchive"].append(gains_db(trial, result.cleaned.samples))
            for name, peer in PEERS.items():
                gains[name].append(gains_db(trial, peer(trial.noisy.samples)))
            errors_s.append(np.abs(np.subtract(result.span, trial.span)) if result.span else np.full(2, TRIAL_S))
        for name, rows in gains.items():
            means, errors = np.mean(rows, axis=0), np.std(rows, axis=0) / np.sqrt(count)
            cleaning.add_row(f"{snr_db} dB", name, *(f"{m:.1f} ± {e:.1f}" for m, e in zip(means, errors, strict=True)))
        errors_ms = 1000 * np.array(errors_s)
        figures = (*np.median(errors_ms, axis=0), *np.percentile(errors_ms, (50, 90)))
        found = np.sum(errors_ms[:, 0] < 1000 * TRIAL_S)
        ends.add_row(f"{snr_db} dB", f"{found} of {count}", *(f"{figure:.0f}" for figure in figures))
    yield cleaning
    yield ends


def calls_found(data: Path, stretches: list[Clip]) -> Table:
    table = Table("real clips", "given a span", title="Is there a call?")
    groups = {"background, 3 s each": stretches} | {
        name: [read_clip(path) for path in sorted((data / name).iterdir()) if path.suffix != ".csv"]
        for name in ("catalog", "tape-queries", "field-queries")
    }
    for name, clips in groups.items():
        table.add_row(name, f"{sum(denoise(clip).span is not None for clip in clips)} of {len(clips)}")
    return table


def cost() -> Table:
    table = Table("audio at 48 kHz", "CPU, ms", "peak memory beyond the input, MB", title="Cost")
    for name, duration_s, repeats in (("2 s box with context", 4, 21), ("30 s box", 32, 3), ("5 minutes", 300, 1)):
        clip = simulate_scene(duration_s, np.random.default_rng(0), 48_000, pause_s=(1.0, 1.5)).clip
        times_s = []
        for _ in range(repeats):
            start_s = time.process_time()
            denoise(clip)
            times_s.append(time.process_time() - start_s)
        tracemalloc.start()
        denoise(clip)
        table.add_row(name, f"{1000 * np.median(times_s):.0f}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}")
        tracemalloc.stop()
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=REAL_DATA)
    parser.add_argument("--calls", type=int, default=120)
    parser.add_argument("--seed", type=int, default=2010)
    options = parser.parse_args()
    stretches = background_stretches(options.data / "background")
    Console().print(*quality(stretches, options.calls, options.seed), calls_found(options.data, stretches), cost())


if __name__ == "__main__":
    main()
