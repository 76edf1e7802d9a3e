import time

from django.test import Client

from annotations.people.models import Level, Token, User
from tests.world import PASSWORD


def bearer(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


def test_a_token_acts_as_its_person_until_it_is_revoked(world):
    owner = world.client(Level.ANNOTATOR)
    secret = owner.post("/account/tokens/", {"name": "Notebook"}, format="multipart", follow=True).context["secret"]
    assert secret not in owner.get("/account/tokens/").text + str(Token.objects.values().get())
    box = {"recording": world.recording.pk, "start_s": 1, "end_s": 2}
    assert bearer(secret).post("/api/annotations/", box, "application/json").json()["author"] == "annotator"

    revoke = f"/account/tokens/{Token.objects.get().pk}/revoke/"
    world.client(Level.ADMIN).post(revoke)
    assert bearer(secret).get("/api/me/").status_code == 200
    owner.post(revoke)
    assert bearer(secret).get("/api/me/").status_code == 401


def test_a_form_that_is_sent_twice_makes_one_token_and_shows_it_once(world):
    owner = world.client(Level.ACCOUNT)
    for _ in range(2):
        assert owner.post("/account/tokens/", {"name": "Notebook"}, format="multipart").status_code == 302
    assert bearer(owner.get("/account/tokens/").context["secret"]).get("/api/me/").status_code == 200
    assert owner.get("/account/tokens/").context["secret"] is None
    assert "already have a token" in owner.post("/account/tokens/", {"name": "Notebook"}, format="multipart").text
    assert Token.objects.count() == 1


def test_a_password_reset_revokes_tokens_and_signing_in_does_not(world, client):
    owner = world.user(Level.ACCOUNT)
    script = bearer(Token.issue(owner, "Notebook"))
    Client().post("/accounts/login/", {"login": "account", "password": PASSWORD})
    link = world.client(Level.ADMIN).post(f"/people/{owner.pk}/reset-link/").context["link"]
    assert script.get("/api/me/").status_code == 200
    client.post(
        client.get(link)["Location"], {"password1": "quite another phrase", "password2": "quite another phrase"}
    )
    assert script.get("/api/me/").status_code == 401


def test_requests_past_the_limit_are_told_when_to_come_back(world, settings, monkeypatch):
    settings.ORCHIVE_REQUESTS_PER_MINUTE = 3
    public, account = world.client(), world.client(Level.ACCOUNT)
    now = time.time() // 60 * 60 + 20
    monkeypatch.setattr(time, "time", lambda: now)
    replies = [public.get("/api/labels/") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert replies[-1]["Retry-After"] == "40"
    assert account.get("/api/labels/").status_code == 200


def test_a_huge_request_is_refused(world):
    response = world.client(Level.ANNOTATOR).post("/api/annotations/", {"note": "x" * 3_000_000})
    assert response.status_code == 400
    assert "too large" in response.json()["detail"]


def test_closing_an_account_removes_the_person_and_keeps_the_work(world):
    call, secret = world.annotation, Token.issue(world.annotation.author, "Notebook")
    client, elsewhere = Client(), world.client(Level.ANNOTATOR)
    client.post("/accounts/login/", {"login": "annotator", "password": PASSWORD})
    assert "Incorrect password" in client.post("/account/close/", {"password": "a guess"}).text
    client.post("/account/close/", {"password": PASSWORD})

    assert "annotator" not in str(list(User.objects.values()))
    assert [each.get("/api/me/").status_code for each in (client, elsewhere, bearer(secret))] == [401] * 3
    kept = client.get(f"/api/annotations/{call.uuid}/").json()
    assert (kept["label_name"], kept["author"]) == ("N4", f"former member {call.author_id}")
    assert "annotator" not in client.get(f"/api/annotations/{call.uuid}/history/").text
