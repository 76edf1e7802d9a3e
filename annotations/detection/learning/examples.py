"""What people have said about sounds, as examples for the classifier."""

import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from analysis.clip import Clip
from analysis.detection.classifier import Sound
from analysis.detection.excerpt import Excerpt
from analysis.detection.scanner import CONTEXT_S, Detection
from annotations.calls.assignment.box_comparison import holds, shared_s
from annotations.calls.choices import LONGEST_CALL_S, CallStatus, Status
from annotations.calls.models import Call, Stretch
from annotations.jobs.models import Job
from annotations.recordings.media.sound import Reader
from annotations.recordings.models import Collection, Recording
from annotations.vocabulary.models import Label

MOST_OF_A_KIND = 500
"""The most examples that are drawn, at random, from each source.

That many settle a hundred weights, in under a minute.
"""
CALLS = Q(label__in=Label.objects.of_orcas())
OTHER_SPECIES = Q(label__species__gt="") & ~CALLS
NOISES = ("background", "boat", "echolocation", "rub", "sonar")
NOT_CALLS = Q(label__species="") & (Q(label__catalog__isnull=False) | Q(label__name__in=NOISES))
VOICES = Q(label__catalog=None, label__name="voice-over")
ONE_CALL_S = 5


@dataclass(frozen=True)
class MarkedSound:
    """A part of a channel, and what a person has said that it holds."""

    recording_id: int
    channel: int
    start_s: float
    end_s: float
    sound: Sound


@dataclass(frozen=True, eq=False)
class Example:
    recording_id: int
    sound: Sound
    box: Detection
    proposed: bool
    """Whether the detector draws this box. No classifier is ever asked about one that it does not."""


def marks_in(collections: QuerySet[Collection]) -> list[MarkedSound]:
    here = Q(recording__collection__in=collections, recording__deleted=False)
    verified = Call.objects.verified().filter(here, unsure=False)
    sources = (
        (verified.filter(CALLS), Sound.ORCA),
        (verified.filter(VOICES), Sound.VOICE_OVER),
        (verified.filter(OTHER_SPECIES), Sound.OTHER_SPECIES),
        (verified.filter(NOT_CALLS), Sound.BACKGROUND),
        (Call.objects.filter(here, status=CallStatus.DISMISSED), Sound.BACKGROUND),
        (Stretch.objects.visible_to(None).filter(here, deleted=False), Sound.BACKGROUND),
    )
    marks: list[MarkedSound] = []
    for rows, sound in sources:
        places = rows.order_by("pk").values_list("recording", "channel", "start_s", "end_s")
        whole = [MarkedSound(*place, sound) for place in places]
        # A long box round a bout or a boat also holds other things.
        if rows.model is Call and sound != Sound.VOICE_OVER:
            whole = [mark for mark in whole if mark.end_s - mark.start_s <= LONGEST_CALL_S]
        pieces = [piece for mark in whole for piece in _pieces(mark)]
        marks += random.Random(0).sample(pieces, min(len(pieces), MOST_OF_A_KIND))
    return sorted(marks, key=lambda mark: (mark.recording_id, mark.channel, mark.start_s))


def _pieces(mark: MarkedSound) -> Iterator[MarkedSound]:
    for offset_s in range(0, max(int(mark.end_s - mark.start_s), 1), LONGEST_CALL_S):
        start_s = mark.start_s + offset_s
        yield MarkedSound(
            mark.recording_id, mark.channel, start_s, min(start_s + LONGEST_CALL_S, mark.end_s), mark.sound
        )


def examples_in(collections: QuerySet[Collection], job: Job) -> list[Example]:
    """The examples in all that people have marked there, with a checkpoint after each mark is listened to.

    Each sound counts once, even if it was both dismissed and left out of a fully annotated stretch.
    """
    marks = job.once("marks", lambda: [asdict(mark) for mark in marks_in(collections)])
    examples: dict[tuple[int, int, Sound], list[Example]] = {}
    for done, fields in enumerate(marks):
        mark = MarkedSound(**fields | {"sound": Sound(fields["sound"])})
        heard = job.once(f"mark {done}", partial(_examples_as_data, mark), done / len(marks))
        found = [Example(mark.recording_id, mark.sound, Detection(**each["box"]), each["proposed"]) for each in heard]
        earlier = examples.setdefault((mark.recording_id, mark.channel, mark.sound), [])
        earlier += [each for each in found if not any(_coincide(each.box, other.box) for other in earlier)]
    return [example for alike in examples.values() for example in alike]


def _examples_as_data(mark: MarkedSound) -> list[dict[str, Any]]:
    """The examples in one marked part, as plain data. There are none if its recording has been erased meanwhile."""
    recording = Recording.objects.select_related("storage").filter(pk=mark.recording_id).first()
    if recording is None:
        return []
    start_s = max(mark.start_s - CONTEXT_S, 0)
    # The detector hears a file as it lies, at whatever speed.
    with Reader(recording, mark.channel, mark.end_s) as reader:
        samples = reader.read(*reader.frames((start_s, mark.end_s + CONTEXT_S)))
    excerpt = Excerpt(Clip(samples, recording.rate), start_s)
    return [asdict(example) for example in _examples(mark, excerpt)]


def _coincide(one: Detection, other: Detection | MarkedSound) -> bool:
    return holds(one, other) or holds(other, one)


def _examples(mark: MarkedSound, excerpt: Excerpt) -> list[Example]:
    """The detector's boxes in the marked part or, if it has none, the part itself."""
    found = [box for box in excerpt.detections if _coincide(box, mark)]
    if mark.sound == Sound.ORCA and mark.end_s - mark.start_s <= ONE_CALL_S:
        found = sorted(found, key=lambda box: -box.salience)[:1]
    middle_s = (mark.start_s + mark.end_s) / 2
    plain = excerpt.box(max(mark.start_s, middle_s - 1), min(mark.end_s, middle_s + 1))
    boxes = found or ([plain] if plain else [])
    if mark.sound == Sound.BACKGROUND:
        nearby = Call.objects.filter(recording=mark.recording_id, channel=mark.channel, status__in=Status.values)
        nearby = nearby.overlapping(mark.start_s - CONTEXT_S, mark.end_s + CONTEXT_S)
        others = list(nearby.exclude(pk__in=nearby.filter(NOT_CALLS)))
        boxes = [box for box in boxes if not any(shared_s(box, other) >= 0 for other in others)]
    return [Example(mark.recording_id, mark.sound, box, proposed=bool(found)) for box in boxes]
