"""The site's settings with a home of their own, so that tests and type checks never touch a real site."""

import atexit
import os
import shutil
import tempfile

from orchive.cli import use_one_thread

use_one_thread()
os.environ["ORCHIVE_HOME"] = tempfile.mkdtemp(prefix="orchive-test-")
atexit.register(shutil.rmtree, os.environ["ORCHIVE_HOME"], ignore_errors=True)
os.environ["CELERY_SKIP_CHECKS"] = "1"
os.environ["DATABASE_URL"] = os.environ.get("ORCHIVE_TEST_DATABASE_URL", "")
for name in ("REDIS_URL", "EMAIL_URL", "ORCHIVE_URL"):
    os.environ.pop(name, None)

from orchive.settings import *  # noqa: E402, F403
from orchive.settings import DATABASES, ORCHIVE_HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in production: threads cannot share a database in memory without tripping over its locks.
    DATABASES["default"]["TEST"] = {"NAME": str(ORCHIVE_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Or each test client would start by listing every static file.
WHITENOISE_AUTOREFRESH = True
