from datetime import timedelta
from unittest.mock import patch

import pytest
from allauth.account.models import EmailAddress
from django.core import mail
from django.utils import timezone

from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from annotations.recordings.models import Deployment, Recording, UnusableSpan, WatchedPath
from annotations.threads.models import Notice
from annotations.threads.notices import WANTS_MAIL
from annotations.threads.outages import check_hydrophones
from tests.pages.archive import tape, words
from tests.world import run_waiting_jobs

BEGAN = timezone.now().replace(microsecond=0) - timedelta(days=1)


class Hydrophone:
    """A watched deployment. Times are minutes since it began."""

    def __init__(self, world):
        self.world, self.expert = world, world.user(Level.EXPERT)

    def send(self, *minutes, length=5, arriving=None, fault=None):
        for minute in minutes:
            file = tape(self.world, start=BEGAN + timedelta(minutes=minute), duration_s=60 * length)
            name_stations(file, ["Lime Kiln"])
            added = BEGAN + timedelta(minutes=minute + length + 1 if arriving is None else arriving)
            Recording.objects.filter(pk=file.pk).update(added_at=added)
            if fault:
                UnusableSpan.objects.create(recording=file, channel=1, start_s=0, end_s=60 * length, fault=fault)
        Deployment.objects.update(watched=True)

    def told_by(self, *minutes):
        for minute in minutes:
            with patch.object(timezone, "now", return_value=BEGAN + timedelta(minutes=minute)):
                check_hydrophones()
        return list(Notice.objects.filter(person=self.expert).order_by("pk").values_list("reason", flat=True))


@pytest.fixture
def hydrophone(world):
    return Hydrophone(world)


def test_experts_are_told_once_of_each_silence_and_of_its_end(hydrophone):
    hydrophone.send(0, 5, 10)
    assert hydrophone.told_by(17, 25) == []
    assert hydrophone.told_by(27, 28, 100) == ["silent"]
    hydrophone.send(-5000, arriving=101)
    assert hydrophone.told_by(102) == ["silent"]
    hydrophone.send(110)
    assert hydrophone.told_by(117, 118) == ["silent", "back"]
    assert hydrophone.told_by(140, 141) == ["silent", "back", "silent"]


def test_unusable_sound_is_one_outage_until_usable_sound_is_back(hydrophone):
    hydrophone.send(0, 5)
    hydrophone.send(10, fault="hum")
    assert hydrophone.told_by(17) == []
    hydrophone.send(15, fault="hum")
    assert hydrophone.told_by(22, 23, 60) == ["unusable"]
    assert "has been unusable: only hum" in words(hydrophone.world.client(Level.EXPERT).get("/inbox/"))
    hydrophone.send(60, fault="hum")
    assert hydrophone.told_by(67) == ["unusable"]
    hydrophone.send(65, 70)
    assert hydrophone.told_by(77) == ["unusable", "back"]


@pytest.mark.parametrize(
    ("minutes", "options", "quiet_at"),
    [((0, 60, 120), {"length": 60}, 245), ((0, 30, 60), {"length": 2}, 95), (range(0, 60, 5), {"arriving": 61}, 122)],
    ids=["long files", "a duty cycle", "hourly batches"],
)
def test_a_hydrophones_usual_pause_is_no_silence(hydrophone, minutes, options, quiet_at):
    hydrophone.send(*minutes, **options)
    assert hydrophone.told_by(quiet_at) == []
    assert hydrophone.told_by(400) == ["silent"]


def test_nobody_is_told_of_an_old_archive(hydrophone):
    hydrophone.send(-3000, -2995, -2990, arriving=0, fault="hum")
    assert hydrophone.told_by(1, 600) == []


@pytest.mark.parametrize("change", [{"ends_at": BEGAN + timedelta(minutes=15)}, {"watched": False}])
def test_nobody_is_told_of_a_deployment_that_has_ended(hydrophone, change):
    hydrophone.send(0, 5, 10)
    Deployment.objects.update(**change)
    assert hydrophone.told_by(60) == []


def test_files_that_wait_for_the_site_are_no_silence(hydrophone):
    hydrophone.send(0, 5, 10)
    WatchedPath.objects.create(deployment=Deployment.objects.get(), path=b"/new", status="growing", stamped_at=BEGAN)
    assert hydrophone.told_by(60) == []


def test_only_experts_who_may_see_it_are_told_and_only_while_they_may(hydrophone, world, settings):
    settings.HAS_MAIL, world.collection.private, expert = True, True, hydrophone.expert
    world.collection.save()
    world.collection.members.add(expert, world.user(Level.ANNOTATOR))
    world.user(Level.EXPERT, "outsider")
    EmailAddress.objects.create(user=expert, email=expert.email, verified=True)
    expert.preferences[WANTS_MAIL] = True
    expert.save()
    hydrophone.send(0, 5, 10)
    hydrophone.told_by(60)
    assert [notice.person for notice in Notice.objects.all()] == [expert]
    for task in ("threads.mail", "orchive.send_mail"):
        run_waiting_jobs(task=task)
    assert [each.subject for each in mail.outbox] == ["[Orchive] The hydrophone at Lime Kiln has gone silent"]
    assert "Lime Kiln has gone silent" in words(world.client(Level.EXPERT).get("/"))
    world.collection.members.remove(expert)
    assert "Lime Kiln" not in words(world.client(Level.EXPERT).get("/inbox/"))
