from datetime import timedelta
from uuid import uuid4

import pytest
from allauth.account.models import EmailAddress
from django.core import mail

from annotations.calls.models import ChangeCounter
from annotations.calls.saving.blinding import set_blinded
from annotations.people.models import Level, RightsRequest
from annotations.presence.models import Encounter
from annotations.recordings.changes import record_change
from annotations.recordings.curation.corrections import name_stations, shift_clock
from annotations.recordings.models import Change, PendingChange
from annotations.threads.models import Comment, Notice
from tests.pages.archive import words
from tests.presence.conftest import Lab


def say(world, name, text, **on):
    reply = world.client(Level.ANNOTATOR, name).post("/api/comments/", {"text": text, **on})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def inbox(world, name):
    page = world.client(Level.ANNOTATOR, name).get("/inbox/").context["page"]
    return [(notice.reason, notice.read) for notice in page]


def test_a_calls_boxes_share_a_thread_and_each_person_concerned_is_told_once(world):
    first, second = (world.draw(by=world.user(Level.ANNOTATOR, name)) for name in ("ada", "ben"))
    world.user(Level.ANNOTATOR, "Dee.D")
    question = uuid4()
    for _ in range(2):
        say(world, "cyd", "Is it N4, @ben? Or ask @dee.d.", call=first.uuid, id=question)
    answer = say(world, "ben", "Yes", call=second.uuid, reply_to=question)
    say(world, "ada", "I agree", call=first.uuid, reply_to=answer)
    assert [[reason for reason, _ in inbox(world, name)] for name in ("ada", "ben", "cyd", "Dee.D")] == [
        ["box"],
        ["reply", "mention"],
        ["reply", "reply"],
        ["mention"],
    ]
    assert "Inbox 2 new" in words(desk := world.client(Level.ANNOTATOR, "cyd").get("/"))
    assert "ada replied to you" in words(desk)
    thread = world.client(Level.ANNOTATOR, "cyd").get("/api/comments/", {"call": second.uuid}).json()
    assert [(each["author"], each["reply_to"]) for each in thread] == [
        ("cyd", None),
        ("ben", str(question)),
        ("ada", str(question)),
    ]
    assert inbox(world, "cyd") == [("reply", True)] * 2

    url = f"/api/comments/{question}/"
    assert [world.client(level).delete(url).status_code for level in (Level.EXPERT, Level.ADMIN, Level.ADMIN)] == [
        403,
        204,
        204,
    ]
    assert (inbox(world, "Dee.D"), Comment.objects.get(uuid=question).text, Comment.objects.count()) == ([], "", 3)


def test_a_mention_shows_and_mails_only_what_the_person_may_see(world, settings, work):
    settings.HAS_MAIL, world.collection.private = True, True
    world.collection.save()
    people = {name: world.user(Level.ANNOTATOR, name) for name in ("ada", "member", "outsider", "quiet")}
    world.collection.members.add(people["ada"], people["member"], people["quiet"])
    for name, user in people.items():
        EmailAddress.objects.create(user=user, email=user.email, verified=True)
        world.client(Level.ANNOTATOR, name).post(
            "/inbox/", {"mail": "off" if name == "quiet" else "on"}, format="multipart"
        )
    say(world, "ada", "@member @outsider @quiet: a submarine", call=world.propose().uuid)
    for task in ("threads.mail", "orchive.send_mail"):
        work(task=task)
    assert [(each.to, "a submarine" in each.body) for each in mail.outbox] == [(["member@example.org"], True)]
    world.collection.members.remove(people["member"])
    assert [len(inbox(world, name)) for name in ("member", "outsider", "quiet")] == [0, 0, 1]
    assert "submarine" not in world.client(Level.ANNOTATOR, "outsider").get("/").text


def test_an_encounter_that_is_taken_in_brings_its_comments(world):
    lab = Lab(world)
    file = lab.file(0, 30)
    for start_s in (0, 1200):
        lab.propose(file, start_s)
    lab.settle()
    for encounter in Encounter.objects.order_by("starts_at"):
        say(world, "ada", f"At {encounter.starts_at.minute}", encounter=encounter.pk)
    lab.propose(file, 600)
    desk = lab.get("/", Level.EXPERT)
    ((whole, _),) = desk.context["encounters"]
    assert [each["text"] for each in lab.get("/api/comments/", encounter=whole.pk).json()] == ["At 0", "At 20"]
    say(world, "ada", "From an old page", encounter=Encounter.objects.get(calls=0).pk)
    assert lab.get("/api/comments/", encounter=whole.pk).json()[-1]["text"] == "From an old page"
    assert ("3 calls wait for a verdict" in words(desk), file.name in words(desk)) == (True, True)


def test_only_an_admins_desk_counts_the_requests_for_rights(world):
    RightsRequest.objects.create(person=world.user(Level.ACCOUNT), level=Level.ANNOTATOR)
    desks = (words(world.client(level).get("/")) for level in (Level.ADMIN, Level.EXPERT))
    assert ["1 person asks for rights" in desk for desk in desks] == [True, False]


