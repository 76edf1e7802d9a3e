"""Simulated calls as they arrive from afar, to fill large archives for the benchmarks."""

from dataclasses import replace

import numpy as np
from scipy import signal

from analysis.clip import Clip
from analysis.encoder.levels import RATE
from analysis.simulation.calls import simulate_call
from analysis.simulation.noise import mix, simulate_noise
from analysis.simulation.repertoire import CallType, SimulatedSubunit, random_repertoire

CALL_BAND = (500, 10_000)


def practice_types(count: int, rng: np.random.Generator) -> list[CallType]:
    """Random call types. Half of their notes are made nearly level, as so many real notes are."""

    def calmed(subunit: SimulatedSubunit) -> SimulatedSubunit:
        knots_hz = np.array(subunit.knots_hz)
        movement = rng.uniform(0.03, 0.3) if rng.random() < 0.5 else 1
        return replace(subunit, knots_hz=tuple(knots_hz.mean() * (knots_hz / knots_hz.mean()) ** movement))

    return [
        replace(call_type, low=tuple(map(calmed, call_type.low)), high=tuple(map(calmed, call_type.high)))
        for call_type in random_repertoire(count, rng)
    ]


def heard(call: Clip, rng: np.random.Generator, lead_s: float, duration_s: float, snr_db: float) -> Clip:
    """The call, dulled by distance, in a stretch of noise."""
    cutoff_hz = np.exp(rng.uniform(np.log(1500), np.log(10_500)))
    dull = signal.sosfilt(signal.butter(2, cutoff_hz, fs=RATE, output="sos"), call.samples).astype(np.float32)
    noise = simulate_noise(duration_s, rng, RATE, click_trains_per_minute=15)
    return mix(Clip(dull, RATE), noise, snr_db, lead_s, CALL_BAND)


def practice_call(call_type: CallType, rng: np.random.Generator) -> Clip:
    """One utterance in a loose box."""
    call = simulate_call(call_type, rng, RATE, echo_db=rng.uniform(-18, -3))
    lead_s, tail_s = rng.uniform(0.1, 0.5, 2)
    return heard(call.clip, rng, lead_s, lead_s + call.span[1] + tail_s, rng.uniform(0, 20))
