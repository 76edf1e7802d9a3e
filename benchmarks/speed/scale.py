"""The time that every page and list takes with 27,000 recordings and 1,000,000 annotations on PostgreSQL.

Give it the URL of an empty database, which it fills with simulated rows, or of one that it filled before. Requests go
through all of Django in this process, one at a time, as the public, as an annotator who belongs to the private
collection and as an admin. Before each one a box is saved on a random tape, as on a site where people are at work.
"""

import argparse
import os
import random
import tempfile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", metavar="URL", help="such as postgres://orchive@127.0.0.1/scale")
    parser.add_argument("--rounds", type=int, default=20, help="requests per address and visitor; default 20")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure only the addresses that match")
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=options.database, DJANGO_SETTINGS_MODULE="orchive.settings")
        os.environ.update(REDIS_URL="", ORCHIVE_URL="")
        import orchive.wsgi  # noqa: F401
        from benchmarks.speed import scale_archive, scale_timing

        scale_archive.prepare()
        scale_timing.report(options.only, options.rounds)


if __name__ == "__main__":
    main()
