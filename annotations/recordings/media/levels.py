"""Part of a recording in physical units: its levels, waveform and spectrum, and its figure for a paper.

Nothing here is cached, so a change of sensitivity shows at once.
"""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from django.http import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.clip import Clip
from annotations.core.errors import Refused
from annotations.core.figures import JournalFigure, wrapped
from annotations.recordings.media.api import Number, PartQuery, RecordingPartView
from annotations.recordings.media.sound import Reader
from annotations.recordings.media.unbroken import unbroken_at
from annotations.recordings.models import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.spectrogram.levels import Densities

MOST_MEASURED_SAMPLES = 6_000_000
WAVEFORM_COLUMNS = 400
FIGURE_COLUMNS = 1200
COLOUR_MAPS = {"magma": "magma", "viridis": "viridis", "paper": "gray_r", "night": "gray"}


class LevelsQuery(PartQuery):
    window_s = Number(min_value=0.0005, max_value=1, required=False, help_text="The length of the Hann window.")

    def defaults(self, recording: Recording) -> dict[str, Any]:
        return super().defaults(recording) | {"window_s": recording.default_window_s}

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        part, top_hz = super().validate(given), self.context["recording"].rate / 2
        if part["low_hz"] >= top_hz:
            raise serializers.ValidationError({"low_hz": f"The recording holds nothing above {top_hz:g} Hz."})
        return part | {"high_hz": min(part["high_hz"], top_hz)}


class FigureQuery(LevelsQuery):
    colour_map = serializers.ChoiceField(list(COLOUR_MAPS), default="magma")
    title = serializers.CharField(max_length=100, default="")
    titled = serializers.ChoiceField(["yes", "no"], default="yes", help_text="Whether it has its title and caption.")

    def defaults(self, recording: Recording) -> dict[str, Any]:
        return super().defaults(recording) | {"high_hz": recording.default_high_hz}


class LevelsSerializer(serializers.Serializer[Any]):
    unit = serializers.CharField(help_text="dB re 1 µPa if the deployment has a sensitivity, or else dBFS.")
    density_unit = serializers.CharField()
    rms_db = serializers.FloatField(help_text="Within the band.")
    peak_db = serializers.FloatField(help_text="Zero to peak, within the band.")
    waveform = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="Each column's least and greatest."
    )
    waveform_unit = serializers.CharField(help_text="Pa, or FS for shares of full scale.")
    spectrum_db = serializers.ListField(child=serializers.FloatField(), help_text="Mean power spectral density.")
    first_hz = serializers.FloatField()
    step_hz = serializers.FloatField()


class Excerpt:
    """The sound that a query asks for, with its calibration. It ends at the next cut, unless it is wanted `whole`."""

    def __init__(self, recording: Recording, part: dict[str, Any], *, whole: bool = False) -> None:
        self.recording, self.part = recording, part
        self.is_broken = whole and not unbroken_at(recording, part["start"]).holds((part["start"], part["end"]))
        self.reader = Reader(
            recording, part["channel"], part["end"], within_s=None if self.is_broken else part["start"]
        )
        self.speed = self.reader.unbroken.speed
        start, end = self.reader.frames((part["start"], part["end"]))
        self.frames = (start, max(end, start + 1))
        self.band = (part["low_hz"], part["high_hz"])
        self.sensitivity_db = recording.sensitivity_of(part["channel"], part["start"])
        self.offset_db = self.sensitivity_db or 0
        self.unit = "dBFS" if self.sensitivity_db is None else "dB re 1 µPa"
        self.density_unit = "dBFS/Hz" if self.sensitivity_db is None else "dB re 1 µPa²/Hz"

    def densities(self, columns: int) -> "Densities":
        from analysis.spectrogram.levels import densities  # It loads SciPy, which the site can start without.

        with self.reader as reader:
            found = densities(reader.read, self.recording.rate, self.frames, self.band, self.part["window_s"], columns)
        power = found.power * np.float32(self.speed)
        return replace(found, power=power, first_hz=found.first_hz / self.speed, row_hz=found.row_hz / self.speed)


