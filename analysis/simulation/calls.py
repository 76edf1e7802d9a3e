"""One utterance of a call type, as a hydrophone hears it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from analysis.clip import Band, Clip, Span
from analysis.contour import Contour
from analysis.simulation.repertoire import CallType, SimulatedSubunit
from analysis.simulation.voices import Signal, pulse_rate, voice_contour, voice_sound

PEAK = 0.5
FLUTTER, FLUTTER_S = 0.003, 0.03
"""The share by which a pitch strays, and how often. No whale holds one exactly."""
ECHO_TAIL_S = 0.5
REVERBERATION_DECAY_S = 0.12
"""The time in which the reverberation's amplitude falls to 1/e."""
BAND_ENERGY = (0.002, 0.995)
"""The shares of a call's energy that lie under the bottom and under the top of its band."""


@dataclass(frozen=True, eq=False)
class SimulatedCall:
    """A call and its truth. `span` is the direct sound, which starts the clip; echoes ring on after it."""

    clip: Clip
    call_type: CallType
    low: Contour
    high: Contour
    band: Band
    span: Span


def simulate_call(
    call_type: CallType,
    rng: np.random.Generator,
    rate: int = 44100,
    *,
    variation: float = 1.0,
    echo_db: float | None = -16.0,
) -> SimulatedCall:
    """A call with no noise. `echo_db` is the echoes' energy beside the direct sound's, or None for no echoes."""
    uttered = vary(call_type, rng, variation)
    length = round((uttered.duration_s + (0 if echo_db is None else ECHO_TAIL_S)) * rate)
    sound = voice_sound(uttered.low, uttered.formants_hz, uttered.fundamental_db, length, rate, rng)
    sound += voice_sound(uttered.high, (), 0, length, rate, rng)
    if echo_db is not None:
        sound = add_echoes(sound, echo_db, rate, rng)
    sound *= PEAK / max(np.abs(sound).max(), 1e-6)
    return SimulatedCall(
        Clip(sound.astype(np.float32), rate),
        call_type,
        voice_contour(uttered.low),
        voice_contour(uttered.high),
        _band(sound, rate),
        (0.0, uttered.duration_s),
    )


def vary(call_type: CallType, rng: np.random.Generator, variation: float = 1.0) -> CallType:
    """The type as one whale says it once. At a `variation` of 1, pitch varies by about 4% and timing by about 10%."""

    def factor(deviation: float) -> float:
        return float(np.exp(variation * deviation * np.clip(rng.normal(), -2, 2)))

    # One warp for both voices keeps them in step, and keeps touching subunits touching.
    old_s = np.linspace(0, call_type.duration_s, 5)
    new_s = factor(0.09) * np.cumsum([0] + [old_s[1] * factor(0.1) for _ in old_s[1:]])

    def fluttering(subunit: SimulatedSubunit) -> tuple[float, ...]:
        count = max(round((subunit.end_s - subunit.start_s) / FLUTTER_S), 2 * len(subunit.knots_hz))
        smooth_hz = pulse_rate(subunit, np.linspace(subunit.start_s, subunit.end_s, count))
        return tuple((smooth_hz * np.exp(rng.normal(0, variation * FLUTTER, count))).tolist())

    def vary_voice(subunits: tuple[SimulatedSubunit, ...], pitch: float, wobble: float) -> tuple[SimulatedSubunit, ...]:
        return tuple(
            SimulatedSubunit(
                float(np.interp(subunit.start_s, old_s, new_s)),
                float(np.interp(subunit.end_s, old_s, new_s)),
                fluttering(replace(subunit, knots_hz=tuple(hz * pitch * factor(wobble) for hz in subunit.knots_hz))),
                subunit.level_db + variation * rng.normal(),
            )
            for subunit in subunits
        )

    return replace(
        call_type,
        low=vary_voice(call_type.low, factor(0.035), 0.015),
        high=vary_voice(call_type.high, factor(0.025), 0.006),
        formants_hz=tuple(hz * factor(0.12) for hz in call_type.formants_hz),
    )


def add_echoes(
    sound: Signal, echo_db: float, rate: int, rng: np.random.Generator, decay_s: float = REVERBERATION_DECAY_S
) -> Signal:
    """Add reflections from the surface and the bottom, then the reverberation of a rocky channel."""
    times_s = np.arange(round(ECHO_TAIL_S * rate)) / rate
    response = rng.normal(size=len(times_s)) * np.exp(-times_s / decay_s)
    response /= np.linalg.norm(response)
    response[(rng.uniform((0.001, 0.01, 0.04), (0.004, 0.04, 0.1)) * rate).astype(int)] += (-0.6, 0.3, -0.2)
    response *= 10 ** (echo_db / 20) / np.linalg.norm(response)
    response[0] = 1
    ending = np.minimum(np.arange(len(sound))[::-1] / (len(response) / 2), 1)
    size = fft.next_fast_len(len(sound) + len(response), real=True)
    return np.asarray(fft.irfft(fft.rfft(sound, size) * fft.rfft(response, size), size)[: len(sound)] * ending)


def _band(sound: Signal, rate: int) -> Band:
    size = fft.next_fast_len(len(sound), real=True)
    energy = np.cumsum(np.abs(fft.rfft(sound, size)) ** 2)
    low_hz, high_hz = np.searchsorted(energy, np.multiply(BAND_ENERGY, energy[-1])) * rate / size
    return max(float(low_hz) - 100, 0.0), min(float(high_hz) + 100, rate / 2)
