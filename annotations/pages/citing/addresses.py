"""Lasting addresses. Each names some seconds of a file, which never change, and then what was cited there.

Calls are joined, segments recut and encounters recounted, so an address opens whatever now stands for the thing, or
else its sound. Papers print these: their form must never change.
"""

from contextlib import suppress
from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotations.calls.models import Box, Call
from annotations.people.models import Visitor
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording
from annotations.recordings.templatetags.lengths import view_from

HASH_DIGITS = 8
NEAR_S = 60
"""An encounter is cited by its first call, which somebody may since have trimmed or dismissed."""
SECONDS = r"[0-9]{1,9}(?:\.[0-9]{1,3})?"
PATTERN = rf"^at/(?P<pk>[0-9]{{1,18}})-(?P<sha256>[0-9a-f]{{{HASH_DIGITS}}})/(?P<span>{SECONDS}(?:-{SECONDS})?)/$"


def lasting_path(recording: Recording, start_s: float, end_s: float | None, channel: int = 1, **cited: object) -> str:
    """Such as /at/7-9f86d081/870-1870/. `cited` is the id of a `call` or an `encounter`."""
    span = "-".join(f"{each:.3f}".rstrip("0").rstrip(".") for each in (start_s, end_s) if each is not None)
    query = urlencode(({"channel": channel} if channel > 1 else {}) | cited)
    return reverse("cited", args=[recording.pk, recording.sha256[:HASH_DIGITS], span]) + f"?{query}" * bool(query)


@never_cache
def cited(request: HttpRequest, pk: str, sha256: str, span: str) -> HttpResponse:
    recording, asked = _recording(request.user, int(pk), sha256), request.GET
    start_s, *end_s = map(float, span.split("-"))
    channel = next((n for n in range(1, recording.channels + 1) if str(n) == asked.get("channel")), 1)
    found: Call | Encounter | None = None
    if "call" in asked:
        found = _call(request.user, asked["call"])
    elif "encounter" in asked:
        found = _encounter(request.user, recording, channel, start_s)
    view = f"start={start_s}&end={end_s[0]}" if end_s else view_from(start_s)
    return redirect(found or f"{recording.get_absolute_url()}?{view}&channel={channel}")


def _recording(visitor: Visitor, pk: int, sha256: str) -> Recording:
    """The recording with an id and a hash. Failing that the same file, added again; never other sound."""
    seen = Recording.objects.visible_to(visitor).order_by("pk")
    same_sound = seen.filter(sha256__startswith=sha256)
    if found := same_sound.filter(pk=pk).first() or same_sound.first():
        return found
    raise Http404


def _call(visitor: Visitor, box_id: str) -> Call | None:
    """The call that a box is now on, unless that has lost all its boxes."""
    with suppress(ValueError):
        boxes = Box.objects.visible_to(visitor)
        on_it = boxes.present().filter(call__in=boxes.filter(uuid=UUID(box_id)).values("call"))
        return Call.objects.visible_to(visitor).filter(pk__in=on_it.values("call")).first()
    return None


def _encounter(visitor: Visitor, recording: Recording, channel: int, at_s: float) -> Encounter | None:
    """The encounter that now holds a moment, or begins just after it."""
    return Encounter.objects.visible_to(visitor).present().on_sound(recording, channel, at_s, at_s + NEAR_S)
