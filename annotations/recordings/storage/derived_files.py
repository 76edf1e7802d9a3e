"""What is made from a file's bytes, and made again if it is deleted: summary, overview, working copy and found calls.

They are a cache with a cap, and a short file gets them only once somebody opens it.
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import soundfile
from filelock import BaseFileLock, FileLock

from analysis.audio.errors import UnreadableAudio
from analysis.audio.outline import Outline
from analysis.audio.reading import NO_AUDIO, Audio, read_through
from analysis.audio.seekable import SeekableAudio, open_seekable
from analysis.clip import Samples
from analysis.spectrogram.view import VERSION
from analysis.usable import FaultySpan
from annotations.core.errors import Unavailable
from annotations.recordings.storage import derived_cap
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.locations import flush_to_disk, site_folder

if TYPE_CHECKING:
    from analysis.detection.scanner import Detection

Progress: TypeAlias = Callable[[float], None]

DRAFTS = ("derived", "drafts")
LONGEST_SHORT_S, MOST_SHORT_SAMPLES = 120, 12_000_000
MOST_CHANNELS_SCANNED = 4
"""How many channels are scanned in one pass. Each holds about 12 MB of sound."""
_FLAC_CHANNELS, _FLAC_RATE = 8, 655_350


def is_short(frames: int, rate: int, channels: int) -> bool:
    """Whether audio fits in memory, and is read through in a moment."""
    return frames <= LONGEST_SHORT_S * rate and frames * channels <= MOST_SHORT_SAMPLES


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
    long_term: Sequence[bytes]
    """For each channel's `LongTermColumns.levels`."""
    outline: Outline


@dataclass(frozen=True)
class DerivedFiles:
    sha256: str

    @property
    def folder(self) -> Path:
        return derived_cap.capped_folder() / self.sha256[:2]

    @property
    def summary(self) -> Path:
        return self.folder / f"{self.sha256}.summary-{VERSION}.npz"

    @property
    def overview(self) -> Path:
        return self.folder / f"{self.sha256}.overview-{VERSION}"

    @property
    def working_copy(self) -> Path:
        return self.folder / f"{self.sha256}.flac"

    @property
    def calls(self) -> Path:
        """What the detector found as the file was added, which waits here for its scan."""
        return self.folder / f"{self.sha256}{derived_cap.FOUND_CALLS}"

    def lock(self) -> BaseFileLock:
        """The file lock that is held while these bytes are added, or their files are built."""
        return FileLock(site_folder("derived", "locks") / self.sha256[:3])

    def delete(self, *, spare: tuple[Path, ...] = ()) -> None:
        for path in set(self.folder.glob(f"{self.sha256}.*")) - set(spare):
            path.unlink(missing_ok=True)

    def looks_like(self, other: "DerivedFiles") -> bool:
        """Whether two files' overviews are alike but for rounding, as they are when only a header was edited."""
        if not other.overview.exists() or other.overview.stat().st_size != self.overview.stat().st_size:
            return False
        own, theirs = (np.memmap(each.overview, np.uint8, "r") for each in (self, other))
        return bool((np.maximum(own, theirs) - np.minimum(own, theirs)).max() <= 1)

    def found_calls(self) -> "dict[int, list[Detection]] | None":
        """Each channel's calls, if the present detector found them as the file was added."""
        from analysis.detection.detector import DETECTOR  # It loads SciPy, which the site can start without.
        from analysis.detection.scanner import Detection

        try:
            channels = json.loads(self.calls.read_bytes())[str(DETECTOR)]
        except (OSError, ValueError, KeyError):
            return None
        no_traits = np.zeros(0, np.float32)
        return {int(n): [Detection(**each, traits=no_traits) for each in calls] for n, calls in channels.items()}

    def build(
        self, source: AudioPath, report: Progress | None = None, *, for_pictures: bool = True, for_scan: bool = False
    ) -> AudioFacts:
        """Measure the audio and make its derived files, in one pass. None appears under its name before it is whole.

        A short file gets them only `for_pictures`. `for_scan` has a long one's calls found too.
        """
        return read_through(source, lambda audio: self._build(audio, report, for_pictures, for_scan))

    def _build(self, audio: Audio, report: Progress | None, for_pictures: bool, for_scan: bool) -> AudioFacts:
        blocks = _counted(audio.blocks(), audio.frames if isinstance(audio, SeekableAudio) else 0, report)
        opening, is_all = _opening(blocks, audio)
        if is_all and not for_pictures:
            return _measure(iter(opening), audio, None)
        with tempfile.TemporaryDirectory(dir=site_folder(*DRAFTS)) as name:
            drafts, blocks = Path(name), chain(_emptying(opening), blocks)
            if not isinstance(audio, SeekableAudio):
                blocks = _copied(blocks, audio, drafts / self.working_copy.name)
            if for_scan and not is_all and audio.channels <= MOST_CHANNELS_SCANNED:
                blocks = _scanned(blocks, audio, drafts / self.calls.name)
            facts = _measure(blocks, audio, (drafts / self.overview.name, drafts / self.summary.name))
            self.folder.mkdir(parents=True, exist_ok=True)
            # The summary comes last, since it shows that the rest is there.
            made = [
                x for x in (self.working_copy, self.calls, self.overview, self.summary) if (drafts / x.name).exists()
            ]
            for path in made:
                flush_to_disk(drafts / path.name)
                (drafts / path.name).replace(path)
        self.delete(spare=(*made, self.calls))
        derived_cap.make_room_for(made)
        return facts


