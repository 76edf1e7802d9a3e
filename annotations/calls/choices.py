from django.db import models

DEFAULT_THRESHOLD = 0.5
"""The least score of a likely proposal."""
SHORTEST_CALL_S = 0.05
LONGEST_CALL_S = 30
OWN_DETECTOR = "detector"
RUN_PREFIX = "run "
LONGEST_RUN_NAME = 36
"""A detector's box has the first as its source or, if it is another tool's, the second and its run's name."""


def run_name(source: str) -> str:
    """The name of the run that a detector's source stands for. It is empty for Orchive's own detector."""
    return "" if source == OWN_DETECTOR else source.removeprefix(RUN_PREFIX)


class Status(models.TextChoices):
    """The verdict that an expert gave on a box, if any."""

    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    UNCERTAIN = "uncertain"
    REJECTED = "rejected"


class CallStatus(models.TextChoices):
    """Where a call stands. The first four are for one that people have boxed, and the next three for a detector's."""

    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    UNCERTAIN = "uncertain"
    REJECTED = "rejected"
    PROPOSED = "proposed"
    DISMISSED = "dismissed"
    COVERED = "covered", "inside a person's longer box"
    BLINDED = "sealed", "people's work that a blind campaign hides from everybody else"
    GONE = "gone", "no box is left"
    STAGED = "staged", "stored by an import that has not finished"


LABELLED_BY_PEOPLE = (CallStatus.UNVERIFIED, CallStatus.VERIFIED, CallStatus.UNCERTAIN)
"""People say that there is a call, and no expert says that there is none."""


class Kind(models.TextChoices):
    """How a box came to be."""

    DRAWN = "drawn"
    ACCEPTED = "accepted", "drawn by accepting a proposal"
    IMPORTED = "imported"
    DETECTED = "detected"
    STAGED = "staged", "stored by an import that has not finished"


class Action(models.TextChoices):
    DRAWN = "drawn"
    IMPORTED = "imported"
    CHANGED = "changed"
    DELETED = "deleted"
    RESTORED = "restored"
    VERDICT = "verdict"
    DISMISSED = "dismissed"
    REOPENED = "reopened"
    JOINED = "joined"
    PARTED = "parted"


class Basis(models.TextChoices):
    """What an opinion rests on."""

    TYPED = "typed"
    SUGGESTION = "suggestion", "accepted suggestion"
    IMPORT = "import"
    GAME = "game"
    VERDICT = "verdict", "expert verdict"
    DISMISSAL = "dismissal"
