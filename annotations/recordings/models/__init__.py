from annotations.recordings.models.collections import Collection
from annotations.recordings.models.deployments import Deployment, Station, WatchedPath
from annotations.recordings.models.long_term import LongTermColumns, LongTermDay
from annotations.recordings.models.pending import Change, PendingChange, PendingChangeQuerySet
from annotations.recordings.models.recordings import (
    START_FIELDS,
    ChannelStation,
    NamedBy,
    Recording,
    RecordingQuerySet,
    StartSource,
    StorageFolder,
)
from annotations.recordings.models.uploads import Upload
from annotations.recordings.models.usable import MarkedSpan, PeriodMark, UnusableSpan

__all__ = [
    "START_FIELDS",
    "Change",
    "ChannelStation",
    "Collection",
    "Deployment",
    "LongTermColumns",
    "LongTermDay",
    "MarkedSpan",
    "NamedBy",
    "PendingChange",
    "PendingChangeQuerySet",
    "PeriodMark",
    "Recording",
    "RecordingQuerySet",
    "StartSource",
    "Station",
    "StorageFolder",
    "UnusableSpan",
    "Upload",
    "WatchedPath",
]
