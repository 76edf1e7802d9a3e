"""Real sites and servers on this machine's loopback, for benchmarks and tests."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
import requests
import sqlalchemy

from tests.databases import ROOT, copy_empty_database

Result = TypeVar("Result")

PASSWORD = "a long pass phrase"
ADD_PEOPLE = """
from django.contrib.auth.hashers import make_password
from django.test import Client
from annotations.people.models import Level, User
password = make_password({password!r})
for name, level in {levels!r}.items():
    user, client = User.objects.create(username=name, password=password), Client()
    user.set_level(Level[level.upper()])
    client.force_login(user)
    print(name, client.cookies["sessionid"].value)
"""
UNFINISHED = "SELECT id FROM jobs_job WHERE state IN ('queued', 'running') AND task LIKE :task LIMIT 1"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(condition: Callable[[], Result], timeout_s: float = 90) -> Result:
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s in vain")
        time.sleep(0.05)
    return result


class Server:
    """A process that can be started, killed and started again, and is stopped at the end of a `with` block."""

    process: subprocess.Popen[bytes]

    def kill(self) -> None:
        """Like a power cut: the process and its children get no chance to tidy up."""
        family = [psutil.Process(self.process.pid), *psutil.Process(self.process.pid).children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()
        psutil.wait_procs(family, 5)

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


class Site(Server):
    """`orchive serve` with its workers, in a home of its own. Use as `with Site(folder).start("--sample") as site`."""

    def __init__(self, folder: Path, cwd: Path = ROOT, python: str = sys.executable, **environment: str) -> None:
        self._python = python
        self.home, self.log, self.cwd = folder / "home", folder / "serve.log", cwd
        self.database = self.home / "orchive.sqlite3"
        self.environment = {**os.environ, "ORCHIVE_HOME": str(self.home), "DATABASE_URL": "", "REDIS_URL": ""}
        self.environment |= environment
        self.sessions: dict[str, str] = {}
        self.url = "http://127.0.0.1:0"

    def start(self, *options: str) -> Self:
        """Start on a free port or, after a stop, on the same one. An installed Orchive makes its own database."""
        if self.cwd == ROOT and not (self.environment["DATABASE_URL"] or self.database.exists()):
            copy_empty_database(self.database)
        command = self._command(["serve", "--port", self.url.rpartition(":")[2], *options])
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.environment, cwd=self.cwd, stdout=log, stderr=log)
        with suppress(TimeoutError):
            wait_for(lambda: "is running at" in self.output or self.process.poll() is not None, 240)
        if not (running := re.search(r"is running at (\S+)/", self.output)):
            self.stop()
            raise RuntimeError(self.output)
        self.url = running[1]
        return self

    @property
    def output(self) -> str:
        return self.log.read_text()

    def workers(self) -> list[Any]:
        children = psutil.Process(self.process.pid).children()
        alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in alive if "--multiprocessing-fork" in child.cmdline()]

    def run(self, *arguments: object, check: bool = False) -> subprocess.CompletedProcess[str]:
        """Run one of the site's commands."""
        done = subprocess.run(
            self._command(arguments), env=self.environment, cwd=self.cwd, capture_output=True, text=True
        )
        if check and done.returncode:
            raise RuntimeError(done.stderr)
        return done

    def json(self, *arguments: object) -> Any:
        return json.loads(self.run(*arguments, "--json", check=True).stdout)

    def python(self, code: str) -> str:
        """Run code in the site's shell, where its models are already imported, and return what it prints."""
        return self.run("shell", "-v", "0", "-c", code, check=True).stdout.strip()

    def add_people(self, **levels: str) -> None:
        """Make accounts that are already signed in, such as `add_people(ada="annotator")`."""
        for line in self.python(ADD_PEOPLE.format(levels=levels, password=PASSWORD)).splitlines():
            name, session = line.split()
            self.sessions[name] = session

    def wait_until_idle(self, task: str = "%") -> None:
        """Until every job, or every one of this task, has ended, which must be within ten minutes."""
        url = self.environment["DATABASE_URL"].replace("postgres:", "postgresql+psycopg2:", 1)
        engine = sqlalchemy.create_engine(url or f"sqlite:///{self.database}", poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            wait_for(lambda: not connection.execute(sqlalchemy.text(UNFINISHED), {"task": task}).all(), 600)

    def cookies(self, name: str) -> dict[str, str]:
        return {"sessionid": self.sessions[name], "csrftoken": "x" * 32}

    def api(self, method: str, path: str, body: Any = None, name: str | None = None) -> requests.Response:
        cookies = self.cookies(name) if name else {}
        headers = {"X-CSRFToken": cookies.get("csrftoken", "")}
        return requests.request(method, self.url + path, json=body, cookies=cookies, headers=headers, timeout=90)

    def _command(self, arguments: Sequence[object]) -> list[str]:
        return [self._python, "-m", "orchive", *map(str, arguments)]


class Redis(Server):
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self) -> Self:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        return self


class PostgreSQL(Server):
    """A new server with PostgreSQL's defaults, so every commit waits for the disk."""

    def __init__(self) -> None:
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp())
        self.url = f"postgres://orchive@127.0.0.1:{self.port}/postgres"
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = (debian[-1] if debian else Path(shutil.which("initdb") or "initdb")).parent
        # It refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._spawn("initdb", "-D", ".", "--auth", "trust", "--username", "orchive", "--encoding", "UTF8").wait()

    def start(self) -> Self:
        self.process = self._spawn("postgres", "-D", ".", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        wait_for(lambda: self._spawn("pg_isready", "-h", "127.0.0.1", "-p", str(self.port)).wait() == 0)
        return self

    def stop(self) -> None:
        super().stop()
        shutil.rmtree(self.folder)

    def _spawn(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        quiet, command = subprocess.DEVNULL, [str(self.programs / program), *arguments]
        return subprocess.Popen(command, cwd=self.folder, user=self.user, stdout=quiet, stderr=quiet)
