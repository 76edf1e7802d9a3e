"""The `orchive` command."""

import gc
import os
import sys

from django.core.management import execute_from_command_line

from annotations.core.processes import write_utf8
from orchive.overview import OVERVIEW


def use_one_thread() -> None:
    """Keep numerical libraries to one thread. Calls are small, and idle BLAS threads spin on cores that others need."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")


def main() -> None:
    write_utf8()
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(OVERVIEW)
        return
    use_one_thread()
    # By default the garbage collector walks through all that is loaded many times over, for a fifth of the start-up.
    gc.set_threshold(20_000)
    os.environ["DJANGO_SETTINGS_MODULE"] = "orchive.settings"
    try:
        execute_from_command_line(["orchive", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
