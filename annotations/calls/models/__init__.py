from annotations.calls.models.calls import (
    LONGEST_NOTE,
    Attribution,
    Box,
    BoxQuerySet,
    Call,
    CallQuerySet,
    Cutoff,
    Exemplar,
    ids_on_show,
    is_orca_call,
    load_pod_names,
)
from annotations.calls.models.changes import MergedLabel, Opinion, Revision, Viewer
from annotations.calls.models.counter import ChangeCounter, blinded_recordings, is_blinded
from annotations.calls.models.lab_fields import FieldKind, LabField
from annotations.calls.models.remarks import Note, Remark, RemarkQuerySet, Stretch
from annotations.calls.models.visibility import OnRecordingQuerySet, id_of

__all__ = [
    "LONGEST_NOTE",
    "Attribution",
    "Box",
    "BoxQuerySet",
    "Call",
    "CallQuerySet",
    "ChangeCounter",
    "Cutoff",
    "Exemplar",
    "FieldKind",
    "LabField",
    "MergedLabel",
    "Note",
    "OnRecordingQuerySet",
    "Opinion",
    "Remark",
    "RemarkQuerySet",
    "Revision",
    "Stretch",
    "Viewer",
    "blinded_recordings",
    "id_of",
    "ids_on_show",
    "is_blinded",
    "is_orca_call",
    "load_pod_names",
]
