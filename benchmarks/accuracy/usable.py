"""How much working sound is called unusable, and which faulty streams are found, in the folder in ORCHIVE_TEST_DATA."""

import csv
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray
from scipy import signal

from analysis.audio.reading import AUDIO_SUFFIXES, read_through
from analysis.clip import Samples
from analysis.spectrogram.survey import survey
from analysis.usable import LOWEST_USABLE_RATE
from tests.real_data import REAL_DATA

WORKING = "recordings background no-orca watkins other-orcas other-species tape-queries field-queries"
Sound = tuple[Samples, int]


def in_16_bits(samples: NDArray[np.floating]) -> Samples:
    return np.asarray(np.round(samples * 32768) / 32768, np.float32)


def low_passed(samples: Samples, rate: int) -> Sound:
    return in_16_bits(signal.sosfilt(signal.butter(8, min(3000, 0.4 * rate), fs=rate, output="sos"), samples, 0)), rate


def as_mp3(samples: Samples, rate: int) -> Sound:
    soundfile.write(file := io.BytesIO(), soxr.resample(samples, rate, 44_100), 44_100, format="MP3")
    return soundfile.read(io.BytesIO(file.getvalue()), dtype="float32", always_2d=True)[0], 44_100


TREATMENTS: dict[str, Callable[[Samples, int], Sound]] = {
    "as it is": lambda samples, rate: (samples, rate),
    "as MP3": as_mp3,
    "low-passed at 3 kHz": low_passed,
    "20 dB down, 16 bits": lambda samples, rate: (in_16_bits(samples / 10), rate),
    "40 dB down": lambda samples, rate: ((samples / 100).astype(np.float32), rate),
    "40 dB down, 16 bits": lambda samples, rate: (in_16_bits(samples / 100), rate),
}


def read(path: Path) -> Sound:
    return read_through(path, lambda audio: (np.concatenate(list(audio.blocks())), audio.rate))


def unusable_s(samples: Samples, rate: int) -> float:
    """Summed over the channels."""
    with tempfile.TemporaryDirectory() as folder:
        faults = survey([samples], rate, samples.shape[1], Path(folder, "overview")).faults
    return sum(span.end_s - span.start_s for span in faults or ())


def main() -> None:
    data = REAL_DATA
    paths = [path for folder in WORKING.split() for path in data.glob(f"{folder}/*") if path.suffix in AUDIO_SUFFIXES]
    sounds = [sound for sound in map(read, paths) if sound[1] >= LOWEST_USABLE_RATE]
    total_s = sum(samples.size / rate for samples, rate in sounds)
    print(f"{len(sounds)} working files, with {total_s:,.0f} s over their channels")
    for name, treat in TREATMENTS.items():
        print(f"  {name}: {sum(unusable_s(*treat(*sound)) for sound in sounds) / total_s:.1%} unusable")
    for row in csv.DictReader((data / "streams" / "labels.csv").read_text().splitlines()):
        samples, rate = read(data / "streams" / row["file"])
        print(f"{row['file']}, {row['state']}: {unusable_s(samples, rate) * rate / samples.size:.0%} unusable")


if __name__ == "__main__":
    main()
