import re
import socket

import pytest
from django.core import mail
from django.test import Client

from annotations.core.errors import Refused
from annotations.jobs.models import Job
from annotations.people.links import first_admin_path
from annotations.people.models import Level, RightsRequest, User
from tests.world import PASSWORD

NEW_PASSWORD = {"password1": "another pass phrase", "password2": "another pass phrase"}


def sign_in(name, password):
    client = Client()
    response = client.post("/accounts/login/", {"login": name, "password": password})
    return response if "_auth_user_id" not in client.session else None


def follow_reset_link(link):
    client = Client()
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], NEW_PASSWORD)


def test_the_first_admin_link_works_once(db, client):
    path = first_admin_path()
    client.post(path, {"username": "founder", **NEW_PASSWORD})
    assert User.objects.get().level == Level.ADMIN
    assert Client().post(path, {"username": "latecomer", **NEW_PASSWORD}).status_code == 404
    assert first_admin_path() is None


def test_a_guessed_first_admin_link_makes_nobody(db, client):
    assert client.post("/first-admin/guess/", {"username": "guesser", **NEW_PASSWORD}).status_code == 404
    assert not User.objects.exists()


def test_a_new_account_asks_for_rights_and_an_admin_grants_and_revokes_them(world, client):
    client.post("/accounts/signup/", {"username": "volunteer", **NEW_PASSWORD})
    assert client.get("/api/me/").json()["level"] == "account"
    client.post("/account/", {"message": "<b>I know N4</b>"})
    admin, pk = world.client(Level.ADMIN), User.objects.get(username="volunteer").pk
    assert "&lt;b&gt;I know N4" in admin.get("/people/").text

    admin.post(f"/people/{pk}/level/", {"level": "annotator"}, format="multipart")
    assert client.get("/api/me/").json()["level"] == "annotator"
    assert not RightsRequest.objects.exists()
    admin.post(f"/people/{pk}/level/", {"level": "account"}, format="multipart")
    assert client.get("/api/me/").json()["level"] == "account"


def test_a_name_cannot_be_an_email_address_since_names_are_public(db, client):
    response = client.post("/accounts/signup/", {"username": "me@example.org", **NEW_PASSWORD})
    assert "cannot be an e-mail address" in response.text


def test_signing_up_does_not_tell_whose_address_is_known(world, client):
    taken = world.user(Level.ACCOUNT).email
    assert client.post("/accounts/signup/", {"username": "new", "email": taken, **NEW_PASSWORD}).status_code == 302


def test_the_last_admin_stays_one(world):
    with pytest.raises(Refused, match="needs an admin"):
        world.user(Level.ADMIN).set_level(Level.EXPERT)


def test_guessing_passwords_is_stopped(world):
    world.user(Level.ACCOUNT)
    assert sign_in("account", PASSWORD) is None
    for _ in range(5):
        sign_in("account", "wrong")
    assert "Too many failed" in sign_in("account", PASSWORD).text


def test_without_mail_an_admin_issues_a_reset_link_that_works_once(world, client):
    assert "Ask an admin" in client.get("/accounts/password/reset/").text
    link = world.client(Level.ADMIN).post(f"/people/{world.user(Level.ACCOUNT).pk}/reset-link/").context["link"]
    assert follow_reset_link(link).status_code == 302
    assert sign_in("account", NEW_PASSWORD["password1"]) is None
    assert Client().get(link, follow=True).context["token_fail"]


def test_with_the_mail_server_down_signing_up_works_and_the_mail_can_follow(world, client, settings, work):
    settings.ACCOUNT_EMAIL_VERIFICATION, working = "optional", settings.EMAIL_BACKEND
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = refusing.getsockname()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        signed_up = client.post("/accounts/signup/", {"username": "new", "email": "new@example.org", **NEW_PASSWORD})
        assert signed_up.status_code == 302
        work(allow_failure=True)
    admin, settings.EMAIL_BACKEND = world.client(Level.ADMIN), working
    assert "mail server did not take" in admin.get("/status/").text
    admin.post("/status/jobs/retry/")
    work()
    assert [sent.to for sent in mail.outbox] == [["new@example.org"]]


def test_with_mail_a_reset_link_is_sent(world, client, settings, work):
    settings.HAS_MAIL = True
    client.post("/accounts/password/reset/", {"email": world.user(Level.ACCOUNT).email})
    work()
    assert "/key/" not in str(list(Job.objects.values()))
    follow_reset_link(re.search(r"http\S+/key/\S+", mail.outbox[0].body)[0])
    assert sign_in("account", NEW_PASSWORD["password1"]) is None


def test_a_password_can_be_changed(world):
    form = {"oldpassword": PASSWORD, **NEW_PASSWORD}
    world.client(Level.ACCOUNT).post("/accounts/password/change/", form, format="multipart")
    assert sign_in("account", NEW_PASSWORD["password1"]) is None


def test_preferences_are_merged_and_limited(world):
    client = world.client(Level.ACCOUNT)
    client.patch("/api/me/", {"preferences": {"a": 1}})
    assert client.patch("/api/me/", {"preferences": {"b": None}}).json()["preferences"] == {"a": 1, "b": None}
    assert client.patch("/api/me/", {"preferences": {"c": "x" * 30_000}}).status_code == 400


def test_work_queued_by_one_person_is_not_stored_as_another(world):
    client = world.client(Level.ANNOTATOR)
    assert client.get("/api/me/", headers={"X-Orchive-User": "annotator"}).status_code == 200
    assert client.get("/api/me/", headers={"X-Orchive-User": "somebody"}).status_code == 401
