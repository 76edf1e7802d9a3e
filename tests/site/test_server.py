"""The web server's own guards: shares of the threads, sizes of requests, a full disk, and a proxy in front."""

import http.client
import json
import os
import queue
import socket
import subprocess
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import requests
from django.urls import get_resolver, reverse
from waitress.adjustments import Adjustments

from orchive.server import connections
from orchive.server.lanes import LANES, READ_LANES, WRITE_LANES, Lanes, lane_of
from tests.recordings.audio_files import write_noise
from tests.sites import Site, free_port, wait_for

PICTURE = "/api/recordings/1/spectrogram/"
SOUND = "/api/recordings/1/audio/"
FORM = "multipart/form-data; boundary=x"


@pytest.fixture
def ask():
    """Sends a request that holds its thread until it is let go. `ask.started` gives each as it gets one."""
    lanes, asked = Lanes(), []

    def ask(method, path, address="192.0.2.1", **headers):
        request = SimpleNamespace(command=method, path=path, headers=headers, error=None)
        channel = SimpleNamespace(requests=[request], addr=(address, 1), done=threading.Event(), cancel=lambda: None)
        channel.service = lambda: (ask.started.put(channel), channel.done.wait())
        asked.append(channel)
        lanes.add_task(channel)
        return channel

    ask.started = queue.Queue()
    yield ask
    for channel in asked:
        channel.done.set()
    lanes.shutdown()


def test_one_visitors_pictures_hold_up_only_their_own(ask):
    for _ in range(32):
        ask("GET", PICTURE)
    for _ in range(LANES["computing"].per_visitor):
        ask.started.get(timeout=10)
    for request in (("POST", "/api/annotations/"), ("GET", "/"), ("GET", SOUND)):
        assert ask(*request, RANGE="bytes=0-") is ask.started.get(timeout=10)
    assert ask("GET", PICTURE, COOKIE="sessionid=colleague") is ask.started.get(timeout=10)
    assert ask.started.empty()


def test_downloads_of_whole_tapes_wait_for_each_other_and_hold_up_no_listener(ask):
    for number in range(8):
        ask("GET", SOUND, COOKIE=f"sessionid={number}")
    running = [ask.started.get(timeout=10) for _ in range(LANES["downloads"].threads)]
    assert ask("GET", SOUND, RANGE="bytes=0-") is ask.started.get(timeout=10)
    running[0].done.set()
    assert ask.started.get(timeout=10).requests[0].headers == {"COOKIE": f"sessionid={len(running)}"}


def test_lanes_name_only_urls_that_exist():
    for lane, names in [*READ_LANES.items(), *WRITE_LANES.items()]:
        assert lane in LANES
        assert names <= set(get_resolver().reverse_dict)


@pytest.mark.parametrize(
    ("request_", "lane"),
    [
        (("HEAD", PICTURE), "computing"),
        (("GET", f"/{PICTURE}"), "computing"),
        (("GET", SOUND, "seconds=0-"), "downloads"),
        (("HEAD", SOUND), "sound"),
        (("GET", "/accounts/login/"), "reads"),
        (("POST", "/accounts/login/"), "computing"),
        (("GET", "/imports/"), "reads"),
        (("POST", "/imports/"), "uploads"),
        (("GET", "/static/logo.svg"), "reads"),
        (("GET", f"/types/{'9' * 5000}/"), "reads"),
        (("DELETE", "/nowhere/"), "saves"),
    ],
)
def test_a_requests_lane_follows_its_view_and_method(request_, lane):
    assert lane_of(*request_) == lane


def test_a_crowd_of_open_annotators_holds_up_no_page(ask):
    for number in range(50):
        ask("GET", reverse("recording-changes", args=[1]), COOKIE=f"sessionid={number}")
    for _ in range(LANES["polls"].threads):
        ask.started.get(timeout=10)
    assert ask("GET", "/") is ask.started.get(timeout=10)


def test_made_up_cookies_and_headers_win_no_turn_from_another_address(ask):
    for number in range(32):
        ask("GET", PICTURE, COOKIE=f"sessionid={number}", X_FORWARDED_FOR=f"198.51.100.{number}")
    running = [ask.started.get(timeout=10) for _ in range(LANES["computing"].threads)]
    other = ask("GET", PICTURE, "192.0.2.2")
    running[0].done.set()
    assert ask.started.get(timeout=10) is other


