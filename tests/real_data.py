"""Where tests and benchmarks find the real recordings, which are not part of the project."""

import os
from pathlib import Path

REAL_DATA = Path(os.environ.get("ORCHIVE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
