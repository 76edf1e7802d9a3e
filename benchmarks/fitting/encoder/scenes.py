"""Pairs of scenes to learn from: one call type twice, from two whales and through two seas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from analysis.encoder.levels import (
    BIN_HZ,
    HOP_S,
    RATE,
    USEFUL,
    Frames,
    Spectra,
    background_of,
    decibels_above,
    short_time_spectra,
)
from analysis.simulation.calls import add_echoes
from benchmarks.fitting.detector.simulated import between
from benchmarks.fitting.encoder.dialects import InventedType, invent_types, utter
from benchmarks.fitting.encoder.sources import RealCall
from benchmarks.fitting.encoder.voicing import HOPS, voice_call

REAL_SHARE = 0.125
CONTEXT_HOPS = round(3 / HOP_S)
BINS = len(BIN_HZ)
KHZ = (BIN_HZ / 1000).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Call:
    """A call as it reaches a hydrophone, with its truth at each hop."""

    amplitudes: Frames
    sounding: Frames
    low_hz: Frames
    """0 where the voice is silent, and NaN where that is not known."""
    high_hz: Frames


@dataclass(frozen=True, eq=False)
class Scene:
    decibels: Frames
    call: Call


def scene_pairs(
    count: int, real: Sequence[RealCall], seas: Sequence[Spectra], rng: Generator
) -> tuple[list[Scene], list[Scene]]:
    """Queries, heard as badly as at sea, and for each its reference, heard as a catalog's calls are."""
    chosen = rng.choice(len(real), round(count * REAL_SHARE), replace=False)
    types = invent_types(count - len(chosen), rng)
    sides = []
    for hardship in (1.0, 0.6):
        calls = [_simulated(each, hardship, rng) for each in types] + [_varied(real[n], rng) for n in chosen]
        calls = [_coloured(call, hardship, rng) for call in calls]
        sides.append([_heard(_in_company(call, calls, hardship, rng), seas, hardship, rng) for call in calls])
    return sides[0], sides[1]


def _simulated(call_type: InventedType, hardship: float, rng: Generator) -> Call:
    voiced = voice_call(utter(call_type, rng), rng)
    echoing = add_echoes(
        voiced.samples.astype(np.float32), rng.uniform(-22, 7 * hardship), RATE, rng, between(0.02, 0.3, rng)
    )
    amplitudes = np.abs(short_time_spectra(echoing.astype(np.float32))[:HOPS])
    # Each harmonic has a level of its own, and sometimes the odd ones nearly vanish.
    harmonics_db = rng.normal(0, rng.uniform(0, 6), 64) - rng.uniform(0, 12) * (rng.random() < 0.15) * (
        np.arange(64) % 2
    )
    tonal = voiced.low_hz > 150
    numbers = np.rint(BIN_HZ / voiced.low_hz[tonal, None]).astype(np.intp).clip(0, 63)
    amplitudes[tonal] *= _gain(harmonics_db)[numbers]
    sounding = (voiced.low_hz + voiced.high_hz > 0).astype(np.float32)
    return Call(amplitudes, sounding, voiced.low_hz.astype(np.float32), voiced.high_hz.astype(np.float32))


def _varied(real: RealCall, rng: Generator) -> Call:
    """A real call as another whale might make it, in another place."""
    unknown = np.where(real.sounding > 0, np.nan, 0).astype(np.float32)
    call = _warped(Call(real.amplitudes, real.sounding, unknown, unknown), rng.uniform(-15, 15), rng)
    decay = np.exp(-HOP_S / between(0.02, 0.15, rng))
    tail = signal.lfilter([1 - decay], [1, -decay], call.amplitudes**2, axis=0).astype(np.float32)
    fading = _gain(rng.uniform(0, 6) * _wander(HOPS, 6, rng))[:, None]
    return replace(call, amplitudes=fading * np.sqrt(call.amplitudes**2 + _gain(rng.uniform(-30, 10)) * tail))