def _measure(blocks: Iterator[Samples], audio: Audio, drafts: tuple[Path, Path] | None) -> AudioFacts:
    """Survey the audio and, given their paths, write its overview and its summary."""
    from analysis.spectrogram.survey import survey  # It loads SciPy, which the site can start without.

    outline = Outline(audio.channels)

    def outlined() -> Iterator[Samples]:
        for block in blocks:
            outline.add(block)
            yield block

    found = survey(outlined(), audio.rate, audio.channels, drafts and drafts[0])
    if drafts:
        found.save(drafts[1])
    decoded, faults = not isinstance(audio, SeekableAudio), found.faults or []
    return AudioFacts(
        audio.rate, audio.channels, found.frames, audio.damage, decoded, faults, found.noise, found.long_term, outline
    )


def _opening(blocks: Iterator[Samples], audio: Audio) -> tuple[list[Samples], bool]:
    """Read on until it shows whether the audio is short. Returns what was read, and whether it is."""
    if isinstance(audio, SeekableAudio) and not is_short(audio.frames, audio.rate, audio.channels):
        return [], False
    opening, frames = [], 0
    for block in blocks:
        opening.append(block)
        if not is_short(frames := frames + len(block), audio.rate, audio.channels):
            return opening, False
    return opening, True


def _emptying(blocks: list[Samples]) -> Iterator[Samples]:
    """The blocks, each of which is let go of as it is taken."""
    while blocks:
        yield blocks.pop(0)


def _scanned(blocks: Iterator[Samples], audio: Audio, path: Path) -> Iterator[Samples]:
    """The blocks, whose calls are written to a file once they have all passed."""
    from analysis.detection.detector import DETECTOR
    from analysis.detection.files import ChannelScanners

    scanners, works = ChannelScanners(audio.rate, range(1, audio.channels + 1)), True
    for block in blocks:
        # Sound that breaks the detector is added all the same. Its scan meets the fault again, and reports it.
        try:
            if works:
                scanners.feed(block)
        except Exception:
            works = False
        yield block
    with suppress(Exception):
        if works:
            found = {channel: list(map(_without_traits, calls)) for channel, calls in scanners.finish().items()}
            path.write_text(json.dumps({str(DETECTOR): found}))


def _without_traits(call: "Detection") -> dict[str, object]:
    return {name: value for name, value in vars(call).items() if name != "traits"}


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
