"""A table as a file that the browser saves."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotations.core import streams


def csv_download(rows: Iterable[Iterable[Any]], name: str) -> HttpResponseBase:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(streams.table(rows), content_type="text/csv; charset=utf-8", headers=headers)
