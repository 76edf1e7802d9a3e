"""A real `orchive serve`, with its workers, in a home of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg2
import pytest
import redis
import requests

from tests.world import PASSWORD

ROOT = Path(__file__).parents[1]


def unavailable(reason):
    """Skip a test that cannot run on this machine. In CI, which installs everything, that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def wait_for(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def services():
    """A new database and a free Redis number where the suite runs on PostgreSQL and Redis, and else the defaults."""
    chosen = {"DATABASE_URL": "", "REDIS_URL": ""}
    if url := os.environ.get("ORCHIVE_TEST_DATABASE_URL"):
        name = f"site_{uuid.uuid4().hex}"
        with closing(psycopg2.connect(url)) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        chosen["DATABASE_URL"] = urlsplit(url)._replace(path=name).geturl()
    if url := os.environ.get("ORCHIVE_TEST_REDIS_URL"):
        chosen["REDIS_URL"] = f"{url}/{1 + redis.Redis.from_url(url).incr('sites') % 15}"
    return chosen


class RunningSite:
    """Use as `with RunningSite(folder).start("--sample") as site`."""

    def __init__(self, folder, command=(sys.executable, "-m", "orchive"), cwd=ROOT, **environment):
        self.home, self.log = folder / "home", folder / "serve.log"
        self.command, self.cwd = command, cwd
        self.environment = {**os.environ, "ORCHIVE_HOME": str(self.home), **services(), **environment}
        self.process = None

    def start(self, *options):
        with self.log.open("w") as log:
            arguments = [*self.command, "serve", "--port", "0", *options]
            self.process = subprocess.Popen(arguments, env=self.environment, cwd=self.cwd, stdout=log, stderr=log)
        try:
            wait_for(lambda: "is running at" in self.output or self.process.poll() is not None, 240)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop()
            raise
        self.url = re.search(r"is running at (\S+)/", self.output)[1]
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    @property
    def output(self):
        return self.log.read_text()

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in alive if "--multiprocessing-fork" in child.cmdline()]

    def run(self, *arguments):
        """Run one of the site's commands."""
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.cwd, capture_output=True, text=True)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def python(self, code):
        """Run code in the site's shell, where its models are already imported, and return what it prints."""
        done = self.run("shell", "-v", "0", "-c", code)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def add_people(self, **levels):
        """Make accounts, such as `add_people(ada="annotator")`, and a session for each, which spares signing in."""
        code = f"""
from django.test import Client
from django.contrib.auth.hashers import make_password
from annotations.people.models import Level, User
password = make_password({PASSWORD!r})
for name, level in {levels!r}.items():
    user, client = User.objects.create(username=name, password=password), Client()
    user.set_level(Level[level.upper()])
    client.force_login(user)
    print(name, client.cookies["sessionid"].value)
"""
        self.sessions = getattr(self, "sessions", {}) | dict(line.split() for line in self.python(code).splitlines())

    def cookies(self, name):
        return {"sessionid": self.sessions[name], "csrftoken": "x" * 32}

    def api(self, method, path, body=None, name=None):
        cookies = self.cookies(name) if name else {}
        headers = {"X-CSRFToken": cookies.get("csrftoken", "")}
        return requests.request(method, self.url + path, json=body, cookies=cookies, headers=headers, timeout=60)
