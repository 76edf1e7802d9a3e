"""Holding pages and API views to a level of rights."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from annotations.people.models import Level, User, level_of

if TYPE_CHECKING:
    from rest_framework.views import APIView

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def lacking(level: Level) -> str:
    return f"This needs the rights of an {level}. You can ask for more rights on your account page."


def requires(level: Level) -> Callable[[View], View]:
    """Send the public to the sign-in page, and refuse an account below `level`."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if level_of(request.user) < level:
                raise PermissionDenied(lacking(level))
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return guard


class HasLevel(BasePermission):
    """Hold an API view to its `read_level` (by default the public) and its `write_level` (by default admins)."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if request.method in SAFE_METHODS:
            needed = getattr(view, "read_level", Level.PUBLIC)
        else:
            needed = getattr(view, "write_level", Level.ADMIN)
        self.message = lacking(needed)
        return needed == Level.PUBLIC or level_of(request.user) >= needed


def person(request: HttpRequest | Request) -> User:
    """Who is asking, in a view that only accounts reach."""
    if not isinstance(request.user, User):
        raise PermissionDenied(lacking(Level.ACCOUNT))
    return request.user


def template_rights(request: HttpRequest) -> dict[str, object]:
    """`may.annotate`, `may.verify` and `may.grant`, for templates."""
    level = level_of(request.user)
    may = {"annotate": level >= Level.ANNOTATOR, "verify": level >= Level.EXPERT, "grant": level >= Level.ADMIN}
    return {"may": may}
