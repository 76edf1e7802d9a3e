import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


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
