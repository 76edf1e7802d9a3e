from annotations.recordings.models.collections import Collection
from annotations.recordings.models.coverage import CoverageDay, UnclaimedFile
from annotations.recordings.models.deployments import Deployment, Station, WatchedPath
from annotations.recordings.models.long_term import LongTermColumns, LongTermDay
from annotations.recordings.models.noise import NoiseLevels
from annotations.recordings.models.pending import Change, PendingChange, PendingChangeQuerySet
from annotations.recordings.models.recordings import (
    CLOCK_FIELDS,
    START_FIELDS,
    Recording,
    RecordingQuerySet,
    StorageFolder,
    segments_prefetch,
    visible_recording,
)
from annotations.recordings.models.segments import (
    LONG_SEGMENT_S,
    ChannelStation,
    NamedBy,
    Segment,
    SegmentChange,
    SegmentQuerySet,
    load_stations,
)
from annotations.recordings.models.uploads import Upload
from annotations.recordings.models.usable import MarkedSpan, PeriodMark, UnusableSpan
from annotations.recordings.segments.starts import StartSource

__all__ = [
    "CLOCK_FIELDS",
    "LONG_SEGMENT_S",
    "START_FIELDS",
    "Change",
    "ChannelStation",
    "Collection",
    "CoverageDay",
    "Deployment",
    "LongTermColumns",
    "LongTermDay",
    "MarkedSpan",
    "NamedBy",
    "NoiseLevels",
    "PendingChange",
    "PendingChangeQuerySet",
    "PeriodMark",
    "Recording",
    "RecordingQuerySet",
    "Segment",
    "SegmentChange",
    "SegmentQuerySet",
    "StartSource",
    "Station",
    "StorageFolder",
    "UnclaimedFile",
    "UnusableSpan",
    "Upload",
    "WatchedPath",
    "load_stations",
    "segments_prefetch",
    "visible_recording",
]
