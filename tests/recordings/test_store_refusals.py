"""Against a mock on this machine's loopback, which refuses as Amazon's store does."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from annotations.recordings.storage import buckets
from tests.recordings.audio_files import write_noise
from tests.stores import store_environment


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        status, code, message = self.server.refusal
        sound, listing = self.server.sound, "list-type" in self.path
        paid = self.headers["x-amz-request-payer"] == "requester"
        # An archived object can be listed and described, and only not read.
        if paid or (code == "InvalidObjectState" and (listing or self.command == "HEAD")):
            status, body = 200, b"<ListBucketResult></ListBucketResult>" if listing else sound
        else:
            body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
        if status == 200 and self.headers["Range"]:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, body = 206, body[first : last + 1]
        if not self.path.startswith("/tapes/a.wav") and not listing:
            status = 404
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *line):
        pass


@pytest.fixture
def store(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.sound = write_noise(tmp_path / "a.wav").read_bytes()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in (store_environment(server.server_address[1]) | {"AWS_MAX_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
        buckets.client.cache_clear()
        yield server
        server.shutdown()
    buckets.client.cache_clear()


def test_each_refusal_is_reported_as_its_own_cause(store, command):
    causes = {
        "archived in Glacier": (403, "InvalidObjectState", ""),
        "token has expired": (400, "ExpiredToken", ""),
        "clock is too far": (403, "RequestTimeTooSkewed", ""),
        "is wrong": (403, "SignatureDoesNotMatch", ""),
        ": the bucket is requester-pays": (403, "AccessDenied", "Anonymous users cannot … Requester Pays buckets."),
    }
    for cause, store.refusal in causes.items():
        code, _, [line] = command("ingest", "s3://tapes/a.wav")
        assert (code, [each for each in causes if each in line]) == (1, [cause])
        # A recording that was added earlier is read with no listing, and starts with a HEAD.
        with pytest.raises(Exception, match=cause.lstrip(": ")):
            buckets.BucketPath("s3://tapes/a.wav").fetch(buckets.BucketPath("s3://tapes/a.wav").version(), 0, 4)


def test_a_requester_pays_bucket_is_read_only_once_somebody_agrees_to_pay(store, command, monkeypatch):
    store.refusal = (403, "AccessDenied", "Access Denied")
    assert "AWS_REQUEST_PAYER=requester" in command("ingest", "s3://tapes/a.wav")[2][0]
    monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
    buckets.client.cache_clear()
    assert command("ingest", "s3://tapes/a.wav", "--json")[1][0]["status"] == "added"
