"""What the answers share. An answer is plain JSON, so that a job can store it and the API send it as it is."""

import math
from collections import Counter
from typing import Any, TypeAlias

from annotations.dialects.questions import Question, TypedBy
from annotations.presence.encounters.succession import TimedCall
from annotations.vocabulary.models import Label

Findings: TypeAlias = dict[str, Any]


def rounded(value: float | None) -> float | None:
    """A number to six figures, or None for one that is not known.

    >>> rounded(1234.56789), rounded(math.nan)
    (1234.57, None)
    """
    return None if value is None or not math.isfinite(value) else float(f"{value:.6g}")


def left_out_rows(reasons: Counter[str]) -> list[Findings]:
    return [{"reason": reason, "calls": calls} for reason, calls in reasons.most_common()]


class CallTypes:
    """The call types that a question is about, numbered in the catalogs' order."""

    def __init__(self, question: Question) -> None:
        labels = Label.objects.exclude(catalog=None).select_related("catalog").order_by("catalog", "key", "pk")
        labels = labels.filter(catalog=question.catalog) if question.catalog else labels
        self._types = [label for label in labels if not label.parent_id]
        places = {label.pk: place for place, label in enumerate(self._types)}
        self._numbers: dict[int | None, int] = {label.pk: places[label.call_type_id] for label in labels}
        self._typed_by = question.types
        self.asked = self._numbers.get(question.label.pk, -1) if question.label else None
        """The number of the type that the `label` filter names."""

    def number_of(self, call: TimedCall) -> int | None:
        """A call's type, by people's word or the machine's as was asked. None if it has none for sure."""
        if call.is_bout:
            return None
        if self._typed_by == TypedBy.MACHINE or (self._typed_by == TypedBy.BOTH and not call.peoples_label):
            return self._numbers.get(call.machines_label)
        return self._numbers.get(call.peoples_label) if call.sure else None

    def names(self, numbers: list[int]) -> list[str]:
        """Some types' names, with their catalogs' where two are the same."""
        types = [self._types[number] for number in numbers]
        uses = Counter(label.name for label in types)
        return [f"{label.name} ({label.catalog})" if uses[label.name] > 1 else label.name for label in types]