def _warped(call: Call, delay_hops: float, rng: Generator) -> Call:
    """The call at a wandering pace and pitch. Its true pitch is not carried over."""
    clock = np.cumsum(np.exp(rng.normal(0, 0.16) + 0.25 * _wander(HOPS, 8, rng)))
    hops = np.rint(clock - clock[HOPS // 2] + HOPS // 2 - delay_hops).astype(np.intp)
    inside, hops = (hops >= 0) & (hops < HOPS), hops.clip(0, HOPS - 1)
    scales = np.exp(rng.normal(0, 0.09) + 0.03 * _wander(HOPS, 6, rng)).astype(np.float32)
    places = np.minimum(np.outer(scales, np.arange(BINS, dtype=np.float32)), BINS - 1.001)
    below = places.astype(np.intp)
    cells, over = below + BINS * hops[:, None], places - below.astype(np.float32)
    flat = call.amplitudes.ravel()
    amplitudes = (flat[cells] * (1 - over) + flat[cells + 1] * over) * inside[:, None]
    sounding = call.sounding[hops] * inside
    unknown = np.where(sounding > 0, np.nan, 0).astype(np.float32)
    return Call(amplitudes, sounding, unknown, unknown)


def _coloured(call: Call, hardship: float, rng: Generator) -> Call:
    """The call dulled by distance and by the paths that it took, with a mean power of 1 while it sounds."""
    colour_db = rng.uniform(0, 7) * _wander(BINS, 9, rng) - rng.uniform(-1.5, 3.5 * hardship) * KHZ
    fading_db = (
        rng.uniform(0, 5) * _stretching(HOPS, 5) @ rng.standard_normal((5, 24), np.float32) @ _stretching(BINS, 24).T
    )
    amplitudes = call.amplitudes * _gain(colour_db + fading_db)
    power = np.square(amplitudes[:, USEFUL]).mean(axis=1).sum() / max(call.sounding.sum(), 1)
    return replace(call, amplitudes=amplitudes / np.sqrt(power + 1e-20))


def _in_company(call: Call, others: Sequence[Call], hardship: float, rng: Generator) -> Call:
    """The call, often with a fainter one over or beside it. Whales answer each other, so it may be of one type."""
    if rng.random() > 0.4 * hardship:
        return call
    other = call if rng.random() < 0.4 else others[int(rng.integers(len(others)))]
    other = _warped(other, rng.choice((-1, 1)) * rng.uniform(10, 110), rng)
    amplitudes = np.hypot(call.amplitudes, _gain(rng.uniform(-16, -3)) * other.amplitudes)
    low_hz, high_hz = (np.where(call.sounding > 0, own, other.low_hz) for own in (call.low_hz, call.high_hz))
    return Call(amplitudes, np.maximum(call.sounding, 0.4 * other.sounding), low_hz, high_hz)


def _heard(call: Call, seas: Sequence[Spectra], hardship: float, rng: Generator) -> Scene:
    """The call in noise and through a recorder, either cut tightly or with three seconds of the sea round it."""
    hops = HOPS + CONTEXT_HOPS * (rng.random() < 0.5)
    sea = seas[int(rng.integers(len(seas)))]
    noise = np.take(sea, rng.integers(max(len(sea) - hops, 1)) + np.arange(hops), axis=0, mode="wrap")
    if rng.random() < 0.35:
        noise += _hum(rng)
    if rng.random() < 0.4:
        noise[:HOPS] *= _clicks(rng)
    noise[:HOPS] += _gain(rng.uniform(16 - 23 * hardship, 26 - 11 * hardship)) * call.amplitudes
    power = (noise.real**2 + noise.imag**2) * _gain(2 * rng.uniform(0, 3) * _wander(BINS, 12, rng))
    if rng.random() < 0.2 * hardship:
        power = _gated(power, rng)
    if rng.random() < 0.2:
        power[:, rng.uniform(6000, 10_000) < BIN_HZ] *= 1e-6
    band = (between(200, 1500, rng), between(4000, 11_000, rng)) if rng.random() < 0.15 else None
    return Scene(decibels_above(power[:HOPS], background_of(power), band), call)


def _hum(rng: Generator) -> Frames:
    """The amplitudes of a steady comb of lines, from the mains or an engine."""
    base_hz = rng.choice((50, 60, 100, 120)) if rng.random() < 0.5 else between(40, 900, rng)
    numbers = np.rint(BIN_HZ / base_hz).astype(np.intp)
    strengths = rng.random(numbers.max() + 1) ** rng.uniform(0.5, 8) * _gain(rng.uniform(-3, 14))
    lines = np.exp(-0.7 * ((BIN_HZ - numbers * base_hz) / BIN_HZ[1]) ** 2)
    return np.asarray(
        strengths[numbers] * lines * _gain(6 * _wander(BINS, 7, rng) - KHZ * rng.uniform(0, 2)), np.float32
    )


def _clicks(rng: Generator) -> Frames:
    """The gain that echolocation adds to the noise."""
    beats = (rng.random(HOPS) < rng.uniform(0, 0.12)) * rng.random(HOPS)
    colour = _gain(rng.uniform(5, 28) + 6 * _wander(BINS, 5, rng) + rng.uniform(0, 2.5) * (KHZ - 8))
    return np.asarray(1 + np.outer(np.convolve(beats, (0.5, 1, 0.5), "same").astype(np.float32), colour))


def _gated(power: Frames, rng: Generator) -> Frames:
    """The sound after a noise gate, as some publishers run over their clips."""
    opened = ndimage.uniform_filter(power, 3) > np.median(power[::4], axis=0) * rng.uniform(1.5, 4)
    gate = ndimage.uniform_filter(ndimage.uniform_filter(opened.astype(np.float32), (5, 11)), (5, 11))
    return np.asarray(power * (gate + 0.01) ** 2)


def _gain(decibels: Frames | np.ndarray | float) -> Frames:
    return np.asarray(np.exp(np.asarray(decibels, np.float32) * np.float32(np.log(10) / 20)))


def _wander(count: int, knots: int, rng: Generator) -> Frames:
    """A smooth random curve of about unit deviation."""
    return _stretching(count, knots) @ rng.standard_normal(knots, np.float32)


@cache
def _stretching(count: int, knots: int) -> Frames:
    """The matrix that draws a smooth curve of `count` points through evenly spaced knots."""
    return np.asarray(ndimage.zoom(np.eye(knots), (count / knots, 1), order=3), np.float32)
