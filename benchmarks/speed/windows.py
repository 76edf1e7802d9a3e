"""The time to fetch a 20 s, 1600 by 512 spectrogram of a 45-minute stereo WAV over HTTP, beside Whombat.

Both servers run with their defaults and draw the whole band. They are asked in turn, so that other load on the machine
falls on both alike. The figures are medians of full replies, with no cache in the client.
"""

import argparse
import io
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import requests
from PIL import Image

from benchmarks.speed.tapes import RATE, write_tape
from tests.sites import Site, free_port

Fetch: TypeAlias = Callable[[float, float], requests.Response]

WINDOW_S = 20
TAPE_S = 45 * 60
STARTS_S = range(100, TAPE_S - WINDOW_S, 65)


@contextmanager
def serving(command: list[str], environment: dict[str, str], folder: Path, port: int) -> Iterator[str]:
    with (folder / f"{port}.log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | environment, cwd=folder, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        else:
            sys.exit((folder / f"{port}.log").read_text())
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@contextmanager
def orchive(tape: Path, folder: Path) -> Iterator[Fetch]:
    site = Site(folder)
    site.json("ingest", tape)
    with site.start(), requests.Session() as web:
        site.wait_until_idle()
        url = site.url
        recording = web.get(f"{url}/api/recordings/").json()["results"][0]["id"]
        picture = f"{url}/api/recordings/{recording}/spectrogram/?width=1600&height=512&high_hz={RATE / 2}"
        yield lambda start_s, end_s: web.get(f"{picture}&start={start_s}&end={end_s}")


@contextmanager
def whombat(python: Path, tape: Path, folder: Path) -> Iterator[Fetch]:
    port = free_port()
    settings = {"HOST": "127.0.0.1", "PORT": port, "DOMAIN": "127.0.0.1", "OPEN_ON_STARTUP": "false"}
    settings |= {"DATA_DIR": folder / "whombat", "AUDIO_DIR": tape.parent}
    environment = {f"WHOMBAT_{name}": str(value) for name, value in settings.items()}
    with serving([str(python), "-m", "whombat"], environment, folder, port) as url, requests.Session() as web:
        api, account = f"{url}/api/v1", {"username": "benchmark", "password": secrets.token_hex()}
        web.post(f"{api}/users/first/", json={**account, "email": "benchmark@example.org"}).raise_for_status()
        web.post(f"{api}/auth/login", data=account).raise_for_status()
        web.post(f"{api}/datasets/", json={"name": "tape", "audio_dir": str(tape.parent)}).raise_for_status()
        picture = f"{api}/spectrograms/?recording_uuid={web.get(f'{api}/recordings/').json()['items'][0]['uuid']}"
        yield lambda start_s, end_s: web.get(f"{picture}&start_time={start_s}&end_time={end_s}")


def milliseconds(fetch: Fetch, start_s: float, end_s: float) -> float:
    started = time.perf_counter()
    fetch(start_s, end_s).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def compare(servers: dict[str, Fetch]) -> None:
    for name, fetch in servers.items():
        reply = fetch(0, WINDOW_S)
        print(f"{name}: {Image.open(io.BytesIO(reply.content)).size} pixels, {len(reply.content) // 1000} kB")
    for kind in ("unseen", "repeated"):
        rounds = [[milliseconds(fetch, at, at + WINDOW_S) for fetch in servers.values()] for at in STARTS_S]
        medians = dict(zip(servers, map(statistics.median, zip(*rounds, strict=True)), strict=True))
        ratio = f"; {medians['Whombat'] / medians['Orchive']:.1f} times faster" if "Whombat" in medians else ""
        print(f"{kind} window: {', '.join(f'{name} {ms:.1f} ms' for name, ms in medians.items())}{ratio}")
    whole = statistics.median(milliseconds(servers["Orchive"], start_s, TAPE_S) for start_s in range(9))
    print(f"unseen whole tape: Orchive {whole:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whombat", type=Path, metavar="PYTHON", help="a Python 3.12 that has whombat 0.9.0")
    peer = parser.parse_args().whombat
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        folder = Path(name)
        (folder / "audio").mkdir()
        tape = write_tape(folder / "audio" / "tape.wav", TAPE_S / 60)
        servers = {"Orchive": running.enter_context(orchive(tape, folder))}
        if peer:
            servers["Whombat"] = running.enter_context(whombat(peer.absolute(), tape, folder))
        compare(servers)


if __name__ == "__main__":
    main()
