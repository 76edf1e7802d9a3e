from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.request import Request


class SessionAuthentication(authentication.SessionAuthentication):
    """Answers 401 when nobody is signed in, so that a page can tell an expired sign-in from a lack of rights."""

    def authenticate_header(self, request: Request) -> str:
        return "Session"


class SessionSchema(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "annotations.people.authentication.SessionAuthentication"
