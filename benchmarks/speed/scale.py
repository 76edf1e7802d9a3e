"""The time that every page, list and save takes with 1,000,000 annotations, 4,000,000 proposals and a full queue.

Give it the URL of an empty database, which it fills with simulated rows, or of one that it filled before. Filling
PostgreSQL takes a superuser. Requests go through all of Django in this process, one at a time, as the public, as an
annotator who belongs to the private collection, as an expert and as an admin. Before each one a box is saved on a
random tape, as on a site where people are at work.
"""

import argparse
import os
import tempfile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "database", metavar="URL", help="such as postgres://orchive@127.0.0.1/scale or sqlite:////tmp/scale.db"
    )
    parser.add_argument("--rounds", type=int, default=20, help="requests per address and visitor; default 20")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure only the addresses that match")
    everybody = ["public", "member", "expert", "admin"]
    parser.add_argument("--as", dest="visitors", nargs="+", choices=everybody, default=everybody)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=options.database, DJANGO_SETTINGS_MODULE="orchive.settings")
        os.environ.update(REDIS_URL="", ORCHIVE_URL="")
        import orchive.wsgi  # noqa: F401
        from benchmarks.speed import scale_archive, scale_timing

        scale_archive.prepare()
        scale_timing.report(options.visitors, options.only, options.rounds)


if __name__ == "__main__":
    main()
