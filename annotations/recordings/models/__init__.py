from annotations.recordings.models.collections import Collection
from annotations.recordings.models.deployments import Deployment, Station, WatchedPath
from annotations.recordings.models.long_term import LongTermColumns, LongTermDay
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

__all__ = [
    "START_FIELDS",
    "ChannelStation",
    "Collection",
    "Deployment",
    "LongTermColumns",
    "LongTermDay",
    "NamedBy",
    "Recording",
    "RecordingQuerySet",
    "StartSource",
    "Station",
    "StorageFolder",
    "Upload",
    "WatchedPath",
]
