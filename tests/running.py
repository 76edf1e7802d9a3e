"""A real `orchive serve` for tests, on the database and the broker that the suite runs on."""

import os
import shutil
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
import pytest
import redis

from tests.sites import ROOT, Site, wait_for

__all__ = ["ROOT", "RunningSite", "program_called", "services", "unavailable", "wait_for"]


def unavailable(reason):
    """Skip a test that cannot run on this machine. In CI, which installs everything, that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program_called(*names):
    """The first of these that is on PATH."""
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"no {' or '.join(names)} on PATH")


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


class RunningSite(Site):
    def __init__(self, folder, **options):
        super().__init__(folder, **services() | options)
