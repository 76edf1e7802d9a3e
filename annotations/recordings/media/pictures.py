"""Spectrograms of recordings, as PNG."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.spectrogram.view import VERSION, View
from annotations.core.errors import Unavailable
from annotations.recordings.media.sound import Reader, summary_of
from annotations.recordings.models import Recording
from annotations.recordings.storage import tile_cache
from annotations.recordings.storage.derived_files import DerivedFiles
from annotations.recordings.storage.repairs import read_derived


def picture(recording: Recording, view: View, *, coloured: bool) -> bytes:
    """The PNG of a view, from the cache if it is there. Past the recording's end it runs on into the next file."""
    with Reader(recording, view.channel) as reader:
        key = f"{VERSION} {view} {coloured}{reader.neighbours_key((view.start_s, view.end_s))}"
        return tile_cache.cached(recording.sha256, key, lambda: _draw(recording, view, reader, coloured))


def _draw(recording: Recording, view: View, reader: Reader, coloured: bool) -> bytes:
    from analysis.spectrogram.images import colour_png, grey_png  # It loads Pillow, which the site can start without.

    levels = _levels(recording, view, reader)
    own = max(math.ceil((recording.duration_s - view.start_s) / view.column_s - 1e-6), 0)
    if own < view.width and (after := reader.after):
        start_s = max(view.start_s + own * view.column_s - recording.duration_s, 0)
        rest = replace(view, start_s=start_s, end_s=view.end_s - recording.duration_s, width=view.width - own)
        # Tiles pass the end as a matter of course, and must not fail with a neighbour whose audio is away.
        with Reader(after, view.channel) as next_reader, suppress(*() if after.file.exists() else (Unavailable,)):
            levels[:, own:] = _levels(after, rest, next_reader)
    return colour_png(levels, summary_of(recording).backgrounds[view.channel - 1]) if coloured else grey_png(levels)


def _levels(recording: Recording, view: View, reader: Reader) -> NDArray[np.uint8]:
    # These load SciPy, which the site can start without.
    from analysis.spectrogram.drawing import Levels, draw
    from analysis.spectrogram.overview import Geometry, map_tiers

    summary, overview = summary_of(recording), DerivedFiles(recording.sha256).overview

    def tiers(geometry: Geometry) -> list[Levels]:
        return read_derived(recording, overview, lambda path: map_tiers(path, geometry, summary))

    return draw(view, summary, reader.read, tiers)
