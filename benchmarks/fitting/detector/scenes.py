"""Examples to learn from: every kind of sound, put through the same seas, echoes and recorders.

Orca clips come short and clean, and other sounds long and noisy. Treating all alike keeps the model from learning that.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from analysis.clip import Band, Clip
from analysis.detection.scanner import LIKELY, detect
from analysis.detection.traits import Traits
from analysis.detection.whitening import RATE
from analysis.simulation.noise import mix, place, simulate_noise
from analysis.simulation.voices import Signal
from benchmarks.fitting.detector import simulated, song
from benchmarks.fitting.detector.simulated import Bout, between
from benchmarks.fitting.detector.sources import UNNAMED, Source

SCENE_S, LONG_SCENE_S, LONG_SHARE = 9.0, 28.0, 0.3
"""The usual length of a scene, the greatest, and the share that are longer than usual, to teach a bout's pace."""
GATED_SCENE_S = 4.0
IN_COMPANY = 0.09
"""The share of orcas that are heard over other species."""
AMONG_SINGERS = 0.5
"""The share of simulated humpbacks that are heard over distant singers."""
RATES = (RATE,) * 9 + (20_000, 16_000, 16_000, 14_000, 12_000, 10_000, 8000)
IN_BOUTS = ("humpback", "dolphin", "sea lion", UNNAMED)
"""These are seldom heard just once, so one faint note with nothing round it should more often pass for an orca."""
SIMULATED: tuple[tuple[str, Callable[[Generator], Bout], float], ...] = (
    ("orca", simulated.orcas, 0.24),
    ("humpback", song.humpbacks, 0.4),
    ("dolphin", simulated.dolphins, 0.1),
    ("sea lion", simulated.sea_lions, 0.02),
    ("sonar", simulated.sonar, 0.05),
    ("machinery", simulated.machinery, 0.11),
    ("voice-over", simulated.speech, 0.08),
)
"""Each with its share of the simulated scenes."""


@dataclass(frozen=True, eq=False)
class Example:
    traits: Traits
    kind: str
    fold: int
    weight: float


