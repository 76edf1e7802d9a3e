"""Which sound counts as effort: what was measured, with experts' marks and clearings applied."""

from collections import defaultdict
from collections.abc import Collection

from annotations.core.spans import Span, merged, without
from annotations.recordings.models import MarkedSpan, UnusableSpan

# A database takes only so many parameters.
_IDS_AT_ONCE = 5000


def unusable_spans(recording_ids: Collection[int]) -> dict[tuple[int, int], list[Span]]:
    """The unusable spans of each (recording id, channel) that has any: in order, apart, and in the file's seconds.

    A recording whose `usable_measured` is false may have more than these.
    """
    ids, fields = list(recording_ids), ("recording", "channel", "start_s", "end_s")
    spans: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for first in range(0, len(ids), _IDS_AT_ONCE):
        batch = ids[first : first + _IDS_AT_ONCE]
        for pk, channel, start_s, end_s in UnusableSpan.objects.filter(recording__in=batch).values_list(*fields):
            spans[pk, channel].append((start_s, end_s))
        marked = MarkedSpan.objects.filter(recording__in=batch).order_by("mark")
        for pk, channel, start_s, end_s, usable in marked.values_list(*fields, "mark__usable"):
            earlier, span = spans[pk, channel], (start_s, end_s)
            spans[pk, channel] = without(earlier, span) if usable else [*earlier, span]
    return {key: merged(found) for key, found in spans.items() if found}
