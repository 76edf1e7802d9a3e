"""Every URL, against every level of rights and against a private collection."""

import pkgutil
from importlib import import_module
from pathlib import Path

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse
from rest_framework.views import APIView

from annotations.people.models import Level
from tests.world import SECRET

MODULES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
CASES = [
    case
    for name in MODULES
    if name != "case" and not name.startswith("test_")
    for case in import_module(f"tests.rights.{name}").CASES
]
TESTED_ELSEWHERE = {
    "first-admin": "opened by a token, not by a level: tests/people",
    **dict.fromkeys(["import", "undo-import", "import-problems"], "each person sees their own: tests/exchange"),
    "search-detail": "each person sees their own: tests/search",
    "finish-piece": "each person finishes their own: tests/campaigns",
    "comment": "its author or an admin removes it: tests/threads",
    "job": "each person sees their own: tests/jobs",
    "account_confirm_login_code": "part of django-allauth that is switched off",
    "account_request_reauthentication_code": "likewise",
    "account_confirm_reauthentication_code": "likewise",
}


def patterns(resolver):
    for entry in resolver.url_patterns:
        yield from patterns(entry) if isinstance(entry, URLResolver) else [entry]


def send(world, case, args, level):
    """The reply and its text. What the request changed is undone."""
    url = reverse(case.name, args=args)
    with transaction.atomic():
        client = world.client(level)
        if case.method in ("get", "delete"):
            response = getattr(client, case.method)(url, query_params=case.data(world))
        else:
            as_form = case.form or "/api/" not in url
            response = getattr(client, case.method)(url, case.data(world), format="multipart" if as_form else "json")
        text = b"".join(response) if response.streaming else response.content
        transaction.set_rollback(True)
    return response, text.decode(errors="replace")


def sent_to_sign_in(response):
    return response.status_code == 302 and response["Location"].startswith(reverse("account_login"))


@pytest.fixture
def peopled(world):
    for level in list(Level)[1:]:
        world.user(level)
    world.user(Level.ADMIN, "second-admin")
    assert world.annotation
    return world


def test_every_url_and_api_method_has_a_case():
    covered = {(case.name, case.method) for case in CASES}
    missing = []
    for pattern in patterns(get_resolver()):
        if pattern.name in TESTED_ELSEWHERE:
            continue
        view = getattr(pattern.callback, "cls", None)
        if view and issubclass(view, APIView):
            offered = getattr(pattern.callback, "actions", None) or [
                m for m in dir(view) if m in view.http_method_names
            ]
            methods = set(offered) - {"head", "options"}
            missing += [(pattern.name, method) for method in methods if (pattern.name, method) not in covered]
        elif pattern.name not in {name for name, _ in covered}:
            missing.append(pattern.name or str(pattern))
    assert not missing


@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_level_gets_its_rights_and_no_more(peopled, case):
    args = case.args(peopled)
    case.data(peopled)
    for level in Level:
        response, text = send(peopled, case, args, level)
        if level >= case.level:
            assert response.status_code < 400, (level, text[:500])
            assert not sent_to_sign_in(response), level
        elif level == Level.PUBLIC:
            assert response.status_code == 401 or sent_to_sign_in(response)
        else:
            assert response.status_code == 403, level
        if level < Level.ADMIN:
            assert "@example.org" not in text.replace(f"{level}@example.org", ""), level

    peopled.collection.private = True
    peopled.collection.save()
    hidden = peopled.collection.start_catalog(f"{SECRET} catalog").label_named(f"{SECRET}1")
    hidden.pods.create(name=SECRET)
    outsiders = [level for level in (Level.PUBLIC, Level.EXPERT) if level >= case.level]
    for level in outsiders:
        response, text = send(peopled, case, args, level)
        assert SECRET not in text, level
        if case.private:
            assert response.status_code in (400, 404), level
    if case.private:
        member = max(case.level, Level.ACCOUNT)
        peopled.collection.members.add(peopled.user(member))
        assert send(peopled, case, args, member)[0].status_code < 400