class Stage:
    """Makes scenes from the sources of one fold, and from simulated sound."""

    def __init__(self, sources: Sequence[Source], fold: int, rng: Generator) -> None:
        self.fold, self.rng = fold, rng
        mine = [source for source in sources if source.fold == fold]
        self.orcas = [source for source in mine if source.kind == "orca"]
        self.others = [source for source in mine if source.kind != "orca" and source.boxes]
        self.seas = [
            source.clip
            for source in mine
            if source.collection == "no-orca"
            and source.clip.rate == RATE
            and all(box.salience < LIKELY for box in source.boxes)
        ]
        self.seas += [
            simulate_noise(20, rng, RATE, boat_db=rng.uniform(-15, 8), click_trains_per_minute=rng.uniform(0, 40))
            for _ in range(len(self.seas) // 2 + 1)
        ]

    @cached_property
    def singers(self) -> list[Clip]:
        return [song.distant_singers(LONG_SCENE_S, self.rng) for _ in range(10)]

    def examples(self) -> Iterator[Example]:
        """The boxes of one scene."""
        rng = self.rng
        duration_s = self._duration_s()
        if rng.random() < 0.5:
            sources = self.orcas if rng.random() < 0.65 else self.others
            chances = np.sqrt([len(source.boxes) + 0.5 for source in sources])
            source = sources[rng.choice(len(sources), p=chances / chances.sum())]
            kind = source.kind
            if source.clip.duration_s > 4.5 and rng.random() < 0.8:
                yield from self._heard(self._stretch(source, duration_s), [(0, 2 * duration_s, kind)])
                return
            bout = self._cuts(source)
        else:
            kind, bout = self._simulated()
        yield from self._heard(*self._scene(kind, bout, duration_s))

    def _duration_s(self) -> float:
        return self.rng.uniform(SCENE_S, LONG_SCENE_S) if self.rng.random() < LONG_SHARE else SCENE_S

    def _simulated(self) -> tuple[str, Bout]:
        kind, make, _ = SIMULATED[self.rng.choice(len(SIMULATED), p=[share for *_, share in SIMULATED])]
        return kind, make(self.rng)

    def _sea(self, duration_s: float) -> Clip:
        samples = self.seas[self.rng.integers(len(self.seas))].samples
        length = round(duration_s * RATE)
        return Clip(np.resize(samples[self.rng.integers(max(len(samples) - length, 1)) :], length), RATE)

    def _played(self, clip: Clip, speed: float) -> Signal:
        return Clip(clip.samples, round(clip.rate * speed)).resampled(RATE).samples.astype(np.float64)

    def _stretch(self, source: Source, duration_s: float) -> Clip:
        """Part of a recording with its own neighbours, a little higher or lower, and further off."""
        rng = self.rng
        start_s = max(source.boxes[rng.integers(len(source.boxes))].start_s - rng.uniform(0, 0.7 * duration_s), 0)
        sound = self._played(source.clip.between(start_s, start_s + duration_s), between(0.8, 1.25, rng))
        clip, band = self._water()(sound)
        clip = clip.between(0, len(sound) / RATE)
        sea = self._sea(clip.duration_s)
        return Clip(sea.samples + place(clip, sea, rng.uniform(-3, 25), 0, band).samples, RATE)

    def _cuts(self, source: Source) -> Bout:
        """Single sounds: one said again at a slightly different pitch and pace, or several from the same place."""
        rng = self.rng
        kin = [
            each
            for each in self.orcas + self.others
            if (each.kind, each.collection) == (source.kind, source.collection)
        ]
        speed, repeating = between(0.7, 1.3, rng), rng.random() < 0.4

        def cut(origin: Source) -> Clip:
            if origin.clip.duration_s < 4.5 or not origin.boxes:
                return origin.clip
            box = origin.boxes[rng.integers(len(origin.boxes))]
            return origin.clip.between(box.start_s - 0.2, box.end_s + 0.2)

        clip, play = cut(source), between(0.002, 0.06, rng)
        while True:
            sound = self._played(clip, speed * rng.normal(1, play))
            yield sound * _faded(len(sound))
            clip = clip if repeating else cut(kin[rng.integers(len(kin))])

    def _water(self) -> Callable[[Signal], tuple[Clip, Band]]:
        """One path from a source to the hydrophone: its colour, its echoes, and the band that comes through."""
        rng = self.rng
        knots_hz = np.geomspace(100, RATE / 2, 8)
        gains_db = rng.normal(0, 3, 8) + rng.normal(0, 2.5) * np.log2(knots_hz)
        gains_db -= (rng.random() < 0.25) * rng.uniform(8, 30) * np.log2(knots_hz / between(2000, 6000, rng)).clip(0)
        decay_s = between(0.03, 0.4, rng)
        times_s = np.arange(round(2.5 * decay_s * RATE)) / RATE
        response = rng.normal(size=len(times_s)) * np.exp(-times_s / decay_s)
        response *= 10 ** (rng.uniform(-30, 5) / 20) / np.linalg.norm(response)
        response[rng.integers(10, 1500, 3)] += rng.normal(0, 0.3, 3) * (rng.random() < 0.6)
        response[0] = 1

        def carry(sound: Signal) -> tuple[Clip, Band]:
            length = len(sound) + len(response)
            size = fft.next_fast_len(length, real=True)
            hz = fft.rfftfreq(size, 1 / RATE)
            spectrum = fft.rfft(sound.astype(np.float32), size) * fft.rfft(response.astype(np.float32), size)
            spectrum *= np.interp(hz, knots_hz, 10 ** (gains_db / 20))
            energy = np.cumsum(np.abs(spectrum) ** 2 * (hz >= 300))
            low_hz, high_hz = hz[np.searchsorted(energy, energy[-1] * np.array([0.05, 0.95]))]
            return Clip(fft.irfft(spectrum, size)[:length], RATE), (low_hz - 100, high_hz + 400)

        return carry

    def _scene(self, kind: str, bout: Bout, duration_s: float) -> tuple[Clip, list[tuple[float, float, str]]]:
        """A bout, a lone sound or a tightly cut one. Now and then something else is heard in the bout."""
        rng, carry, first = self.rng, self._water(), next(bout)
        style = "bout" if kind == "machinery" else rng.choice(("bout", "alone", "cut"), p=(0.5, 0.25, 0.25))
        opening = [(kind, first)]
        if style == "bout" and rng.random() < 0.15 and (other := self._simulated())[0] != "machinery":
            opening.append((other[0], next(other[1])))
        turns = chain(opening, ((kind, sound) for sound in bout) if style == "bout" else ())
        if style == "cut":
            duration_s = len(first) / RATE + rng.uniform(0, 1) ** 2
        at_s = rng.uniform(0, 1.5 if style == "bout" else max(duration_s - len(first) / RATE, 0))
        snr_db = rng.uniform(-7, 14) if rng.random() < (0.3 if style == "cut" else 0.65) else rng.uniform(14, 45)
        sea, pauses_s = self._sea(duration_s), self._pauses_s(kind)
        if kind == "orca" and rng.random() < IN_COMPANY:
            company = self._stretch(self.others[rng.integers(len(self.others))], duration_s)
            sea, snr_db = Clip(np.resize(company.samples, len(sea.samples)), RATE), max(snr_db, 6)
        elif rng.random() < {"humpback": AMONG_SINGERS, "orca": IN_COMPANY / 2}.get(kind, 0):
            singers = self.singers[rng.integers(len(self.singers))].between(rng.uniform(0, 8), LONG_SCENE_S)
            sea, snr_db = mix(singers, sea, rng.uniform(-6, 10), 0, (150, 900)), max(snr_db, 6)
        samples = sea.samples.copy()
        spans: list[tuple[float, float, str]] = []
        for name, sound in turns:
            clip, band = carry(sound)
            under = sea.between(at_s, at_s + clip.duration_s)
            placed = place(clip, under, snr_db + rng.normal(0, 2), 0, band).samples
            samples[round(at_s * RATE) :][: len(placed)] += placed
            spans.append((at_s, at_s + len(sound) / RATE + 0.15, name))
            at_s += len(sound) / RATE + next(pauses_s)
            if at_s + min(len(sound) / RATE, 1.2) > duration_s:
                break
        return Clip(samples, RATE), spans

    def _pauses_s(self, kind: str) -> Iterator[float]:
        """The pauses of a bout. A singer's are short and even. Orcas' are mostly uneven, and sometimes a singer's."""
        rng = self.rng
        usual_s = between(0.3, 2.2, rng) if kind == "humpback" else between(0.35, 3, rng)
        unevenness = rng.uniform(0.1, 1) if kind in ("orca", "dolphin") else between(0.03, 0.5, rng)
        while True:
            yield usual_s * rng.lognormal(0, unevenness)

    def _heard(self, clip: Clip, spans: list[tuple[float, float, str]]) -> Iterator[Example]:
        boxes = detect(clip.resampled(int(self.rng.choice(RATES))), None)
        for box in boxes:
            middle_s = (box.start_s + box.end_s) / 2
            kinds = [kind for start_s, end_s, kind in spans if start_s <= middle_s <= end_s]
            if kinds and box.salience > 0.35:
                doubted = kinds[0] in IN_BOUTS and len(boxes) == 1 and box.salience < 0.85
                yield Example(box.traits, kinds[0], self.fold, len(boxes) ** -0.5 * (0.3 if doubted else 1))


class GatedStage(Stage):
    """Makes short scenes that have been through a noise gate. What it leaves of the sea twitters like faint song."""

    def _duration_s(self) -> float:
        return GATED_SCENE_S

    def _heard(self, clip: Clip, spans: list[tuple[float, float, str]]) -> Iterator[Example]:
        rng = self.rng
        window = int(rng.choice((512, 1024)))
        transform = signal.ShortTimeFFT.from_window("hann", RATE, window, window * 3 // 4)
        spectra = transform.stft(np.pad(clip.samples, (0, window)))
        power = np.abs(spectra) ** 2
        sea = ndimage.median_filter(np.quantile(power, 0.3, axis=1), 15)[:, None]
        passed = ndimage.gaussian_filter((power > between(5, 18, rng) * sea).astype(float), rng.uniform(0.6, 1.8, 2))
        gated = transform.istft(spectra * (passed + between(0.01, 0.15, rng)))[: len(clip.samples)]
        return super()._heard(Clip(gated.astype(np.float32), RATE), spans)


def _faded(length: int) -> Signal:
    return np.minimum(np.minimum(np.arange(length), np.arange(length)[::-1]) / (0.04 * RATE), 1)
