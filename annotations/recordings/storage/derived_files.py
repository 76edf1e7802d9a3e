"""What is made from a file's bytes, and made again if it is deleted: summary, overview and working copy."""

import filecmp
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import soundfile
from django.conf import settings
from filelock import BaseFileLock, FileLock

from analysis.audio.errors import UnreadableAudio
from analysis.audio.reading import NO_AUDIO, Audio, read_through
from analysis.audio.seekable import SeekableAudio, open_seekable
from analysis.clip import Samples
from analysis.spectrogram.view import VERSION
from analysis.usable import FaultySpan
from annotations.core.errors import Unavailable
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.locations import flush_to_disk, site_folder

Progress: TypeAlias = Callable[[float], None]

DRAFTS = ("derived", "drafts")
_FLAC_CHANNELS, _FLAC_RATE = 8, 655_350


@dataclass(frozen=True)
class AudioFacts:
    """What reading a file from start to end showed."""

    rate: int
    channels: int
    frames: int
    damage: str
    decoded: bool
    faults: list[FaultySpan]
    noise: bytes
    """For `NoiseLevels.levels`."""


@dataclass(frozen=True)
class DerivedFiles:
    sha256: str

    @property
    def folder(self) -> Path:
        return Path(settings.ORCHIVE_HOME, "derived", "recordings", self.sha256[:2])

    @property
    def summary(self) -> Path:
        return self.folder / f"{self.sha256}.summary-{VERSION}.npz"

    @property
    def overview(self) -> Path:
        return self.folder / f"{self.sha256}.overview-{VERSION}"

    @property
    def working_copy(self) -> Path:
        return self.folder / f"{self.sha256}.flac"

    def lock(self) -> BaseFileLock:
        """The file lock that is held while these bytes are added, or their files are built."""
        return FileLock(site_folder("derived", "locks") / self.sha256[:3])

    def delete(self, *, spare: tuple[Path, ...] = ()) -> None:
        for path in set(self.folder.glob(f"{self.sha256}.*")) - set(spare):
            path.unlink(missing_ok=True)

    def sounds_like(self, other: "DerivedFiles") -> bool:
        """Whether two files' overviews are alike to the byte, as they are when only a header was edited."""
        return other.overview.exists() and filecmp.cmp(self.overview, other.overview, shallow=False)

    def is_continuation(self, earlier: "DerivedFiles") -> bool | None:
        """Whether this file begins with all of another's sound, and has more. None if the other's overview is gone."""
        from analysis.spectrogram.continuation import (
            is_continuation,  # It loads SciPy, which the site can start without.
        )
        from analysis.spectrogram.overview import Summary

        with suppress(BadZipFile, EOFError, KeyError, ValueError, FileNotFoundError):
            return is_continuation(*((each.overview, Summary.load(each.summary)) for each in (self, earlier)))
        return None

    def build(self, source: AudioPath, report: Progress | None = None) -> AudioFacts:
        """Make the derived files, in one pass over the audio.

        Nothing appears under its final name before it is whole.
        """
        with tempfile.TemporaryDirectory(dir=site_folder(*DRAFTS)) as name:
            drafts = Path(name)
            facts = read_through(source, lambda audio: self._draft(audio, drafts, report))
            self.folder.mkdir(parents=True, exist_ok=True)
            made = (self.working_copy,) * facts.decoded + (self.overview, self.summary)
            for path in made:
                flush_to_disk(drafts / path.name)
                (drafts / path.name).replace(path)
        self.delete(spare=made)
        return facts

    def _draft(self, audio: Audio, drafts: Path, report: Progress | None) -> AudioFacts:
        from analysis.spectrogram.survey import survey  # It loads SciPy, which the site can start without.

        seekable = audio if isinstance(audio, SeekableAudio) else None
        blocks = _counted(audio.blocks(), seekable.frames if seekable else 0, report)
        if not seekable:
            blocks = _copied(blocks, audio, drafts / self.working_copy.name)
        summary = survey(blocks, audio.rate, audio.channels, drafts / self.overview.name)
        summary.save(drafts / self.summary.name)
        return AudioFacts(
            audio.rate, audio.channels, summary.frames, audio.damage, not seekable, summary.faults or [], summary.noise
        )


def _counted(blocks: Iterator[Samples], expected: int, report: Progress | None) -> Iterator[Samples]:
    frames = 0
    for block in blocks:
        frames += len(block)
        if report:
            report(frames / expected if expected else 0)
        yield block
    if not frames:
        raise UnreadableAudio(NO_AUDIO)


def _copied(blocks: Iterator[Samples], audio: Audio, path: Path) -> Iterator[Samples]:
    """The blocks, written to a file that can be sought as they pass."""
    fits_flac = audio.channels <= _FLAC_CHANNELS and audio.rate <= _FLAC_RATE
    options = {"format": "FLAC", "compression_level": 0.0} if fits_flac else {"format": "RF64"}
    failure = Unavailable("The working copy of the audio could not be written. The server's disk may be full.")
    try:
        with soundfile.SoundFile(path, "w", audio.rate, audio.channels, "PCM_24", **options) as copy:
            for block in blocks:
                copy.write(block)
                yield block
            frames = copy.frames
    except soundfile.LibsndfileError as error:
        raise failure from error
    # libsndfile says nothing when its last write, on closing, fails.
    try:
        with open_seekable(path) as written:
            written.read(1, frames - 1, frames)
    except UnreadableAudio as error:
        raise failure from error
