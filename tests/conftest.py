import gc
import json
import os
import sys
from pathlib import Path

import pytest
from django.core.cache import caches
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file in one process, and with them all that use the browser tests' site, so that it starts once."""
    for item in items:
        shares_site = "site" in item.fixturenames and not hasattr(item.module, "site")
        item.add_marker(pytest.mark.xdist_group("site" if shares_site else item.path.stem))


def pytest_collection_finish():
    """The libraries stay for good, so the garbage collector need not search them again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which is not part of the project."""
    folder = Path(os.environ.get("ORCHIVE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real recordings at {folder}; set ORCHIVE_TEST_DATA")
    return folder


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
    from celery import current_app

    from annotations.jobs.models import Job, State

    def run_waiting_jobs(allow_failure=False):
        current_app.loader.import_default_modules()
        while job := Job.objects.filter(state=State.QUEUED).order_by("pk").first():
            current_app.tasks[job.task](job.pk)
            job.refresh_from_db()
            assert allow_failure or job.state == State.DONE, f"{job}: {job.error}"

    return run_waiting_jobs


@pytest.fixture(scope="session")
def catalog_folder(tmp_path_factory):
    """Two simulated clips for each of four call types, named like SIM01-J-1.wav."""
    from tests.simulated import write_catalog

    return write_catalog(tmp_path_factory.mktemp("catalog"))


@pytest.fixture
def command(world, capsys):
    """Run one of the site's commands in this process, and get its exit code, its output and its error lines."""
    from django.core.management import call_command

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
    for module, index in (("matching.references", "site_references"), ("search.searching", "archive")):
        if loaded := sys.modules.get(f"annotations.{module}"):
            getattr(loaded, index).cache_clear()


@pytest.fixture
def postgresql():
    """For a test of the production set-up, which belongs to the run of the suite on PostgreSQL."""
    if not os.environ.get("ORCHIVE_TEST_DATABASE_URL"):
        pytest.skip("this runs when ORCHIVE_TEST_DATABASE_URL names a PostgreSQL server")
