from annotations.calls.models.calls import (
    LONGEST_NOTE,
    Attribution,
    Box,
    BoxQuerySet,
    Call,
    CallQuerySet,
    Cutoff,
    Exemplar,
    is_orca_call,
)
from annotations.calls.models.changes import ChangeCounter, MergedLabel, Opinion, Revision, Viewer
from annotations.calls.models.lab_fields import FieldKind, LabField
from annotations.calls.models.remarks import Note, Remark, Stretch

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
    "Opinion",
    "Remark",
    "Revision",
    "Stretch",
    "Viewer",
    "is_orca_call",
]