def test_talk_and_notes_on_an_encounter_are_hidden_when_any_of_its_files_is_blinded(world):
    lab = Lab(world)
    first, second = lab.file(0), lab.file(5)
    for file in (first, second):
        lab.propose(file, 10)
    lab.settle()
    encounter = Encounter.objects.get()
    say(world, "ada", "S1 in the second file", encounter=encounter.pk)
    readers = [world.user(Level.ANNOTATOR, name) for name in ("ada", "ben")]
    assert [Comment.objects.visible_to(each).count() for each in readers] == [1, 1]
    ChangeCounter.objects.filter(recording=second).update(blinded=True)
    assert [Comment.objects.visible_to(each).count() for each in readers] == [1, 0]
    Encounter.objects.update(recording=first, notes="S1 in the second file")
    assert not Encounter.objects.visible_to(None).exists()


@pytest.mark.parametrize("hours", [7, 1, -1])
def test_an_encounters_thread_follows_a_corrected_clock(world, hours):
    lab = Lab(world)
    for minute in (0, 60):
        lab.propose(lab.file(minute, 30), 10)
    lab.settle()
    for encounter in Encounter.objects.order_by("starts_at"):
        say(world, "ada", f"At {encounter.starts_at.hour}", encounter=encounter.pk)
    shift_clock(world.collection, timedelta(hours=hours))
    lab.settle()
    threads = [
        lab.get("/api/comments/", encounter=x.pk).json() for x in Encounter.objects.present().order_by("ends_at")
    ]
    assert [[each["text"] for each in thread] for thread in threads] == [["At 0"], ["At 1"]]


def test_two_encounters_in_one_recording_keep_their_threads_and_notices_lead_there(world):
    lab = Lab(world)
    file = lab.file(0, minutes=30)
    for start_s in (10, 1210):
        lab.propose(file, start_s)
    lab.settle()
    ben = world.user(Level.ANNOTATOR, "ben")
    for encounter in Encounter.objects.order_by("starts_at"):
        say(world, "ada", f"At {encounter.starts_at.minute} @ben", encounter=encounter.pk)
    shift_clock(world.collection, timedelta(minutes=20))
    lab.settle()
    present = Encounter.objects.present().order_by("starts_at")
    assert [
        (each.comment.text, each.comment.get_absolute_url()) for each in Notice.objects.inbox_of(ben).order_by("pk")
    ] == [
        (f"At {minute} @ben", f"{each.get_absolute_url()}#discussion")
        for minute, each in zip((0, 20), present, strict=True)
    ]


def test_the_stations_of_one_recording_keep_their_own_threads_through_a_corrected_clock(world):
    def threads():
        lab.settle()
        present = Encounter.objects.present().order_by("station__name")
        return [[each["text"] for each in lab.get("/api/comments/", encounter=x.pk).json()] for x in present]

    lab = Lab(world)
    file = lab.file(0, station=["East", "West"], channels=2)
    for channel in (1, 2):
        lab.propose(file, 10 * channel, channel=channel)
    lab.settle()
    for encounter in Encounter.objects.all():
        say(world, "ada", encounter.station.name, encounter=encounter.pk)
    shift_clock(world.collection, timedelta(hours=7))
    assert threads() == [["East"], ["West"]]
    name_stations(file, ["North", "West"])
    assert threads()[0] == ["East"]


def test_a_comment_follows_its_call_when_a_new_file_parts_the_encounter(world):
    lab = Lab(world)
    files = [lab.file(minute, 5) for minute in (0, 20)]
    for file in files:
        lab.propose(file, 10)
    lab.settle()
    say(world, "ada", "The later call", encounter=Encounter.objects.present().get().pk)
    Comment.objects.update(recording=files[1], start_s=10, end_s=11)
    record_change(Change.NEW, [lab.file(5, 15, scanned=False).pk])
    PendingChange.objects.exclude(change=Change.NEW).delete()
    lab.settle()
    _, later = Encounter.objects.present().order_by("starts_at")
    assert Comment.objects.get().encounter == later


def comment_counts(world, name):
    """What a poll that finds no changed box says of comments, by call."""
    url = f"/api/recordings/{world.recording.pk}/changes/?since=1000"
    news = world.client(Level.ANNOTATOR, name).get(url).json()
    return {each["call"]: each["count"] for each in news["comments"]}


def test_a_poll_counts_the_comments_on_all_of_a_calls_boxes_until_they_are_erased(world):
    first, second = (world.draw(by=world.user(Level.ANNOTATOR, name)) for name in ("ada", "ben"))
    assert comment_counts(world, "cyd") == {}
    said = [say(world, "ada", "Is it N4?", call=box.uuid) for box in (first, second)]
    assert comment_counts(world, "cyd") == {second.call_id: 2}
    for comment, left in zip(said, ({second.call_id: 1}, {}), strict=True):
        world.client(Level.ANNOTATOR, "ada").delete(f"/api/comments/{comment}/")
        assert comment_counts(world, "cyd") == left


def test_in_a_blind_campaign_a_poll_counts_only_ones_own_comments(world):
    proposal = world.propose()
    for name in ("ada", "ada", "ben"):
        say(world, name, "Surely N4", call=proposal.uuid)
    set_blinded(world.recording, lambda: True)
    seen = [comment_counts(world, name) for name in ("ada", "ben", "cyd")]
    assert seen == [{proposal.call_id: 2}, {proposal.call_id: 1}, {}]
