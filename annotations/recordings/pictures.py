"""Spectrograms of recordings, as PNG."""

from analysis.spectrogram.view import VERSION, View
from annotations.recordings import tile_cache
from annotations.recordings.derived import DerivedFiles
from annotations.recordings.models import Recording
from annotations.recordings.repairs import read_derived
from annotations.recordings.sound import Reader, summary_of


def picture(recording: Recording, view: View, *, coloured: bool) -> bytes:
    return tile_cache.cached(recording.sha256, f"{VERSION} {view} {coloured}", lambda: _draw(recording, view, coloured))


def _draw(recording: Recording, view: View, coloured: bool) -> bytes:
    # These load SciPy and Pillow, which the site can start without.
    from analysis.spectrogram.drawing import Levels, draw
    from analysis.spectrogram.images import colour_png, grey_png
    from analysis.spectrogram.overview import Geometry, map_tiers

    summary, overview = summary_of(recording), DerivedFiles(recording.sha256).overview

    def tiers(geometry: Geometry) -> list[Levels]:
        return read_derived(recording, overview, lambda path: map_tiers(path, geometry, summary))

    with Reader(recording, view.channel) as reader:
        levels = draw(view, summary, reader.read, tiers)
    return colour_png(levels, summary.backgrounds[view.channel - 1]) if coloured else grey_png(levels)
