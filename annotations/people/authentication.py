from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from django.contrib.sessions.models import Session
from django.db.models import Exists, Q
from django.utils import timezone
from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotations.people.models import Token, User, Visitor, people_with_levels


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        """The signed-in person, unless the request names another: queued work is never stored as somebody else's."""
        intended = request.headers.get("X-Orchive-User")
        if intended is not None and unquote(intended) != request._request.user.get_username():
            return None
        return super().authenticate(request)


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.with_secret(key)
        if token is None:
            raise AuthenticationFailed("This token is unknown, or has been revoked.")
        if token.used_on != (today := timezone.now().date()):
            Token.objects.filter(pk=token.pk).update(used_on=today)
        return token.person, token


@dataclass(frozen=True)
class SignIn:
    """Who a request was found to be from, and by which session or token."""

    visitor: Visitor
    session_key: str | None
    token_id: int | None

    @classmethod
    def of(cls, request: Request) -> "SignIn":
        token = request.auth if isinstance(request.auth, Token) else None
        return cls(request.user, None if token else request.session.session_key, token.pk if token else None)

    def still_holds(self, now: datetime) -> Q:
        """The condition, for any query, that the same credentials would give the same person, name and level."""
        if not isinstance(person := self.visitor, User):
            return Q()
        same = {"pk": person.pk, "username": person.username, "password": person.password}
        sessions = Session.objects.filter(pk=self.session_key, expire_date__gt=now)
        credentials = Exists(Token.objects.filter(pk=self.token_id) if self.token_id else sessions)
        return Q(credentials, Exists(people_with_levels().filter(**same, stored_level=person.level)))


class SessionSchema(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "annotations.people.authentication.SessionAuthentication"
