"""Where the site's errors become HTTP replies."""

import errno
import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotations.core.errors import Conflict, Refused, Unavailable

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


def api_refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    """The API's reply to an error. A view that has `current_state(conflict)` adds that to a conflict's reply."""
    if explained := explain(error):
        status, message = explained
        reply = {"detail": message}
        if isinstance(error, Conflict) and hasattr(view := context["view"], "current_state"):
            reply["current"] = view.current_state(error)
        return Response(reply, status, content_type="application/json")
    return exception_handler(error, context)


class RefusalMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        """Answer 404 to a path that holds a null character, which PostgreSQL cannot even look for."""
        if "\0" in request.path:
            raise Http404

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if explained := explain(error):
            status, message = explained
            # Rendered without the request, whose user would need the database.
            return HttpResponse(render_to_string("refused.html", {"message": message}), status=status)
        return None
