"""Searching the archive by sound, in a worker, with the shortlist and the matcher of the suggestions."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.matching.features import CallFeatures
from annotations.calls.boxes import Box
from annotations.calls.models import Annotation
from annotations.detection.models import DEFAULT_THRESHOLD, Proposal, ProposalDescription, State
from annotations.matching.models import Clock, Description, Standing
from annotations.matching.references import ROWS_AT_ONCE, Entry, FollowingIndex, load_features
from annotations.recordings.models import ChannelStation, RecordingQuerySet

RESULTS = 48
PROPOSED = max(Standing) + 1
STANDINGS: dict[str, list[int]] = {
    "unlabelled": [Standing.UNLABELLED, PROPOSED],
    "proposed": [PROPOSED],
    "labelled": [Standing.LABELLED, Standing.VERIFIED],
    "verified": [Standing.VERIFIED],
}
_KINDS = PROPOSED + 1


def _load(keys: Sequence[int]) -> dict[int, CallFeatures]:
    proposed = load_features([-key for key in keys if key < 0], ProposalDescription.objects)
    return load_features([key for key in keys if key > 0]) | {-pk: features for pk, features in proposed.items()}


class Archive(FollowingIndex):
    """Keys are annotation ids and negated proposal ids. An entry's type holds its channel and its standing."""

    def __init__(self) -> None:
        super().__init__(_load)

    def changes(self, since: int | None, clock: Clock) -> Iterator[Entry]:
        newer = {} if since is None else {"sequence__gt": since}
        columns: tuple[str, ...] = (
            "pk",
            "standing",
            "annotation__channel",
            "annotation__recording",
            "vector",
            "version",
        )
        for pk, standing, channel, *rest in (
            Description.objects.filter(**newer).values_list(*columns).iterator(ROWS_AT_ONCE)
        ):
            yield Entry(pk, None if standing == Standing.GONE else channel * _KINDS + standing, *rest)
        columns = (
            "pk",
            *(f"proposal__{name}" for name in ("state", "score", "channel", "recording")),
            "vector",
            "version",
        )
        proposed = ProposalDescription.objects.filter(**newer).values_list(*columns)
        for pk, state, score, channel, *rest in proposed.iterator(ROWS_AT_ONCE):
            is_likely = state == State.OPEN and score >= DEFAULT_THRESHOLD
            yield Entry(-pk, channel * _KINDS + PROPOSED if is_likely else None, *rest)

    def nearest(
        self,
        query: CallFeatures,
        recordings: RecordingQuerySet,
        source: Box | None,
        station: str = "",
        status: str = "",
    ) -> list[dict[str, Any]]:
        self.catch_up()
        index = self.index
        allowed = np.isin(index.groups, list(recordings.values_list("pk", flat=True)))
        if status:
            allowed &= np.isin(index.types % _KINDS, STANDINGS[status])
        if station:
            allowed &= self._at(station)
        if source:
            allowed &= ~np.isin(index.keys, _same_sound(source))
        found = index.nearest(query, allowed, RESULTS)
        return [{"key": neighbour.key, "score": round(neighbour.score, 2)} for neighbour in found]

    def _at(self, station: str) -> NDArray[np.bool_]:
        links = ChannelStation.objects.filter(station__name=station).values_list("recording", "channel")
        return np.isin(
            self.index.groups << 16 | self.index.types // _KINDS, [pk << 16 | channel for pk, channel in links]
        )


def _same_sound(box: Box) -> list[int]:
    here = {"recording": box.recording_id, "channel": box.channel}
    middle_s = (box.start_s + box.end_s) / 2
    calls = Annotation.objects.filter(**here).overlapping(middle_s, middle_s).values_list("pk", flat=True)
    proposals = Proposal.objects.filter(**here).overlapping(middle_s, middle_s).values_list("pk", flat=True)
    return [*calls, *(-pk for pk in proposals)]


@cache
def archive() -> Archive:
    return Archive()
