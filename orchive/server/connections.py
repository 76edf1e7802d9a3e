"""Connections that survive a full disk.

Waitress stores a whole request before the site sees it, and a long reply after.
"""

import json
import socket
import time
from contextlib import suppress
from copy import copy
from http import HTTPStatus
from typing import Any

from django.db import Error as DatabaseError
from django.template.loader import render_to_string
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from annotations.core.refusals import explain
from annotations.recordings.ingest.uploads import LARGEST_UPLOAD
from orchive.server.bodies import SMALL_BODY, TooLarge, allowance, free_bytes

LONGEST_PAUSE_S = 10
LONGEST_UNREAD_S = 120


class Refusal(Error):
    """An error of the server's own, as a page or as JSON like the site's other refusals."""

    def __init__(self, status: int, message: str, *, as_page: bool) -> None:
        self.code, self.body, self._as_page = status, message, as_page

    def to_response(self, ident: str | None = None) -> Any:
        status = f"{self.code} {HTTPStatus(self.code).phrase}"
        if self._as_page:
            page = render_to_string("refused.html", {"message": self.body})
            return status, [("Content-Type", "text/html; charset=utf-8")], page.encode()
        return status, [("Content-Type", "application/json")], json.dumps({"detail": self.body}).encode()


class Parser(HTTPRequestParser):
    _allowed = SMALL_BODY

    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
            length = max(self.content_length, self.body_bytes_received)
            if length > self._allowed:
                self._allowed = allowance(self.headers, length)
            return consumed
        except TooLarge as error:
            status, message = error.args
        except (OSError, DatabaseError) as error:
            status, message = explain(error) or (503, "The server could not store the request.")
        self.error = Refusal(status, message, as_page="text/html" in self.headers.get("ACCEPT", ""))
        self.completed, self.expect_continue = True, False
        with suppress(OSError):
            self.close()
        self.body_rcv = None
        return len(data)


class Connection(HTTPChannel):
    parser_class = Parser
    _refused = False

    def received(self, data: bytes) -> bool:
        if self._refused:
            return False
        taken = super().received(data)
        self._refused = any(request.error for request in self.requests) or self.close_when_flushed
        return taken

    def readable(self) -> bool:
        """Whether to read on.

        Waitress asks every second, so this also drops a reader who has stopped and holds a thread.
        """
        if self.total_outbufs_len and time.time() - self.last_activity > LONGEST_UNREAD_S:
            self.handle_close()
        return self.connected and super().readable()

    def write_soon(self, data: bytes) -> int:
        """Queue part of a reply. A long one waits in a temporary file or, where the disk has no room, in memory."""
        if (
            len(data) + self.total_outbufs_len >= self.adj.outbuf_overflow
            and free_bytes() < 8 * self.adj.outbuf_high_watermark
        ):
            self.adj = copy(self.adj)
            self.adj.outbuf_overflow = self.outbufs[-1].overflow = 4 * self.adj.outbuf_high_watermark
        self.last_activity = time.time()
        return super().write_soon(data)

    def handle_close(self) -> None:
        if self._refused and self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Drain(self.socket.dup(), self._map)  # type: ignore[attr-defined]
        super().handle_close()


class _Drain(wasyncore.dispatcher):
    """Throws away the rest of a refused request. Closing on a sender would reset it before it has read the reply."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._heard_at, self._left = time.monotonic(), LARGEST_UPLOAD

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return self._left < 0 or time.monotonic() - self._heard_at > LONGEST_PAUSE_S

    def handle_read(self) -> None:
        self._heard_at, self._left = time.monotonic(), self._left - len(self.recv(2**18))

    def handle_close(self) -> None:
        self.close()

    handle_write = handle_close
