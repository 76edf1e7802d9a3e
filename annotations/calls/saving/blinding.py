"""Blinding a recording for a blind campaign, and opening it again.

While it is blinded, people's boxes join no call but their own, and those calls have the status `BLINDED`, which no
count, reference or list takes. The detector's boxes stay as if nobody had decided on them. Pins stay too, so the
opening brings back what experts have joined and parted.
"""

from collections.abc import Callable
from types import SimpleNamespace

from django.db import transaction

from annotations.calls.assignment.nearby_calls import NearbyCalls
from annotations.calls.models import ChangeCounter
from annotations.calls.saving.lock import RecordingLock, lock_recording
from annotations.recordings.models import Recording


@transaction.atomic
def set_blinded(recording: Recording, is_wanted: Callable[[], bool]) -> bool:
    """Blind a recording or open it, as `is_wanted` says under its lock. Returns whether that changed anything."""
    lock = lock_recording(recording.pk)
    if lock.blinded == (blinded := is_wanted()):
        return False
    ChangeCounter.objects.filter(recording=recording).update(blinded=blinded)
    whole = SimpleNamespace(start_s=0, end_s=recording.duration_s)
    near = NearbyCalls(recording, RecordingLock(lock, blinded), [whole])
    for box in list(near.boxes.values()):
        near.place(box)
    near.save()
    return True
