"""The noise levels that were measured in each recording."""

import numpy as np
from django.db import models
from numpy.typing import NDArray

from analysis.noise.bands import band_count, slice_count, unpack
from annotations.recordings.models.recordings import Recording


class NoiseLevels(models.Model):
    """A recording's third-octave levels in dBFS, every ten seconds. Backups keep them, as the audio may be away."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="noise")
    levels = models.BinaryField(help_text="As analysis.noise.bands packs them.")

    def __str__(self) -> str:
        return f"noise levels of recording {self.recording_id}"

    def by_channel(self) -> NDArray[np.float32]:
        """The levels by channel, slice and band."""
        recording = self.recording
        return unpack(self.levels, recording.channels, slice_count(recording.duration_s), band_count(recording.rate))
