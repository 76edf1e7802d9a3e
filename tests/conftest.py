import json
import os
import sys
from pathlib import Path

import pytest
from django.core.cache import caches
from django.db import connection
from hypothesis import settings

from annotations.core.prepared import STATEMENTS
from tests.databases import copy_empty_database
from tests.real_data import REAL_DATA
from tests.running import unavailable

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests run in one process, and so do all that share the browser's site. These go first, being longest."""
    for item in items:
        if item.path.parent.name == "browser" and item.path.stem != "test_whole_job":
            item.add_marker(pytest.mark.slow)
        shares_site = item.path.parent.name == "browser" and "site" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("site" if shares_site else item.nodeid.partition("::")[0]))
    items.sort(key=lambda item: item.path.parent.name != "browser")


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, Django is given a database that is migrated already."""
    if connection.vendor == "sqlite":
        copy_empty_database(Path(connection.settings_dict["TEST"]["NAME"]))
    return connection.vendor == "sqlite"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which is not part of the project."""
    if not REAL_DATA.is_dir():
        unavailable(f"no real recordings at {REAL_DATA}; set ORCHIVE_TEST_DATA")
    return REAL_DATA


@pytest.fixture
def home(settings, tmp_path):
    """An empty home folder for the site."""
    settings.ORCHIVE_HOME = tmp_path / "home"
    settings.ORCHIVE_HOME.mkdir()
    return settings.ORCHIVE_HOME


@pytest.fixture
def world(db, home, tmp_path):
    from tests.world import World

    (tmp_path / "audio").mkdir()
    return World(tmp_path / "audio")


@pytest.fixture
def work(db):
    """Call it to run every waiting job in this process, as the workers would. It fails if a job does."""
    from tests.world import run_waiting_jobs

    return run_waiting_jobs


@pytest.fixture(scope="session")
def catalog_folder(tmp_path_factory):
    """Two simulated clips for each of four call types, named like SIM01-J-1.wav."""
    from tests.simulated import write_catalog

    return write_catalog(tmp_path_factory.mktemp("catalog"))


@pytest.fixture
def command(world, capsys, monkeypatch):
    """Run one of the site's commands in this process, and get its exit code, its output and its error lines."""
    from django.core.management import call_command

    # The thread that reports a worker alive would wait for ever for the test's own transaction.
    monkeypatch.setattr("annotations.jobs.watch.REPORT_EVERY_S", 3600)

    def run(*arguments):
        try:
            call_command(*map(str, arguments))
            code = 0
        except SystemExit as stop:
            code = stop.code
        output, errors = capsys.readouterr()
        return code, json.loads(output) if output and "--json" in arguments else output, errors.splitlines()

    return run


@pytest.fixture(autouse=True)
def _fresh_process():
    """A process keeps its counts of requests and its indexes for life, while each test starts anew."""
    caches["requests"].clear()
    STATEMENTS.clear()
    if feed := sys.modules.get("annotations.pages.annotating.feed"):
        feed.EMPTY_ANSWERS.clear()
    # SQLite's backend remembers the tables that it has flushed, and a restore flushes another release's.
    vars(connection.ops).pop("_references_graph", None)
    if indexes := sys.modules.get("annotations.matching.references.indexes"):
        indexes.site_references.cache_clear()
        indexes.search_index.cache_clear()


@pytest.fixture
def postgresql():
    """For a test of the production set-up, which belongs to the run of the suite on PostgreSQL."""
    if not os.environ.get("ORCHIVE_TEST_DATABASE_URL"):
        pytest.skip("this runs when ORCHIVE_TEST_DATABASE_URL names a PostgreSQL server")
