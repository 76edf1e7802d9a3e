"""The two-voice tracker: how well its contours name the catalog's calls, its error on simulated calls, and its speed.

The calls and the background are those of the folder in ORCHIVE_TEST_DATA.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table

from analysis.audio.reading import read_clip
from analysis.clip import Clip, Span
from analysis.contour import Contour
from analysis.encoder import levels
from analysis.matching.contour_matching import SCALES, by_warping
from analysis.matching.methods import LabelledCall
from analysis.pitch.extractors import trace_contour
from analysis.simulation.calls import SimulatedCall, simulate_call
from analysis.simulation.noise import mix
from analysis.simulation.repertoire import random_repertoire
from analysis.voices.tracker import trace_voices
from analysis.voices.voices import Voice, Voices
from benchmarks.accuracy.real_calls import labelled_calls
from tests.real_data import REAL_DATA

RATE = 32_000
TRIAL_S = 3.0
LOOSE_S = 0.2
LOWEST_HZ = 80
"""Slower pulses are heard as single clicks, and lie outside the low voice's range."""


@dataclass(frozen=True)
class Trial:
    clip: Clip
    call: SimulatedCall
    at_s: float

    @property
    def box(self) -> Span:
        return max(self.at_s - LOOSE_S, 0), self.at_s + self.call.span[1] + LOOSE_S


def trials(
    backgrounds: list[Clip], count: int, seed: int, snr_db: float, *, two_voices: bool, fundamental: bool = True
) -> Iterator[Trial]:
    """Each is a call of a new random type, in a random stretch of background."""
    rng = np.random.default_rng(seed)
    types = [call_type for call_type in random_repertoire(8 * count, rng) if bool(call_type.high) == two_voices]
    for number, call_type in enumerate(types[:count]):
        background = backgrounds[number % len(backgrounds)]
        start_s = rng.uniform(0, max(background.duration_s - TRIAL_S, 0))
        noise = background.between(start_s, start_s + TRIAL_S)
        call = simulate_call(call_type if fundamental else replace(call_type, fundamental_db=-np.inf), rng, RATE)
        at_s = rng.uniform(0.3, 0.7) * max(noise.duration_s - call.span[1], 0)
        yield Trial(mix(call.clip, noise, snr_db, at_s, call.band), call, at_s)


def frames_right(traced: Contour, truth: Contour, at_s: float) -> NDArray[np.bool_]:
    """For each sounding frame of the truth, whether a frame traced within 5 ms of it is within 3%."""
    in_range = truth.frequencies_hz >= LOWEST_HZ
    times_s, true_hz = truth.times_s[in_range] + at_s, truth.frequencies_hz[in_range]
    if not len(traced):
        return np.zeros(len(times_s), bool)
    nearest = np.abs(traced.times_s - times_s[:, None]).argmin(axis=1)
    close = np.abs(traced.frequencies_hz[nearest] / true_hz - 1) <= 0.03
    return np.asarray(close & (np.abs(traced.times_s[nearest] - times_s) <= 0.0051))


def accuracy(backgrounds: list[Clip], count: int, seed: int, snr_db: float) -> Table:
    table = Table("calls", "low within 3%", "high within 3%", "SACF, low", "calls with a high voice")
    table.title = f"{count} simulated calls a row, at {snr_db:g} dB"
    for name, two_voices, fundamental in (
        ("two voices", True, True),
        ("two voices, no fundamental", True, False),
        ("one voice", False, True),
    ):
        low, high, plain, with_high = [], [], [], 0
        for trial in trials(backgrounds, count, seed, snr_db, two_voices=two_voices, fundamental=fundamental):
            voices = trace_voices(trial.clip, trial.box)
            low.append(frames_right(voices.low, trial.call.low, trial.at_s))
            high.append(frames_right(voices.high, trial.call.high, trial.at_s))
            plain.append(frames_right(trace_contour(trial.clip), trial.call.low, trial.at_s))
            with_high += len(voices.high) > 0
        shares = [f"{right.mean():.3f}" if len(right) else "" for right in map(np.concatenate, (low, high, plain))]
        table.add_row(name, *shares, f"{with_high / count:.3f}")
    return table


def named_by_contour(catalog: list[LabelledCall], traced: list[Voices]) -> str:
    """How often a call's nearest by the paper's DTW, among other days' calls, is of its type."""
    types, days = np.array([call.label for call in catalog]), np.array([call.group for call in catalog])
    other_days = days[:, None] != days
    answerable = ((types[:, None] == types) & other_days).any(axis=1)

    def distances(voice: Voice, scale: str) -> NDArray[np.float64]:
        contours = [getattr(voices, voice).frequencies_hz for voices in traced]
        scaled = [SCALES[scale](hz if len(hz) else np.ones(1)) for hz in contours]
        return np.array(list(map(by_warping(scaled), scaled)))

    tables = {f"low voice, {scale}": distances("low", scale) for scale in SCALES}
    tables["both voices, bark"] = tables["low voice, bark"] + 0.3 * np.minimum(distances("high", "bark"), 2.5)
    nearest = {name: np.where(other_days, table, np.inf).argmin(axis=1) for name, table in tables.items()}
    return "; ".join(f"{name}: {(types[found] == types)[answerable].mean():.2f}" for name, found in nearest.items())


def plot(catalog: list[LabelledCall], traced: list[Voices], path: Path) -> None:
    """Draw every call's two voices on its spectrogram."""
    figure = Figure((32, 2.5 * -(-len(catalog) // 16)), layout="constrained")
    for place, (call, voices) in enumerate(zip(catalog, traced, strict=True), 1):
        axes = figure.add_subplot(-(-len(catalog) // 16), 16, place, title=call.label, xticks=[], yticks=[])
        power = np.abs(levels.short_time_spectra(call.clip.resampled(levels.RATE).samples)) ** 2
        decibels, extent = (
            levels.decibels_above(power, levels.background_of(power)),
            (call.clip.duration_s, levels.RATE / 2),
        )
        axes.imshow(decibels.T, "gray_r", origin="lower", aspect="auto", vmax=25, extent=(0, extent[0], 0, extent[1]))
        for contour, style in ((voices.low, "r."), (voices.high, "c.")):
            axes.plot(contour.times_s, contour.frequencies_hz, style, markersize=2)
    figure.savefig(path)


def speed(backgrounds: list[Clip]) -> str:
    trial = next(trials(backgrounds, 4, 0, 5, two_voices=True))
    clip = Clip(np.tile(trial.clip.resampled(44_100).samples, 3), 44_100)
    spent_ms = []
    for _ in range(20):
        began = time.process_time()
        trace_voices(clip, (3.5, 5.5))
        spent_ms.append(1000 * (time.process_time() - began))
    return f"A 2 s box with context, at 44.1 kHz: {np.median(spent_ms):.0f} ms of CPU"


def read_backgrounds(data: Path) -> list[Clip]:
    return [read_clip(path).resampled(RATE) for path in sorted((data / "background").iterdir())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--snr-db", type=float, default=5)
    parser.add_argument("--plot", type=Path, help="a picture to draw every catalog call's contour in")
    options = parser.parse_args()
    catalog = labelled_calls(REAL_DATA / "catalog")
    traced = [trace_voices(call.clip) for call in catalog]
    print("catalog calls named by contour DTW,", named_by_contour(catalog, traced))
    if options.plot:
        plot(catalog, traced, options.plot)
    backgrounds = read_backgrounds(REAL_DATA)
    Console().print(accuracy(backgrounds, options.calls, options.seed, options.snr_db), speed(backgrounds))


if __name__ == "__main__":
    main()
