"""The options that the commands for importing annotations and logbooks share."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.exchange.importing.plan import Choices
from annotations.recordings.models import Collection


def add_import_arguments(parser: CommandParser) -> None:
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("file", nargs="?", type=Path, metavar="FILE")
    either.add_argument("--undo", type=int, metavar="BATCH", help="undo an import instead")
    parser.add_argument("--dry-run", action="store_true", help="show what would be imported")
    parser.add_argument("--good-rows", action="store_true", help="import those without a problem")
    parser.add_argument("--problems", type=Path, metavar="CSV", help="write the other rows here, to mend")
    parser.add_argument("--collection", metavar="NAME", help="look for recordings only here")
    parser.add_argument("--sheet", default="")
    parser.add_argument("--column", action="append", default=[], metavar="ROLE=HEADING")


def choices_in(options: dict[str, Any]) -> Choices:
    choices = Choices(options["sheet"], dict(pair.partition("=")[::2] for pair in options["column"]))
    if name := options["collection"]:
        choices.collection = only_one(Collection.objects.filter(name=name), "collection", name).pk
    return choices


def only_one(found: Any, kind: str, name: object) -> Any:
    if len(found) != 1:
        raise Refused(f"{'there is no' if not found else 'there is more than one'} {kind} {name}")
    return found[0]
