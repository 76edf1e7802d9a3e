from annotations.presence.models.encounters import (
    NEWS_FOR,
    TICK_S,
    Bout,
    CallSums,
    Encounter,
    EncounterQuerySet,
    Subscription,
    anchor_clock,
    anchor_place,
)
from annotations.presence.models.file_labels import FileLabel, FileLabelQuerySet
from annotations.presence.models.hours import Count, Hour, Placed, Placement, Timed, in_utc
from annotations.presence.models.noise import NoiseHour

__all__ = [
    "NEWS_FOR",
    "TICK_S",
    "Bout",
    "CallSums",
    "Count",
    "Encounter",
    "EncounterQuerySet",
    "FileLabel",
    "FileLabelQuerySet",
    "Hour",
    "NoiseHour",
    "Placed",
    "Placement",
    "Subscription",
    "Timed",
    "anchor_clock",
    "anchor_place",
    "in_utc",
]
