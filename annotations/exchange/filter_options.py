"""The options by which a command picks calls."""

from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.recordings.models import Collection, Station
from annotations.vocabulary.models import Label

FILTERS = ("recording", "year", "channel", "station", "pod", "species", "ecotype", "field", "author", "changed_since")


def add_filters(parser: CommandParser) -> None:
    parser.add_argument("--collection", metavar="NAME")
    parser.add_argument("--label", metavar="NAME")
    for name in FILTERS:
        parser.add_argument(f"--{name.replace('_', '-')}")


def filters_in(options: dict[str, Any]) -> dict[str, Any]:
    filters = {name: options[name] for name in (*FILTERS, "status") if options.get(name)}
    if (station := options.get("station")) and not Station.objects.filter(name__iexact=station).exists():
        raise Refused(f"{station}: no station has this name")
    named = {
        "collection": Collection.objects.filter(name=options["collection"]),
        "label": Label.objects.spelled(options["label"] or ""),
    }
    for kind, found in named.items():
        if options[kind]:
            if len(found) != 1:
                raise Refused(f"{options[kind]}: {len(found) or 'no'} {kind}s have this name")
            filters[kind] = found[0].pk
    return filters
