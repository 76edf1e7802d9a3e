"""A poll that finds nothing is answered from memory, which must never differ from a new answer."""

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from rest_framework.test import APIClient

from annotations.calls.models import Note, Viewer
from annotations.calls.saving.blinding import set_blinded
from annotations.detection.models import Scan
from annotations.pages.annotating.feed import EMPTY_ANSWERS
from annotations.people.closure import close_account
from annotations.people.models import Level, Token
from annotations.threads.models import Comment


def idle_url(world, client):
    """The address of a poll that this client has made, and that found nothing."""
    url = f"/api/recordings/{world.recording.pk}/changes/?proposals=true&start=0&end=2&since="
    url += str(client.get(f"{url}0").json()["cursor"])
    assert client.get(url).json()["annotations"] == []
    return url


def with_token(person):
    return APIClient(headers={"Authorization": f"Bearer {Token.issue(person, 'script')}"})


def comment_on(box):
    return Comment.objects.create(recording=box.recording, box=box, author=box.author, text="Two whales?")


def new_password(person):
    person.set_password("another pass phrase")
    person.save()


@pytest.mark.parametrize("who", ["public", "annotator", "token", "blinded"])
def test_a_poll_that_finds_nothing_takes_one_query(world, django_assert_num_queries, who):
    me = world.annotation.author
    Note.objects.create(recording=world.recording, author=me, text="Rain")
    comment_on(world.annotation)
    set_blinded(world.recording, lambda: who == "blinded")
    client = with_token(me) if who == "token" else world.client(Level.PUBLIC if who == "public" else Level.ANNOTATOR)
    url = idle_url(world, client)
    with django_assert_num_queries(1):
        repeated = client.get(url).json()
    EMPTY_ANSWERS.clear()
    assert repeated == client.get(url).json()
    assert [note["text"] for note in repeated["notes"]] == ["Rain"]


LOSSES = {
    "leaves": lambda world, me: world.collection.members.clear(),
    "is closed": lambda world, me: close_account(me),
    "has a new password": lambda world, me: new_password(me),
    "is signed out": lambda world, me: (Session.objects.all().delete(), me.tokens.all().delete()),
    "expires": lambda world, me: (Session.objects.update(expire_date=timezone.now()), me.tokens.all().delete()),
    "finds it deleted": lambda world, me: world.set_deleted(world.recording),
}


@pytest.mark.parametrize("by_token", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_somebody_who_has_lost_the_right_learns_nothing(world, loss, by_token):
    me = world.annotation.author
    world.collection.private = True
    world.collection.save()
    world.collection.members.add(me)
    client = with_token(me) if by_token else world.client(Level.ANNOTATOR)
    url = idle_url(world, client)
    LOSSES[loss](world, me)
    reply, absent = client.get(url), client.get("/api/recordings/999/changes/")
    assert reply.status_code in (401, 404)
    assert (reply.status_code, reply.content) == (absent.status_code, absent.content)


CHANGES = {
    "a box": lambda world: world.draw(start_s=3, end_s=3.5),
    "a comment": lambda world: comment_on(world.annotation),
    "a proposal": lambda world: world.propose(),
    "a scan": lambda world: Scan.objects.create(recording=world.recording, done_s=2),
    "a lower level": lambda world: world.user(Level.EXPERT).set_level(Level.ACCOUNT),
    "a closed author": lambda world: close_account(world.user(Level.ANNOTATOR)),
    "a blind campaign": lambda world: set_blinded(world.recording, lambda: True),
    "a colleague": lambda world: idle_url(world, world.client(Level.ANNOTATOR)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_next_poll_shows_any_change(world, change):
    Note.objects.create(recording=world.recording, author=world.annotation.author, text="Rain")
    client = world.client(Level.EXPERT)
    url = idle_url(world, client)
    before = client.get(url).json()
    CHANGES[change](world)
    after = client.get(url).json()
    EMPTY_ANSWERS.clear()
    assert before != after == client.get(url).json()


def test_an_idle_annotator_stays_in_view_and_is_held_to_the_limit(world, settings):
    client = world.client(Level.ANNOTATOR)
    url = idle_url(world, client)
    Viewer.objects.update(seen_at=(earlier := timezone.now() - timedelta(seconds=6)))
    client.get(url)
    assert Viewer.objects.get().seen_at > earlier
    settings.ORCHIVE_REQUESTS_PER_MINUTE = 0
    assert client.get(url).status_code == 429
