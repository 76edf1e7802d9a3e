"""Calls as live hydrophones hear them: real ones in five-second clips, and clean ones put into such clips."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from analysis.detection.scanner import LIKELY, detect
from analysis.matching.methods import LabelledCall
from analysis.simulation.calls import ECHO_TAIL_S, add_echoes
from analysis.simulation.noise import mix
from benchmarks.accuracy.real_calls import CALL_BAND, RATE

CLIP_S = 5
MODEL_LABELLED = {
    ("j-pod", "S01"): (2.85, 5, 9.5, 14, 16.15, 17.35, 19.2, 20.55, 22, 25.25, 30.2),
    ("OS_9_27_2017_08_25_00__0002", "S44"): (23.95, 26.2, 37.4, 41.15, 50.9),
    ("OS_9_27_2017_08_25_00__0002", "S42"): (0.45, 34.15, 48.75),
    ("two-voice-calls", "S36"): (0.9, 6.05),
    ("l-pod", "S19"): (4.3, 25.25, 30.55, 31.55, 40.3),
}
"""The middles of calls in `recordings/`. A model named them from their spectrograms, and no expert has checked them."""


def recorded_calls(data: Path) -> list[LabelledCall]:
    """Five seconds round each of the `MODEL_LABELLED` calls."""
    calls = []
    for (name, label), middles_s in MODEL_LABELLED.items():
        clip = read_clip(data / "recordings" / f"{name}.flac")
        starts_s = np.maximum(np.subtract(middles_s, CLIP_S / 2), 0).tolist()
        calls += [LabelledCall(clip.between(start_s, start_s + CLIP_S), label) for start_s in starts_s]
    return calls


def streams(data: Path, *, held_out: bool) -> list[Clip]:
    """The noise of live hydrophones: every third stream, which nothing is fitted to, or else the others."""
    paths = sorted((data / "streams").glob("*.ts"))
    clips = [read_clip(path) for place, path in enumerate(paths) if (place % 3 == 0) == held_out]
    return [
        Clip(clip.samples - clip.samples.mean(), clip.rate).resampled(RATE) for clip in clips if np.ptp(clip.samples)
    ]


def on_a_hydrophone(call: LabelledCall, noises: list[Clip], rng: Generator) -> LabelledCall:
    """The call without its own noise, fading towards its end, with echoes, at -6 to 6 dB in a stream's noise."""
    cleaned = denoise(call.clip.resampled(RATE)).cleaned.samples
    fading = np.pad(cleaned * np.linspace(1, rng.uniform(0.2, 1), len(cleaned)), (0, round(ECHO_TAIL_S * RATE)))
    heard = Clip(add_echoes(fading, rng.uniform(-12, 0), RATE, rng).astype(np.float32), RATE)
    noise = noises[rng.integers(len(noises))]
    start_s = rng.uniform(0, noise.duration_s - CLIP_S)
    at_s = rng.uniform(0, max(CLIP_S - heard.duration_s, 0))
    clip = mix(heard, noise.between(start_s, start_s + CLIP_S), rng.uniform(-6, 6), at_s, CALL_BAND)
    return LabelledCall(clip, call.label, call.group)


def other_populations(data: Path, *, held_out: bool) -> list[LabelledCall]:
    """Orcas' calls of no type in the catalog: those that nothing is fitted to, or else the others."""
    paths = sorted((data / "other-orcas").glob("*.flac"))
    return [LabelledCall(read_clip(path), "other") for path in paths if path.name.startswith("t07") == held_out]


def northern_calls(data: Path) -> list[LabelledCall]:
    """The detector's boxes in a recording of Northern Residents."""
    clip = read_clip(data / "recordings" / "northern-g-clan_20120206T084546Z.flac")
    boxes = [box for box in detect(clip) if box.score >= LIKELY]
    return [LabelledCall(clip, "other", box=(box.start_s, box.end_s)) for box in boxes]
