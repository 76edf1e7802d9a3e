from typing import Any
from urllib.parse import unquote

from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.request import Request


class SessionAuthentication(authentication.SessionAuthentication):
    """Answers 401 when nobody is signed in, so that a page can tell an expired sign-in from a lack of rights."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        """Work that a page queued as one person is never stored as another who has signed in since."""
        intended = request.headers.get("X-Orchive-User")
        if intended is not None and unquote(intended) != request._request.user.get_username():
            return None
        return super().authenticate(request)

    def authenticate_header(self, request: Request) -> str:
        return "Session"


class SessionSchema(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "annotations.people.authentication.SessionAuthentication"
