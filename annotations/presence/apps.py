from django.apps import AppConfig


class PresenceConfig(AppConfig):
    name = "annotations.presence"

    def ready(self) -> None:
        from annotations.detection.runs import effort_changed
        from annotations.people.closure import account_closed
        from annotations.presence.requests import follow_merge, follow_new, follow_timeline
        from annotations.presence.subscriptions import unsubscribe
        from annotations.recordings.signals import recording_added, timeline_changed
        from annotations.review.merges import label_merged

        recording_added.connect(follow_new)
        timeline_changed.connect(follow_timeline)
        effort_changed.connect(follow_timeline)
        label_merged.connect(follow_merge)
        account_closed.connect(unsubscribe)
