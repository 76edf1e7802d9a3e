"""Tests run on a database that went through every migration. That is slow, so SQLite's is made once and copied."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[1]
KEPT_IN = ROOT / ".pytest_cache" / "databases"
SHAPED_BY = (
    "annotations/**/migrations/*.py",
    "annotations/*/apps.py",
    "annotations/vocabulary/*.py",
    "requirements.txt",
)


def copy_empty_database(target: Path) -> None:
    sources = sorted(path for pattern in SHAPED_BY for path in ROOT.glob(pattern))
    kept = KEPT_IN / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    KEPT_IN.mkdir(parents=True, exist_ok=True)
    with FileLock(KEPT_IN / "lock"), tempfile.TemporaryDirectory(dir=KEPT_IN) as home:
        if not kept.exists():
            environment = os.environ | {"ORCHIVE_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""}
            for name in ("createcachetable", "migrate"):
                command = [sys.executable, "-m", "orchive", name]
                subprocess.run(command, env=environment, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
            Path(home, "orchive.sqlite3").rename(kept)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copyfile(kept, target)
