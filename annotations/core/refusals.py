"""Where the site's errors become HTTP replies."""

import errno
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotations.core.errors import Conflict, Refused, Unavailable, UnusableFilter

log = logging.getLogger(__name__)

FULL_DISK = "The server's disk is full, so nothing was changed. An admin needs to free some space."


def explain(error: BaseException) -> tuple[int, str] | None:
    """The HTTP status and the plain words for an error that is no fault in the code."""
    if isinstance(error, Conflict):
        return 409, str(error)
    if isinstance(error, Refused):
        return 400, str(error)
    if isinstance(error, RequestDataTooBig):
        return 400, "The request is too large."
    if isinstance(error, TooManyFilesSent):
        return 400, f"Up to {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files can be sent at once."
    if isinstance(error, Unavailable):
        return 503, str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return 503, FULL_DISK
    if isinstance(error, OperationalError | InterfaceError):
        log.warning("The database failed: %s", error)
        if "disk is full" in str(error) or "No space left" in str(error):
            return 503, FULL_DISK
        return 503, "The database cannot be reached just now. Try again in a moment."
    return None


def _back_with_message(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """Send somebody whose form or link was refused back to the page that held it, with the reason on it.

    None for a script, and for an address that was typed or came from elsewhere. None too for a page that refuses itself
    or its own form: it may refuse again or take only a POST, and fetching it anew would lose what was typed.
    """
    came_from = request.headers.get("Referer", "")
    if not (isinstance(error, Refused) and "text/html" in request.headers.get("Accept", "")):
        return None
    if not url_has_allowed_host_and_scheme(came_from, {request.get_host()}):
        return None
    page = urlsplit(came_from)
    if (unquote(page.path), page.query) == (request.path, request.META.get("QUERY_STRING", "")):
        return None
    messages.error(request, str(error))
    return HttpResponseRedirect(came_from)


def ignoring_unusable_filters(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Have a page drop a filter that makes no sense from its address, and say so. Downloads refuse one instead."""

    @wraps(view)
    def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, *args, **kwargs)
        except UnusableFilter as error:
            if not (given := error.names & request.GET.keys()):
                raise
            query = request.GET.copy()
            for name in given:
                del query[name]
            messages.error(request, f"{error} That filter was ignored.")
            return HttpResponseRedirect(f"{request.path}?{query.urlencode()}".removesuffix("?"))

    return page


def api_refusal(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """The API's reply to an error. A view that has `current_state(conflict)` adds that to a conflict's reply."""
    if back := _back_with_message(context["request"]._request, error):
        return back
    if explained := explain(error):
        status, message = explained
        reply = {"detail": message}
        if isinstance(error, Conflict) and hasattr(view := context["view"], "current_state"):
            reply["current"] = view.current_state(error)
        return Response(reply, status, content_type="application/json")
    return exception_handler(error, context)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The page for a 400. It is rendered without the request, which has no user yet if its host was refused."""
    return HttpResponse(render_to_string("400.html"), status=400)


class RefusalMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        """Answer 404 to a path that holds a null character, which PostgreSQL cannot even look for."""
        if "\0" in request.path:
            raise Http404

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if back := _back_with_message(request, error):
            return back
        if explained := explain(error):
            status, message = explained
            # Rendered without the request, whose user would need the database.
            return HttpResponse(render_to_string("refused.html", {"message": message}), status=status)
        return None
