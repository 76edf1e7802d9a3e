"""A stretch of simulated hydrophone audio: a pod calling, with room round each call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.clip import Clip
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import place, simulate_noise
from analysis.simulation.repertoire import REPERTOIRE, CallType

LOUDEST_SAMPLE = 0.9


@dataclass(frozen=True)
class PlacedCall:
    """The true box round a call in a scene."""

    type_name: str
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float


@dataclass(frozen=True, eq=False)
class Scene:
    clip: Clip
    calls: list[PlacedCall]


def simulate_scene(
    duration_s: float,
    rng: np.random.Generator,
    rate: int = 44100,
    *,
    repertoire: Sequence[CallType] = REPERTOIRE,
    snr_db: tuple[float, float] = (10.0, 20.0),
    pause_s: tuple[float, float] = (1.2, 3.5),
    noise: Clip | None = None,
    quiet_until_s: float = 0,
) -> Scene:
    """Whole calls that never overlap, each with an in-band SNR and a pause before it drawn from the given ranges.

    Every type is heard once before any is heard again. A given `noise` is repeated to fill the scene.
    """
    if noise is None:
        noise = simulate_noise(duration_s, rng, rate)
    samples = np.resize(noise.resampled(rate).samples, round(duration_s * rate))
    calls: list[PlacedCall] = []
    for call_type in _in_turns(repertoire, rng):
        call = simulate_call(call_type, rng, rate, echo_db=rng.uniform(-14, -8))
        start = round(((calls[-1].end_s if calls else quiet_until_s) + rng.uniform(*pause_s)) * rate)
        stretch = samples[start : start + len(call.clip.samples)]
        if len(stretch) < len(call.clip.samples):
            break
        stretch += place(call.clip, Clip(stretch, rate), rng.uniform(*snr_db), 0, call.band).samples
        calls.append(PlacedCall(call_type.name, start / rate, start / rate + call.span[1], *call.band))
    samples *= LOUDEST_SAMPLE / np.abs(samples).max(initial=LOUDEST_SAMPLE)
    return Scene(Clip(samples, rate), calls)


def _in_turns(repertoire: Sequence[CallType], rng: np.random.Generator) -> Iterator[CallType]:
    while repertoire:
        yield from (repertoire[index] for index in rng.permutation(len(repertoire)))