def test_a_reader_who_has_stopped_is_dropped():
    server, (ours, theirs) = SimpleNamespace(active_channels={}, pull_trigger=lambda: None), socket.socketpair()
    with ours, theirs:
        connection = connections.Connection(server, ours, ("192.0.2.1", 1), Adjustments(), map={})
        connection.write_soon(bytes(2**23))
        for pause_s, kept in ((1, True), (connections.LONGEST_UNREAD_S, False)):
            connection.last_activity -= pause_s
            connection.readable()
            assert connection.connected == kept


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).start("--no-workers") as site:
        site.add_people(player="account", expert="expert")
        yield site


@pytest.mark.parametrize(
    ("name", "kind", "length", "status", "words"),
    [
        (None, "application/json", 400_000_000, 413, "too large"),
        ("expert", "application/json", 400_000_000, 413, "too large"),
        (None, FORM, 400_000_000, 401, "Sign in"),
        ("player", FORM, 400_000_000, 413, "50.0"),
        ("expert", FORM, 17 * 2**30, 413, "16.0"),
    ],
)
def test_a_request_is_refused_by_its_declared_length_before_any_of_it_is_sent(site, name, kind, length, status, words):
    headers = {"Content-Type": kind, "Content-Length": length, "Cookie": f"sessionid={site.sessions.get(name)}"}
    with closing(http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("POST", "/api/uploads/", headers=headers | {"Expect": "100-continue"})
        response = connection.getresponse()
        assert (response.status, words in json.load(response)["detail"]) == (status, True)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_sender_who_carries_on_still_reads_the_refusal(site, chunked):
    parts = [bytes(2**20)] * 40
    response = requests.post(f"{site.url}/api/annotations/", iter(parts) if chunked else b"".join(parts), timeout=60)
    assert (response.status_code, "too large" in response.json()["detail"]) == (413, True)


def test_a_script_with_a_token_can_send_a_large_file(site):
    secret = site.python("print(Token.issue(User.objects.get(username='expert'), 'A'), Collection.objects.create().pk)")
    secret, collection = secret.split()
    form = {"data": {"collection": collection}, "files": {"file": bytes(9_000_000)}}
    sent = requests.post(f"{site.url}/api/uploads/", **form, headers={"Authorization": f"Bearer {secret}"}, timeout=60)
    assert sent.status_code == 202


def test_behind_a_tls_proxy_nothing_redirects_for_ever_and_hsts_claims_one_host(tmp_path):
    site = Site(tmp_path, ORCHIVE_URL="https://orchive.example.org")
    site.url = local = f"http://127.0.0.1:{free_port()}"
    with site.start("--no-workers"):
        secure, silent, plain = (
            requests.get(
                local, headers={"Host": "orchive.example.org", "X-Forwarded-Proto": scheme}, allow_redirects=False
            )
            for scheme in ("https", None, "http")
        )
    assert [response.status_code for response in (secure, silent, plain)] == [200, 200, 301]
    assert secure.headers["Strict-Transport-Security"] == "max-age=31536000"


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "home"
    folder.mkdir()
    if os.name != "posix" or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", folder]).returncode:
        pytest.skip("this needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_on_a_full_disk_people_can_listen_and_are_told_why_they_cannot_save(tmp_path, small_disk):
    with Site(tmp_path).start("--no-workers") as site:
        recording = site.json("ingest", write_noise(tmp_path / "tape.wav", duration_s=400))[0]["id"]
        site.add_people(expert="expert")
        box = {"recording": recording, "start_s": 1, "end_s": 2}
        assert site.api("GET", "/healthz").status_code == 200
        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(40 * 2**20))

        assert site.api("GET", "/healthz").json() == {"status": "disk full"}
        refused = wait_for(lambda: site.api("POST", "/api/annotations/", box, "expert").json().get("detail"))
        assert "disk is full" in refused
        assert len(site.api("GET", f"/api/recordings/{recording}/audio/").content) == 44 + 400 * 16_000
        assert site.api("GET", f"/api/recordings/{recording}/spectrogram/").status_code == 200
        for size in (100_000, 2_000_000, 30_000_000):
            form = {"data": {"collection": 1, "csrfmiddlewaretoken": "x" * 32}, "files": {"file": bytes(size)}}
            sent = requests.post(f"{site.url}/api/uploads/", **form, cookies=site.cookies("expert"), timeout=60)
            assert (sent.status_code, "disk is full" in sent.json()["detail"]) == (503, True)

        (small_disk / "filler").unlink()
        assert site.api("GET", "/healthz").status_code == 200
        assert site.api("POST", "/api/annotations/", box, "expert").status_code == 201
    assert "Traceback" not in site.output
