"""What the commands that read calls share. They do the work that they wait for, so no worker has to be running."""

from annotations.calls.models import Call, CallQuerySet
from annotations.core.commands import SiteCommand
from annotations.presence.placements import count_presence
from annotations.recordings.models import PendingChange, Recording, RecordingQuerySet

RECORDINGS_AT_ONCE = 500


class CallsCommand(SiteCommand):
    def count_encounters(self, recordings: RecordingQuerySet) -> None:
        """Bring the stored encounters of these recordings' collections up to date."""
        collections = recordings.order_by().values("collection").distinct()
        waiting = PendingChange.objects.awaiting("count_presence").filter(recording__collection__in=collections)
        ids = sorted(set(waiting.values_list("recording", flat=True)))
        for first in self.tracked(range(0, len(ids), RECORDINGS_AT_ONCE), "Counting encounters"):
            count_presence(Recording.objects.filter(pk__in=ids[first : first + RECORDINGS_AT_ONCE]))

    def measure(self, calls: CallQuerySet) -> None:
        """Trace and measure some calls. A recording that cannot be read is named once."""
        from annotations.matching.call_analysis import CallAnalysis  # Slow to load, and often not needed.

        unreadable = set()
        for pk in self.tracked(list(calls.values_list("pk", flat=True)), "Measuring"):
            call = Call.objects.with_sound().get(pk=pk)
            if call.recording_id not in unreadable:
                unreadable.add(call.recording_id)
                with self.refusing(call.recording.name):
                    CallAnalysis(call).trace()
                    unreadable.remove(call.recording_id)
