"""The folder that holds all of a site's state."""

import secrets
import sys
from pathlib import Path

from filelock import FileLock


def open_home(folder: Path) -> Path:
    """Make the folder, readable by its owner alone, and its secret key where they are new."""
    home = folder.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "key.lock"):
            key = home / "secret-key"
            if not key.exists():
                draft = key.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(key)
    except OSError as error:
        sys.exit(f"{home} cannot hold the site: {error.strerror}. Set ORCHIVE_HOME to a folder that you can write to.")
    return home