class Levels(RecordingPartView):
    """The levels, waveform and spectrum of up to 6,000,000 samples."""

    query = LevelsQuery

    @extend_schema(parameters=[LevelsQuery], responses=LevelsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        from analysis.spectrogram.levels import band_levels
        from analysis.spectrogram.spectra import decibels

        excerpt = Excerpt(*self.asked_for(request, pk))
        rate, length = excerpt.recording.rate, excerpt.frames[1] - excerpt.frames[0]
        if length > MOST_MEASURED_SAMPLES:
            raise Refused(f"Levels are measured over up to {MOST_MEASURED_SAMPLES / rate:.0f} s at this sample rate.")
        with excerpt.reader as reader:
            samples = reader.read(*excerpt.frames)
        rms_db, peak_db = (round(db + excerpt.offset_db, 2) for db in band_levels(Clip(samples, rate), excerpt.band))
        scale = 1 if excerpt.sensitivity_db is None else 10 ** (excerpt.sensitivity_db / 20) / 1e6
        columns = np.array_split(samples - samples.mean(), min(WAVEFORM_COLUMNS, length))
        found = excerpt.densities(1 + length // 100_000)
        measured = {
            "unit": excerpt.unit,
            "density_unit": excerpt.density_unit,
            "rms_db": rms_db,
            "peak_db": peak_db,
            "waveform": [[float(f"{float(end) * scale:.4g}") for end in (each.min(), each.max())] for each in columns],
            "waveform_unit": "FS" if excerpt.sensitivity_db is None else "Pa",
            "spectrum_db": (decibels(found.power.mean(axis=0)).astype(float) + excerpt.offset_db).round(2).tolist(),
            "first_hz": found.first_hz,
            "step_hz": found.row_hz,
        }
        response = Response(measured)
        add_never_cache_headers(response)
        return response


class SpectrogramFigure(RecordingPartView):
    query = FigureQuery
    suffix: ClassVar[str]

    def answer(self, request: Request, pk: int) -> HttpResponseBase:
        recording, part = self.asked_for(request, pk)
        excerpt = Excerpt(recording, part, whole=True)
        found = excerpt.densities(FIGURE_COLUMNS)
        name = f"{slugify(PurePath(recording.name).stem) or 'recording'}-{part['start']:.1f}s"
        bare = part["titled"] == "no"
        draw = partial(_draw, excerpt=excerpt, found=found, caption="" if bare else _caption(excerpt, found))
        rows, simulated = partial(_rows, excerpt, found), bare and recording.collection.simulated
        response = JournalFigure(name, part["title"], draw, rows, (7, 4.2), simulated).response(request, self.suffix)
        add_never_cache_headers(response)
        return response


class SvgFigure(SpectrogramFigure):
    """A spectrogram with axes, a colour bar and a caption of its settings."""

    suffix = "svg"

    @extend_schema(parameters=[FigureQuery], responses={(200, "image/svg+xml"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return self.answer(request, pk)


class PngFigure(SpectrogramFigure):
    """A spectrogram with axes, a colour bar and a caption of its settings."""

    suffix = "png"

    @extend_schema(parameters=[FigureQuery], responses={(200, "image/png"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return self.answer(request, pk)


class FigureTable(SpectrogramFigure):
    """The figure's numbers: a row for each moment, with the power spectral density at each frequency."""

    suffix = "csv"

    @extend_schema(parameters=[FigureQuery], responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        return self.answer(request, pk)


def _span_s(excerpt: Excerpt) -> tuple[float, float]:
    """Where a figure's time axis begins and ends."""
    start_s, end_s = (frame / excerpt.recording.rate for frame in excerpt.frames)
    return start_s, start_s + (end_s - start_s) * excerpt.speed


def _rows(excerpt: Excerpt, found: "Densities") -> Iterator[list[Any]]:
    from analysis.spectrogram.spectra import decibels

    levels = (decibels(found.power).astype(float) + excerpt.offset_db).round(1)
    yield ["time_s", "unit", *(f"{found.first_hz + row * found.row_hz:.1f}" for row in range(levels.shape[1]))]
    middles_s = np.linspace(*_span_s(excerpt), 2 * len(levels) + 1)[1::2].round(6)
    for time_s, spectrum in zip(middles_s.tolist(), levels, strict=True):
        yield [time_s, excerpt.density_unit, *spectrum.tolist()]


def _draw(figure: "Figure", excerpt: Excerpt, found: "Densities", caption: str) -> None:
    from analysis.spectrogram.spectra import decibels

    levels = decibels(found.power).T + excerpt.offset_db
    quiet, loud = np.quantile(levels, [0.25, 0.9995])
    loud = max(loud, quiet + 20)
    unit, size = ("kHz", 1000) if excerpt.band[1] > 2000 else ("Hz", 1)
    low, high = ((found.first_hz + (row - 0.5) * found.row_hz) / size for row in (0, len(levels)))
    axes = figure.subplots()
    image = axes.imshow(
        levels,
        COLOUR_MAPS[excerpt.part["colour_map"]],
        aspect="auto",
        vmin=max(quiet, loud - 80),
        vmax=loud,
        origin="lower",
        extent=(*_span_s(excerpt), low, high),
    )
    axes.set(xlabel="Time (s)", ylabel=f"Frequency ({unit})")
    axes.set_ylim(excerpt.band[0] / excerpt.speed / size, excerpt.band[1] / excerpt.speed / size)
    axes.ticklabel_format(useOffset=False)
    figure.colorbar(image, label=f"Power spectral density ({excerpt.density_unit})", extend="both", pad=0.02)
    if caption:
        figure.supxlabel("\n".join(wrapped(caption, figure.get_figwidth() - 0.2, 7)), x=0.01, ha="left", fontsize=7)


def _caption(excerpt: Excerpt, found: "Densities") -> str:
    recording, channel, analyser = excerpt.recording, excerpt.part["channel"], found.analyser
    collection, link = recording.collection, recording.link_of(channel, excerpt.part["start"])
    source = [recording.name, f"channel {channel}", link.station.name if link else ""]
    known = recording.segment_at(excerpt.part["start"]).start_at(excerpt.part["start"], channel)
    if known and not known.moment:
        source.append(str(known))
    if start := known.moment:
        source.append(f"from {start:%Y-%m-%d %H:%M:%S}.{start.microsecond // 100_000} {start:%Z}")
    after = excerpt.frames[1] > recording.frames and excerpt.reader.after
    column_s = (excerpt.frames[1] - excerpt.frames[0]) * excerpt.speed / recording.rate / len(found.power)
    sentences = [
        collection.simulated and "Simulated sound",
        ", ".join(filter(None, source)),
        after and f"Runs on into {after.name} at {recording.duration_s:g} s",
        excerpt.is_broken and "The recorder was stopped within this stretch, which is shown as it lies in the file",
        excerpt.speed != 1 and f"Both axes are corrected for a tape speed of {excerpt.speed:g}",
        f"Sample rate {recording.rate:,} Hz; Hann window of {analyser.length:,} samples "
        f"({1000 * analyser.length / recording.rate:.3g} ms), FFT of {analyser.size:,}; "
        f"mean power in cells of {column_s:.3g} s by {found.row_hz:.3g} Hz",
        found.share < 1 and f"Each column is from the middle {100 * found.share:.2g}% of its time",
        "Not calibrated: a full-scale sample is 0 dBFS"
        if excerpt.sensitivity_db is None
        else f"A full-scale sample is {excerpt.sensitivity_db:g} dB re 1 µPa",
        collection.credit and f"Recording: {textwrap.shorten(collection.credit, 250).rstrip('.')}",
        collection.licence and f"Licence: {collection.licence.rstrip('.')}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)
