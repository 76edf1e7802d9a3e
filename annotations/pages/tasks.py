from annotations.calls.counter import follower
from annotations.calls.models import CallQuerySet
from annotations.pages.tallying import recount
from annotations.recordings.models import Recording


@follower
def follow_calls(recording: Recording, changed: CallQuerySet) -> None:
    recount(recording)
