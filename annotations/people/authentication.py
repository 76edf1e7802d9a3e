from typing import Any
from urllib.parse import unquote

from django.utils import timezone
from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotations.people.models import Token, User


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


class SessionSchema(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "annotations.people.authentication.SessionAuthentication"
